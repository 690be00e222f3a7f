#pragma once

// Tells AddressSanitizer when a fiber changes stacks.

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier): AddressSanitizer's, and null in a program without it
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom,
                                                              std::size_t* old_size);
// NOLINTEND(bugprone-reserved-identifier)

namespace ferry::detail {

struct stack_bounds {
  const void* bottom = nullptr;
  std::size_t size = 0;
};

/// Tells AddressSanitizer that the thread is on another stack while this lives. Otherwise an exception there leaves
/// marks that it later takes for overflows.
class stack_switch {
 public:
  explicit stack_switch(const stack_bounds& to) { leave(&saved_, to); }
  stack_switch(const stack_switch&) = delete;
  stack_switch& operator=(const stack_switch&) = delete;
  ~stack_switch() { arrive(saved_); }

  /// `saved` is null if the thread will never come back to its present stack.
  static void leave(void** saved, const stack_bounds& to) {
    if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, to.bottom, to.size);
  }

  /// Returns where the thread came from.
  static stack_bounds arrive(void* saved) {
    stack_bounds from;
    if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, &from.bottom, &from.size);
    return from;
  }

 private:
  void* saved_ = nullptr;
};

}  // namespace ferry::detail
