#include "recorder/lanes.hpp"

#include <bit>
#include <cmath>
#include <functional>
#include <limits>

namespace ferry::recorder {
namespace {

template <class T>
T from_lane(lane bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
lane to_lane(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(value);
  } else {
    return static_cast<lane>(value);  // NOLINT(bugprone-signed-char-misuse): the sign is to be extended
  }
}

template <class Use>
auto with_type(dtype type, const Use& use) {
  switch (type) {
    case dtype::boolean: return use(bool{});
    case dtype::int8: return use(std::int8_t{});
    case dtype::uint8: return use(std::uint8_t{});
    case dtype::int16: return use(std::int16_t{});
    case dtype::uint16: return use(std::uint16_t{});
    case dtype::int32: return use(std::int32_t{});
    case dtype::uint32: return use(std::uint32_t{});
    case dtype::int64: return use(std::int64_t{});
    case dtype::uint64: return use(std::uint64_t{});
    case dtype::float32: return use(float{});
    default: return use(double{});
  }
}

/// Reads the operands as `From`, and converts what the stateless function gives to `To`.
template <class From, class To = From, class Function>
lane_function on_lanes(Function /*function*/) {
  return [](lane* result, const lane* a, const lane* b, const lane* /*c*/, int count) {
    for (int k = 0; k < count; ++k) {
      if constexpr (std::is_invocable_v<Function, From>) {
        result[k] = to_lane(static_cast<To>(Function{}(from_lane<From>(a[k]))));
      } else {
        result[k] = to_lane(static_cast<To>(Function{}(from_lane<From>(a[k]), from_lane<From>(b[k]))));
      }
    }
  };
}

void choose_lanes(lane* result, const lane* condition, const lane* b, const lane* c, int count) {
  for (int k = 0; k < count; ++k) result[k] = condition[k] != 0 ? b[k] : c[k];
}

/// C leaves open what a real that does not fit becomes. This is what x86 makes of it.
template <class Whole, class Real>
Whole truncated(Real x) {
  constexpr Whole lowest = std::numeric_limits<Whole>::min();
  return x >= static_cast<Real>(lowest) && x < -static_cast<Real>(lowest) ? static_cast<Whole>(x) : lowest;
}

template <class From, class To>
lane_function conversion() {
  return on_lanes<From, To>([](From x) {
    if constexpr (!std::is_floating_point_v<From> || std::is_floating_point_v<To> || std::is_same_v<To, bool>) {
      return x;
    } else if constexpr (std::is_same_v<To, std::uint64_t>) {
      return x >= From{0x1p63} && x < From{0x1p64} ? static_cast<To>(x) : static_cast<To>(truncated<std::int64_t>(x));
    } else {
      return truncated<std::conditional_t<std::is_same_v<To, std::int32_t>, std::int32_t, std::int64_t>>(x);
    }
  });
}

/// Since every integer is extended to 64 bits, four types stand for all where only the value counts.
template <class Use>
lane_function with_wide_type(dtype type, const Use& use) {
  if (is_real(type)) return type == dtype::float32 ? use(float{}) : use(double{});
  return type == dtype::uint64 ? use(std::uint64_t{}) : use(std::int64_t{});
}

template <class T>
lane_function test_function(std::string_view name) {
  if (name == "==") return on_lanes<T, bool>(std::equal_to<T>());
  if (name == "!=") return on_lanes<T, bool>(std::not_equal_to<T>());
  if (name == "<") return on_lanes<T, bool>(std::less<T>());
  if (name == "<=") return on_lanes<T, bool>(std::less_equal<T>());
  if (name == ">") return on_lanes<T, bool>(std::greater<T>());
  if (name == ">=") return on_lanes<T, bool>(std::greater_equal<T>());
  if (name == "&&") return on_lanes<T, bool>(std::logical_and<T>());
  if (name == "||") return on_lanes<T, bool>(std::logical_or<T>());
  return name == "!" ? on_lanes<T, bool>(std::logical_not<T>()) : nullptr;
}

template <class T>
lane_function integer_function(std::string_view name, int arity) {
  using wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  constexpr lane width = 8 * sizeof(T);
  if (name == "~") return on_lanes<lane, T>(std::bit_not<lane>());
  if (arity == 1) return name == "-" ? on_lanes<lane, T>(std::negate<lane>()) : nullptr;
  if (name == "+") return on_lanes<lane, T>(std::plus<lane>());
  if (name == "-") return on_lanes<lane, T>(std::minus<lane>());
  if (name == "*") return on_lanes<lane, T>(std::multiplies<lane>());
  if (name == "&") return on_lanes<lane>(std::bit_and<lane>());
  if (name == "|") return on_lanes<lane>(std::bit_or<lane>());
  if (name == "^") return on_lanes<lane>(std::bit_xor<lane>());
  if (name == "<<") return on_lanes<lane, T>([](lane a, lane b) { return b < width ? a << b : 0; });
  if (name == ">>") {
    return on_lanes<wide>([](wide a, wide b) { return static_cast<lane>(b) < width ? a >> b : a >> 63 >> 1; });
  }
  constexpr auto is_minus_one = [](wide b) { return std::is_signed_v<T> && b == static_cast<wide>(-1); };
  if (name == "/") {
    return on_lanes<wide, T>([](wide a, wide b) {
      return b == 0 ? 0 : decltype(is_minus_one){}(b) ? -static_cast<lane>(a) : static_cast<lane>(a / b);
    });
  }
  if (name != "%") return nullptr;
  return on_lanes<wide>([](wide a, wide b) { return b == 0 || decltype(is_minus_one){}(b) ? 0 : a % b; });
}

template <class T>
lane_function real_function(std::string_view name, int arity) {
  if (name == "-") return arity == 1 ? on_lanes<T>(std::negate<T>()) : on_lanes<T>(std::minus<T>());
  if (name == "+") return arity == 1 ? nullptr : on_lanes<T>(std::plus<T>());
  if (name == "*") return on_lanes<T>(std::multiplies<T>());
  if (name == "/") return on_lanes<T>(std::divides<T>());
#define FERRY_ONE(function) \
  if (name == #function) return on_lanes<T>([](T x) { return std::function(x); });
#define FERRY_TWO(function) \
  if (name == #function) return on_lanes<T>([](T a, T b) { return std::function(a, b); });
  // clang-format off
  FERRY_ONE(fabs) FERRY_ONE(floor) FERRY_ONE(ceil) FERRY_ONE(trunc) FERRY_ONE(rint) FERRY_ONE(round) FERRY_ONE(sqrt)
  FERRY_ONE(cbrt) FERRY_ONE(exp) FERRY_ONE(exp2) FERRY_ONE(expm1) FERRY_ONE(log) FERRY_ONE(log2) FERRY_ONE(log10)
  FERRY_ONE(log1p) FERRY_ONE(sin) FERRY_ONE(cos) FERRY_ONE(tan) FERRY_ONE(asin) FERRY_ONE(acos) FERRY_ONE(atan)
  FERRY_ONE(sinh) FERRY_ONE(cosh) FERRY_ONE(tanh) FERRY_ONE(asinh) FERRY_ONE(acosh) FERRY_ONE(atanh) FERRY_ONE(erf)
  FERRY_ONE(erfc) FERRY_ONE(tgamma) FERRY_ONE(lgamma) FERRY_TWO(fmod) FERRY_TWO(pow) FERRY_TWO(fmin) FERRY_TWO(fmax)
  FERRY_TWO(atan2) FERRY_TWO(hypot) FERRY_TWO(copysign) FERRY_TWO(nextafter)
#undef FERRY_ONE
#undef FERRY_TWO
  return nullptr;
  // clang-format on
}

lane_function reinterpretation(dtype from, dtype to) {
  if (is_real(from) && is_real(to)) return nullptr;
  const dtype bits = to == dtype::float32 ? dtype::uint32 : to == dtype::float64 ? dtype::uint64 : to;
  return with_type(bits, []<class To>(To) { return conversion<std::uint64_t, To>(); });
}

}  // namespace

lane_function function_for(const step& computation, const tape& steps) {
  const std::string_view name = computation.operation();
  const dtype result = computation.type;
  const dtype first = steps[computation.operands[0]].type;
  const dtype last = steps[computation.operands[computation.arity() - 1]].type;
  if (name == "convert") {
    return with_wide_type(first, [&]<class From>(From) {
      return with_type(result, []<class To>(To) { return conversion<From, To>(); });
    });
  }
  if (name == "reinterpret") return reinterpretation(first, result);
  // Operands of several types would need C's conversions.
  if (name == "?")
    return !is_real(first) && steps[computation.operands[1]].type == result && last == result ? choose_lanes : nullptr;
  if (first != last) return nullptr;
  if (result == dtype::boolean) {
    if (const lane_function test = with_wide_type(first, [&]<class T>(T) { return test_function<T>(name); }))
      return test;
  }
  if (first != result) return nullptr;
  return with_type(result, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      return real_function<T>(name, computation.arity());
    } else {
      return integer_function<T>(name, computation.arity());
    }
  });
}

lane narrowed(dtype type, std::uint64_t word) {
  return with_type(type, [&]<class T>(T) { return to_lane(from_lane<T>(word)); });
}

}  // namespace ferry::recorder
