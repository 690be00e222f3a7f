// Values of the kernel that is being recorded, whose types are known only at run time.
#pragma once

#include <string_view>

#include <ferry/detail/recording.hpp>
#include <ferry/nd/elementwise.hpp>

namespace ferry::nd::symbolic {

namespace record = detail::record;

/// A bool, an integer or a real.
struct symbol {
  symbol(detail::term made = {}) : code(made) {}
  dtype type() const { return code.type; }

  detail::term code;
};

/// One element of an array. Only a complex one has `imag`.
struct element {
  element(symbol only = {}) : type(only.type()), real(only) {}
  element(symbol real_part, symbol imaginary_part)
      : type(real_part.type() == dtype::float32 ? dtype::complex64 : dtype::complex128),
        real(real_part),
        imag(imaginary_part) {}

  dtype type;
  symbol real;
  symbol imag;
};

inline symbol literal(double value, dtype type) { return record::literal(type, value); }
inline symbol parameter(std::int64_t value) { return record::parameter(dtype::int64, &value); }
inline symbol as(dtype type, symbol x) {
  return x.type() == type ? x.code : record::compute("convert", type, {x.code});
}
inline symbol call(std::string_view function, symbol x) { return record::compute(function, x.type(), {x.code}); }
inline symbol call(std::string_view function, symbol a, symbol b) {
  return record::compute(function, a.type(), {a.code, b.code});
}
inline symbol choose(symbol condition, symbol a, symbol b) {
  return record::compute("?", a.type(), {condition.code, a.code, b.code});
}
inline symbol choose(symbol condition, double a, symbol b) { return choose(condition, literal(a, b.type()), b); }

#define FERRY_OPERATOR(op, result)                                                                         \
  inline symbol operator op(symbol a, symbol b) { return record::compute(#op, result, {a.code, b.code}); } \
  inline symbol operator op(symbol a, double b) { return a op literal(b, a.type()); }                      \
  inline symbol operator op(double a, symbol b) { return literal(a, b.type()) op b; }
#define FERRY_ARITHMETIC(op) FERRY_OPERATOR(op, a.type())
#define FERRY_TEST(op) FERRY_OPERATOR(op, dtype::boolean)
// clang-format off
FERRY_ARITHMETIC(+) FERRY_ARITHMETIC(-) FERRY_ARITHMETIC(*) FERRY_ARITHMETIC(/) FERRY_ARITHMETIC(%) FERRY_ARITHMETIC(&)
FERRY_ARITHMETIC(|) FERRY_ARITHMETIC(^) FERRY_ARITHMETIC(<<) FERRY_ARITHMETIC(>>) FERRY_TEST(==) FERRY_TEST(!=)
FERRY_TEST(<) FERRY_TEST(<=) FERRY_TEST(>) FERRY_TEST(>=) FERRY_TEST(&&) FERRY_TEST(||)
#undef FERRY_TEST
#undef FERRY_ARITHMETIC
#undef FERRY_OPERATOR

inline symbol operator-(symbol x) { return call("-", x); }
// clang-format on
inline symbol operator!(symbol x) { return call("!", x); }
inline symbol is_nan(symbol x) { return x != x; }  // NOLINT(misc-redundant-expression)

/// A copy that set() may change.
inline symbol mutable_copy(symbol first) { return record::compute("convert", first.type(), {first.code}); }
inline void set(symbol changing, symbol value) { record::assign(changing.code, value.code); }

inline element mutable_element(const element& first) {
  const symbol real = mutable_copy(first.real);
  return is_complex(first.type) ? element(real, mutable_copy(first.imag)) : element(real);
}

inline void set_element(const element& changing, const element& value) {
  set(changing.real, value.real);
  if (is_complex(changing.type)) set(changing.imag, value.imag);
}

template <class Condition, class Action>
void repeat_while(const Condition& condition, const Action& action) {
  record::begin_loop();
  record::leave_loop_unless(condition().code);
  action();
  record::end_block();
}

/// Records a loop over `first <= k < end`.
template <class Action>
void for_range(symbol first, symbol end, const Action& action) {
  const symbol next = mutable_copy(first);
  repeat_while([&] { return next < end; },
               [&] {
                 action(next);
                 set(next, next + 1);
               });
}

template <class Action>
void when(symbol condition, const Action& action) {
  record::begin_if(condition.code);
  action();
  record::end_block();
}

// real_math.cpp

symbol compute(operation op, symbol x);
symbol compute(operation op, symbol a, symbol b);

// complex_math.cpp, which takes real elements too

element compute(operation op, const element& x);
element compute(operation op, const element& a, const element& b);
element parameter(const scalar& value);
element as(dtype type, const element& x);
element choose(symbol condition, const element& a, const element& b);

std::string_view name_of(operation op);

}  // namespace ferry::nd::symbolic
