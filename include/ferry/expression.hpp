#pragma once

// Arithmetic on whole ferry::vectors: the typed face of nd::array.

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <ferry/detail/expression_types.hpp>
#include <ferry/nd/axes.hpp>
#include <ferry/nd/elementwise.hpp>
#include <ferry/vector.hpp>

namespace ferry {

/// Elements that are not computed yet. It sees its vectors as they were when it was written, and may outlive them.
template <class T>
class expression {
 public:
  using value_type = T;

  /// Casts to T. Throws argument_error unless it has one dimension.
  explicit expression(nd::operand elements) : elements_(detail::as_elements(std::move(elements), dtype_of<T>)) {}

  std::size_t size() const { return elements_.size(); }
  ferry::device device() const { return elements_.device(); }
  std::vector<T> to_host() const { return elements_.to_host<T>(); }

  operator nd::operand() const& { return elements_; }
  operator nd::operand() && { return std::move(elements_); }

 private:
  nd::array elements_;
};

/// A copy, which costs nothing until one of the two is written.
template <detail::elements X>
nd::array to_array(X&& x) {
  return nd::array(detail::to_operand(std::forward<X>(x)));
}

template <number To, detail::elements X>
expression<To> cast(X&& x) {
  return expression<To>(detail::to_operand(std::forward<X>(x)));
}

template <detail::elements Condition, detail::operand A, detail::operand B>
auto where(Condition&& condition, A&& if_true, B&& if_false) {
  using common = detail::common_element<A, B>;
  return expression<common>(detail::choose_elements(
      dtype_of<common>, detail::to_operand(std::forward<Condition>(condition)),
      detail::to_operand(std::forward<A>(if_true)), detail::to_operand(std::forward<B>(if_false))));
}

#define FERRY_UNARY(name, op, takes, gives)                                                                  \
  template <detail::elements X>                                                                              \
  auto name(X&& x) {                                                                                         \
    using T = detail::takes##_type<detail::element_in<X>>;                                                   \
    return expression<detail::gives##_type<T>>(                                                              \
        nd::apply(nd::operation::op, detail::as_type(detail::to_operand(std::forward<X>(x)), dtype_of<T>))); \
  }

#define FERRY_BINARY(name, op, takes, gives)                                                                      \
  template <detail::operand A, detail::operand B>                                                                 \
    requires(detail::elements<A> || detail::elements<B>)                                                          \
  auto name(A&& a, B&& b) {                                                                                       \
    using T = detail::takes##_type<detail::common_element<A, B>>;                                                 \
    return expression<detail::gives##_type<T>>(detail::combine_elements(nd::operation::op, dtype_of<T>,           \
                                                                        detail::to_operand(std::forward<A>(a)),   \
                                                                        detail::to_operand(std::forward<B>(b)))); \
  }

#define FERRY_ARITHMETIC(symbol, op)                    \
  FERRY_BINARY(operator symbol, op, same, same)         \
  template <number T, detail::operand B>                \
  vector<T>& operator symbol##=(vector<T>& a, B && b) { \
    return a = a symbol std::forward<B>(b);             \
  }

#define FERRY_MATH(name) FERRY_UNARY(name, name, inexact, same)

// clang-format off
FERRY_ARITHMETIC(+, add) FERRY_ARITHMETIC(-, subtract) FERRY_ARITHMETIC(*, multiply) FERRY_ARITHMETIC(/, quotient)
FERRY_ARITHMETIC(%, fmod) FERRY_ARITHMETIC(&, bit_and) FERRY_ARITHMETIC(|, bit_or) FERRY_ARITHMETIC(^, bit_xor)
FERRY_ARITHMETIC(<<, shift_left) FERRY_ARITHMETIC(>>, shift_right)

FERRY_BINARY(operator==, equal, same, truth) FERRY_BINARY(operator!=, not_equal, same, truth)
FERRY_BINARY(operator<, less, same, truth) FERRY_BINARY(operator<=, less_equal, same, truth)
FERRY_BINARY(operator>, greater, same, truth) FERRY_BINARY(operator>=, greater_equal, same, truth)
FERRY_BINARY(operator&&, logical_and, truth, truth) FERRY_BINARY(operator||, logical_or, truth, truth)
FERRY_BINARY(min, minimum, same, same) FERRY_BINARY(max, maximum, same, same) FERRY_BINARY(fmin, fmin, same, same)
FERRY_BINARY(fmax, fmax, same, same) FERRY_BINARY(fmod, fmod, same, same) FERRY_BINARY(pow, pow, same, same)
FERRY_BINARY(atan2, atan2, inexact, same) FERRY_BINARY(hypot, hypot, inexact, same)
FERRY_BINARY(copysign, copysign, inexact, same)

FERRY_UNARY(operator-, negative, same, same) FERRY_UNARY(operator~, bit_not, same, same)
FERRY_UNARY(operator!, logical_not, same, truth) FERRY_UNARY(abs, abs, same, part) FERRY_UNARY(real, real, same, part)
FERRY_UNARY(imag, imag, same, part) FERRY_UNARY(arg, angle, inexact, part) FERRY_UNARY(conj, conj, same, same)
FERRY_UNARY(floor, floor, same, same) FERRY_UNARY(ceil, ceil, same, same) FERRY_UNARY(trunc, trunc, same, same)
FERRY_UNARY(round, round, same, same) FERRY_UNARY(rint, rint, same, same) FERRY_UNARY(isnan, isnan, same, truth)
FERRY_UNARY(isinf, isinf, same, truth) FERRY_UNARY(isfinite, isfinite, same, truth)
FERRY_UNARY(signbit, signbit, same, truth)

FERRY_MATH(sqrt) FERRY_MATH(cbrt) FERRY_MATH(exp) FERRY_MATH(exp2) FERRY_MATH(expm1) FERRY_MATH(log) FERRY_MATH(log2)
FERRY_MATH(log10) FERRY_MATH(log1p) FERRY_MATH(sin) FERRY_MATH(cos) FERRY_MATH(tan) FERRY_MATH(asin) FERRY_MATH(acos)
FERRY_MATH(atan) FERRY_MATH(sinh) FERRY_MATH(cosh) FERRY_MATH(tanh) FERRY_MATH(asinh) FERRY_MATH(acosh)
FERRY_MATH(atanh) FERRY_MATH(erf) FERRY_MATH(erfc) FERRY_MATH(tgamma) FERRY_MATH(lgamma)

#define FERRY_FOLD(name, gives)                                                                          \
  template <detail::elements X>                                                                          \
  auto name(X&& x) {                                                                                     \
    using T = detail::gives##_type<detail::element_in<X>>;                                               \
    nd::operand elements = detail::as_type(detail::to_operand(std::forward<X>(x)), dtype_of<T>);         \
    return nd::reduce(nd::fold::name, std::move(elements)).item().template as<T>();                      \
  }

FERRY_FOLD(sum, total) FERRY_FOLD(product, total) FERRY_FOLD(min, same) FERRY_FOLD(max, same) FERRY_FOLD(any, truth)
FERRY_FOLD(all, truth)

#undef FERRY_FOLD
#undef FERRY_MATH
#undef FERRY_ARITHMETIC
#undef FERRY_BINARY
#undef FERRY_UNARY

}  // namespace ferry
// clang-format on
