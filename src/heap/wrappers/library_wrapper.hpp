#pragma once

// Wraps a function of a library that the program may not have, such as MPI.
//
// The wrapper has a hidden version: `name@VERSION`, with one `@`. The linker does not resolve references to such a
// symbol, so it still asks for the real library, and dlsym does not find it. The loader does bind calls to it: those
// that name that version, and, for the first version in exports.map, those that name none.

#include "heap/next_function.hpp"

/// Starts the definition. Its body may use `next_NAME`, which is looked up at the first call.
#define FERRY_LIBRARY_WRAPPER(result, name, ...) \
  constinit next_function next_##name(#name);    \
  FERRY_ALSO_VERSION(name, "FERRY_HEAP")         \
  extern "C" [[gnu::visibility("default")]] result ferry_wrapper_##name(__VA_ARGS__)

/// For callers that name the real library's version. exports.map must list it.
#define FERRY_ALSO_VERSION(name, version) __asm__(".symver ferry_wrapper_" #name ", " #name "@" version);
