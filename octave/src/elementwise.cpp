// Element-wise functions that Octave does not route through its operators and mappers.
#include <limits>
#include <numbers>

#include "functions.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

array as_real(const octave_value& given) {
  return given.isinteger() ? nd::cast(elements_of(given), dtype::float64) : elements_of(given);
}

/// Exactly zero at multiples of 180.
array sine_of_degrees(const array& x) {
  const array turned = nd::mod(x + 180, 360) - 180;
  return nd::where(turned == -180, 0, nd::sin(turned / 180 * std::numbers::pi));
}

array tangent_of_degrees(const array& x) {
  const array pole = nd::where(nd::mod(x, 360) == 90, 1, -1) * std::numeric_limits<double>::infinity();
  const array plain = nd::where(nd::mod(x, 180) == 0, 0, nd::tan(x / 180 * std::numbers::pi));
  return nd::where(nd::mod(x, 180) == 90, nd::cast(pole, x.type()), plain);
}

octave_value remainder(const call& given) {
  given.expect(2, 2);
  const bool is_floored = given.name == "mod";
  const bool is_exact = given[0].isinteger() && type_of(given[0]) == type_of(given[1]);
  const operand_pair both(given.name.c_str(), given[0], given[1]);
  const nd::operand a = is_exact ? elements_of(given[0]) : both.a;
  const nd::operand b = is_exact ? elements_of(given[1]) : both.b;
  array rest = is_floored ? nd::mod(a, b) : nd::fmod(a, b);
  if (is_real(both.result)) {
    // Octave takes a quotient for whole if it is within a rounding error of that.
    const double epsilon =
        both.result == dtype::float32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    const array ratio = a / b;
    rest = nd::where(nd::round(b) != b && nd::abs(ratio - nd::round(ratio)) < nd::abs(nd::round(ratio)) * epsilon, 0,
                     rest);
  }
  return wrap(both.finish(is_floored ? nd::where(b == 0, a, rest) : std::move(rest)));
}

template <nd::operation Op>
octave_value on_reals(const call& given) {
  given.expect(2, 2);
  const operand_pair both(given.name.c_str(), given[0], given[1]);
  return wrap(Op == nd::operation::hypot && is_complex(both.result) ? nd::hypot(nd::abs(both.a), nd::abs(both.b))
                                                                    : nd::apply(Op, both.a, both.b));
}

template <class Function>
auto unary(Function function) {
  return [=](const call& given) {
    given.expect(1, 1);
    return wrap(function(as_real(given[0])));
  };
}

}  // namespace

void add_elementwise_functions(function_table& all) {
  all["sind"] = unary(sine_of_degrees);
  all["cosd"] = unary([](const array& x) { return sine_of_degrees(x + 90); });
  all["tand"] = unary(tangent_of_degrees);
  all["cotd"] = unary([](const array& x) { return 1 / tangent_of_degrees(x); });
  all["mod"] = all["rem"] = remainder;
  all["atan2"] = on_reals<nd::operation::atan2>;
  all["hypot"] = on_reals<nd::operation::hypot>;
  all["complex"] = [](const call& given) {
    if (given.count() != 1) return on_reals<nd::operation::complex>(given);
    return given[0].iscomplex() ? given[0] : wrap(nd::complex(as_real(given[0]), 0));
  };
}

}  // namespace ferry::ocl
