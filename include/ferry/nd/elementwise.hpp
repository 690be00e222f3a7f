#pragma once

// Operands broadcast and promote as in NumPy. Nothing runs until a result is needed, so a chain is one kernel.

#include <optional>
#include <string_view>
#include <utility>

#include <ferry/nd/array.hpp>

// X(name, the types that it takes, the type that it gives). src/array/elementwise.cpp explains the last two.
// clang-format off
#define FERRY_UNARY_OPERATIONS(X)                                                                                    \
  X(negative, numeric, same) X(abs, any, part) X(sign, numeric, same) X(square, numeric, same)                       \
  X(conj, any, same) X(real, any, part) X(imag, any, part) X(angle, inexact, part)                                   \
  X(floor, any, same) X(ceil, any, same) X(trunc, any, same) X(rint, any, same) X(round, any, same)                  \
  X(sqrt, inexact, same) X(exp, inexact, same) X(exp2, inexact, same) X(expm1, inexact, same)                        \
  X(log, inexact, same) X(log2, inexact, same) X(log10, inexact, same) X(log1p, inexact, same)                       \
  X(sin, inexact, same) X(cos, inexact, same) X(tan, inexact, same)                                                  \
  X(asin, inexact, same) X(acos, inexact, same) X(atan, inexact, same)                                               \
  X(sinh, inexact, same) X(cosh, inexact, same) X(tanh, inexact, same)                                               \
  X(asinh, inexact, same) X(acosh, inexact, same) X(atanh, inexact, same)                                            \
  X(cbrt, real, same) X(erf, real, same) X(erfc, real, same) X(tgamma, real, same) X(lgamma, real, same)             \
  X(isnan, any, truth) X(isinf, any, truth) X(isfinite, any, truth) X(signbit, ordered, truth)                       \
  X(logical_not, logical, truth) X(bit_not, bits, same)

#define FERRY_BINARY_OPERATIONS(X)                                                                                   \
  X(add, any, same) X(subtract, numeric, same) X(multiply, any, same) X(divide, inexact, same)                       \
  X(quotient, numeric, same) X(fmod, ordered, same) X(floor_divide, ordered, same) X(mod, ordered, same)             \
  X(pow, numeric, same) X(minimum, ordered, same) X(maximum, ordered, same)                                          \
  X(fmin, ordered, same) X(fmax, ordered, same) X(atan2, real, same) X(hypot, real, same)                            \
  X(copysign, real, same) X(nextafter, real, same) X(logaddexp, real, same) X(complex, real, whole)                  \
  X(equal, any, truth) X(not_equal, any, truth) X(less, ordered, truth) X(less_equal, ordered, truth)                \
  X(greater, ordered, truth) X(greater_equal, ordered, truth)                                                        \
  X(logical_and, logical, truth) X(logical_or, logical, truth) X(logical_xor, logical, truth)                        \
  X(bit_and, bits, same) X(bit_or, bits, same) X(bit_xor, bits, same)                                                \
  X(shift_left, bits, same) X(shift_right, bits, same)
// clang-format on

namespace ferry::nd {

/// Where NumPy has no such name: `round` takes halves away from zero, `quotient` divides as C++ does, and `complex`
/// joins two parts. Integers wrap, and give zero when divided by zero.
enum class operation {
#define FERRY_NAME(name, takes, gives) name,
  FERRY_UNARY_OPERATIONS(FERRY_NAME) FERRY_BINARY_OPERATIONS(FERRY_NAME)
#undef FERRY_NAME
};

std::optional<operation> find_operation(std::string_view name) noexcept;

array apply(operation op, operand x);
array apply(operation op, operand a, operand b);
array cast(operand x, dtype type);
array where(operand condition, operand if_true, operand if_false);

#define FERRY_FUNCTION(name, takes, gives) \
  inline array name(operand x) { return apply(operation::name, std::move(x)); }
FERRY_UNARY_OPERATIONS(FERRY_FUNCTION)
#undef FERRY_FUNCTION

#define FERRY_FUNCTION(name, takes, gives) \
  inline array name(operand a, operand b) { return apply(operation::name, std::move(a), std::move(b)); }
FERRY_BINARY_OPERATIONS(FERRY_FUNCTION)
#undef FERRY_FUNCTION

#define FERRY_OPERATOR(symbol, name) \
  inline array operator symbol(operand a, operand b) { return name(std::move(a), std::move(b)); }
// clang-format off
FERRY_OPERATOR(+, add) FERRY_OPERATOR(-, subtract) FERRY_OPERATOR(*, multiply) FERRY_OPERATOR(/, divide)
FERRY_OPERATOR(%, mod) FERRY_OPERATOR(==, equal) FERRY_OPERATOR(!=, not_equal) FERRY_OPERATOR(<, less)
FERRY_OPERATOR(<=, less_equal) FERRY_OPERATOR(>, greater) FERRY_OPERATOR(>=, greater_equal)
FERRY_OPERATOR(&&, logical_and) FERRY_OPERATOR(||, logical_or) FERRY_OPERATOR(&, bit_and) FERRY_OPERATOR(|, bit_or)
FERRY_OPERATOR(^, bit_xor) FERRY_OPERATOR(<<, shift_left) FERRY_OPERATOR(>>, shift_right)
#undef FERRY_OPERATOR

inline array operator-(operand x) { return negative(std::move(x)); }
// clang-format on
inline array operator!(operand x) { return logical_not(std::move(x)); }
inline array operator~(operand x) { return bit_not(std::move(x)); }

}  // namespace ferry::nd
