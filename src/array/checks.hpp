// Checks of the arguments of arrays' functions. A failure names the `function` that the user called.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <ferry/dtype.hpp>
#include <ferry/error.hpp>
#include <ferry/nd/layout.hpp>

namespace ferry::nd {

template <class Error = argument_error, class... Value>
[[noreturn]] void refuse(std::string_view function, fmt::format_string<Value...> problem, Value&&... values) {
  throw Error(fmt::format("{}: {}", function, fmt::format(problem, std::forward<Value>(values)...)));
}

/// Returns the axis counted from zero, also if it was counted from the end.
int checked_axis(std::string_view function, int axis, const shape& sizes);
/// Does that to each, and keeps their order. None may come twice.
std::vector<int> checked_axes(std::string_view function, std::vector<int> axes, const shape& sizes);
shape checked_broadcast(std::string_view function, const shape& a, const shape& b);
void check_broadcasts_to(std::string_view function, const shape& from, const shape& to);
/// Refuses a broadcast, in which a write to one element would change others.
void check_writable(const layout& view);
/// It is for the functions that need an order.
inline void check_not_complex(std::string_view function, dtype type) {
  if (is_complex(type)) refuse(function, "{} has no order; use the real part, or abs", to_string(type));
}

[[noreturn]] void refuse_index(std::int64_t index, int axis, std::int64_t size);

}  // namespace ferry::nd
