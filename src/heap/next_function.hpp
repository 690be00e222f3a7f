#pragma once

// Finds the function that a wrapper stands in front of, and names wrappers.

#include <atomic>
#include <cstdint>

namespace ferry::heap {

/// An argument or result that travels in an integer register.
using word = std::uintptr_t;

inline word address_of(const void* pointer) { return reinterpret_cast<word>(pointer); }

template <class Type = void>
Type* pointer_to(word address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The definition of a name that the program would have reached without this library.
class alignas(16) next_function {
 public:
  /// A version is needed where libc keeps an older function of that name, which dlsym may prefer.
  explicit constexpr next_function(const char* name, const char* version = nullptr) : name_(name), version_(version) {}

  /// Ends the process with a message if no library has it. The caller may have a library that others cannot see.
  template <class Function>
  Function* as(const void* caller = nullptr) {
    void* known = address_.load(std::memory_order_relaxed);
    return reinterpret_cast<Function*>(known != nullptr ? known : require(caller));
  }

  /// It looks nothing up, and so gives `early` until this library has started.
  template <class Function>
  Function* or_else(Function* early) {
    void* known = address_.load(std::memory_order_relaxed);
    return known != nullptr ? reinterpret_cast<Function*>(known) : early;
  }

  /// Null if no library that the whole process sees has it.
  void* look_up();

 private:
  [[gnu::cold]] void* require(const void* caller);

  const char* name_;
  const char* version_;
  std::atomic<void*> address_ = nullptr;
};

/// The definition that the whole process uses, which need not be this library's. The compiler would assume that it is.
template <class Function>
Function* process_wide(Function* function) {
  __asm__("" : "+r"(function));
  return function;
}

/// Prints the parts as one line, and aborts. It allocates nothing.
[[noreturn, gnu::cold]] void fail(const char* message, const char* more = "");

}  // namespace ferry::heap

/// Defines `next_NAME`. These are all looked up at start-up, since dlsym is not safe in a signal handler.
#define FERRY_NEXT(name, ...)                                                                                     \
  [[gnu::section("ferry_next"), gnu::used]] constinit ferry::heap::next_function next_##name(#name __VA_OPT__(, ) \
                                                                                                 __VA_ARGS__)

/// Starts the definition of libc's function `name`. In C++ it is `wrap_NAME`, so its type need not be the header's.
#define FERRY_WRAPPER(result, name, ...)                                         \
  [[gnu::visibility("default")]] result wrap_##name(__VA_ARGS__) __asm__(#name); \
  result wrap_##name(__VA_ARGS__)

/// Where the present function returns to.
#define FERRY_CALLER __builtin_return_address(0)
