#pragma once

// Offers the work of a standard algorithm to a device. If none takes it, the standard library does it as ever. This is
// C++17, since unchanged programs include it.

#include <ferry/detail/embed.hpp>
#include <functional>
#include <limits>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

namespace ferry::detail {

struct call_place {
  static constexpr call_place here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file;
  unsigned line;
};

/// It must outlive the call that it is passed to.
class callback {
 public:
  template <class Function>
  explicit callback(const Function& function)
      : function_(&function), call_([](const void* own) { (*static_cast<const Function*>(own))(); }) {}

  void operator()() const { call_(function_); }

 private:
  const void* function_;
  void (*call_)(const void*);
};

/// `result` is null for a for-each. Returns false if it called `as_written`.
bool offer_loop(call_place where, embedded_module* image, const void* root, std::uint64_t count, void* result,
                callback as_written);
/// `with_ferry` calls one of Ferry's algorithms over `count` elements.
void offer_algorithm(call_place where, std::uint64_t count, callback with_ferry, callback as_written);

/// Calls the program's function. One that may change itself is copied for the call, as the standard allows.
template <class Function, class... Argument>
decltype(auto) call_own(const Function& function, Argument&&... arguments) {
  if constexpr (std::is_invocable_v<const Function&, Argument...>) {
    // The library calls an object that is not const, which may have an overload of its own.
    return std::invoke(const_cast<Function&>(function), std::forward<Argument>(arguments)...);
  } else {
    Function own = function;
    using result = std::decay_t<std::invoke_result_t<Function&, Argument...>>;
    return static_cast<result>(std::invoke(own, std::forward<Argument>(arguments)...));
  }
}

/// The plugin knows this name: if a loop's type mentions it, a refusal is no error.
template <class Function>
struct offered {
  /// The standard library passes elements that are not const, and generic functions may count on that.
  template <class... Argument>
  auto operator()(const Argument&... arguments) const {
    return detail::call_own(body, const_cast<Argument&>(arguments)...);
  }

  Function body;
};

template <class Index, class Body>
struct offered_for_each {
  static constexpr loop_traits traits{loop_kind::for_each};

  static void iterate(const offered_for_each* loop, Index index) { loop->body(index); }

  const Body& body;
};

template <class Index, class T, class Op, class Body>
struct offered_reduction {
  static constexpr loop_traits traits{loop_kind::reduction, sizeof(T), alignof(T)};

  static void load(const offered_reduction* loop, Index index, T* value) { ::new (value) T(loop->body(index)); }
  static void combine(const offered_reduction* loop, T* left, const T* right) {
    ::new (left) T(loop->fold(*left, *right));
  }
  static void finish(const offered_reduction* loop, T* total) { ::new (total) T(loop->fold(loop->init, *total)); }

  T fold(T left, T right) const {
    if constexpr (std::is_invocable_v<Op&, T, T>) {
      return static_cast<T>(detail::call_own(op, std::move(left), std::move(right)));
    } else {
      return static_cast<T>(detail::call_own(op, left, right));
    }
  }

  const T& init;
  const Op& op;
  const Body& body;
};

template <class Index>
bool is_worth_offering(std::int64_t count) {
  return count > 0 && count <= std::numeric_limits<Index>::max();
}

/// Calls `body(i)` for each i below `count` on a device, or else `as_written()`.
template <class Index, class Body, class Written>
void offer_each(call_place where, std::int64_t count, const Body& body, const Written& as_written) {
  const offered<const Body&> marked{body};
  const offered_for_each<Index, offered<const Body&>> loop{marked};
  if (!is_worth_offering<Index>(count)) return callback(as_written)();
  offer_loop(where, embed<std::remove_const_t<decltype(loop)>, void, false>(), &loop, count, nullptr,
             callback(as_written));
}

/// Folds `init` and each `body(i)` on a device, or else returns `as_written()`.
template <class Index, class T, class Op, class Body, class Written>
T offer_fold(call_place where, std::int64_t count, const T& init, const Op& op, const Body& body,
             const Written& as_written) {
  const offered<const Body&> marked{body};
  const offered_reduction<Index, T, Op, offered<const Body&>> loop{init, op, marked};
  if (!is_worth_offering<Index>(count)) return as_written();
  std::optional<T> result(init);
  const auto on_host = [&] { result.emplace(as_written()); };
  offer_loop(where, embed<std::remove_const_t<decltype(loop)>, void, false>(), &loop, count, &*result,
             callback(on_host));
  return *result;  // NOLINT(bugprone-unchecked-optional-access)
}

/// Returns what either function does.
template <class WithFerry, class Written>
auto offer_call(call_place where, std::int64_t count, const WithFerry& with_ferry, const Written& as_written) {
  if constexpr (std::is_void_v<decltype(as_written())>) {
    offer_algorithm(where, count, callback(with_ferry), callback(as_written));
  } else {
    std::optional<decltype(as_written())> result;
    detail::offer_call(where, count, [&] { result.emplace(with_ferry()); }, [&] { result.emplace(as_written()); });
    return *result;  // NOLINT(bugprone-unchecked-optional-access)
  }
}

}  // namespace ferry::detail
