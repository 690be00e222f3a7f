#include "heap/next_function.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

// The linker defines these around the section that FERRY_NEXT fills.
extern ferry::heap::next_function first_next_function[] __asm__("__start_ferry_next");
extern ferry::heap::next_function end_of_next_functions[] __asm__("__stop_ferry_next");

namespace ferry::heap {
namespace {

[[gnu::constructor]] void look_up_next_functions() {
  for (next_function* each = first_next_function; each != &end_of_next_functions[0]; ++each) each->look_up();
  dlerror();  // An older libc lacks some, and that is not the program's error.
}

/// Looks among the libraries that were opened with the caller's, which may have been with RTLD_LOCAL.
void* look_up_beside(const void* caller, const char* name) {
  Dl_info image{};
  if (caller == nullptr || dladdr(caller, &image) == 0) return nullptr;
  void* library = dlopen(image.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* found = dlsym(library, name);
  dlclose(library);
  return found;
}

/// An address that is remembered must outlive any dlclose.
void keep_loaded(const void* function) {
  Dl_info image{};
  if (dladdr(function, &image) != 0) dlopen(image.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

void* next_function::look_up() {
  void* found = address_.load(std::memory_order_relaxed);
  if (found != nullptr) return found;
  if (version_ != nullptr) found = dlvsym(RTLD_NEXT, name_, version_);
  if (found == nullptr) found = dlsym(RTLD_NEXT, name_);
  address_.store(found, std::memory_order_relaxed);
  return found;
}

void* next_function::require(const void* caller) {
  const int error = errno;
  void* found = look_up();
  if (found == nullptr) found = look_up_beside(caller, name_);
  if (found == nullptr) fail("link the library that defines this function, since none is loaded: ", name_);
  if (caller != nullptr) keep_loaded(found);
  address_.store(found, std::memory_order_relaxed);
  errno = error;
  return found;
}

void fail(const char* message, const char* more) {
  std::fprintf(stderr, "ferry: %s%s\n", message, more);
  std::abort();
}

}  // namespace ferry::heap
