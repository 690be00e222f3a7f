#pragma once

// What the two halves of libfake_opencl share.

#include <CL/cl.h>
#include <dlfcn.h>

#include <atomic>

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

/// Counts a call, and gives the status that it is to fail with, if any.
cl_int injected_failure();

/// Whether a buffer that was granted fails at its first use.
bool finds_no_room(cl_mem buffer);

/// Buffers, programs, kernels and events.
extern std::atomic<long> live_objects;

template <class Handle>
Handle counted(Handle made) {
  if (made != nullptr) ++live_objects;
  return made;
}
