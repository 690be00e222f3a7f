#pragma once

// What the program has said of the iterations of this thread's loops.

#include <cstdint>
#include <source_location>
#include <utility>

namespace ferry::runtime {

/// Under any promise but the first two a loop is *offered*: the program can run it in its own way. So a call that fails
/// changes no data, and throws argument_error. So does a proved dependence, under all of them.
enum class promise : std::uint8_t {
  unoffered,
  proved,       ///< Ferry has made the loop from an array statement, so it needs no dependence test.
  no_races,     ///< Updates that may meet are still made atomic, since some of the loops are Ferry's own.
  independent,  ///< Updates need no atomics.
  nothing,      ///< The call runs only if no access is in doubt.
  in_order,     ///< Nor may updates meet, since the program's loop is serial and its sums have an order.
};

class promise_scope {
 public:
  /// `where` stands for the line of a loop that has none, as an algorithm's has not.
  promise_scope(promise given, const std::source_location& where)
      : given_(given), where_(where), outer_(std::exchange(innermost, this)) {}
  promise_scope(const promise_scope&) = delete;
  promise_scope& operator=(const promise_scope&) = delete;
  ~promise_scope() { innermost = outer_; }

  static promise current() { return innermost != nullptr ? innermost->given_ : promise::unoffered; }
  static std::source_location line_or(const std::source_location& own) {
    return innermost != nullptr && own.line() == 0 ? innermost->where_ : own;
  }

 private:
  static inline thread_local const promise_scope* innermost = nullptr;
  promise given_;
  std::source_location where_;
  const promise_scope* outer_;
};

}  // namespace ferry::runtime
