// Element-wise functions, and where Octave's differ from the core's.
#include <limits>
#include <map>
#include <numbers>

#include "array/saturation.hpp"
#include "complex_arithmetic.hpp"
#include "domains.hpp"
#include "functions.hpp"
#include "host.hpp"
#include "operators.hpp"

namespace ferry::ocl {
namespace {

using nd::array;
using nd::operation;

/// Octave computes it from the rounded quotient, so it differs from fmod's where that is large.
array real_remainder(const nd::operand& a, const nd::operand& b, bool is_floored) {
  const array ratio = a / b;
  // Octave takes a quotient for whole if it is within a rounding error of that.
  const double epsilon =
      ratio.type() == dtype::float32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  const array is_whole = nd::round(b) != b && nd::abs(ratio - nd::round(ratio)) < nd::abs(nd::round(ratio)) * epsilon;
  const array rest = a - nd::where(is_whole, a, b * (is_floored ? nd::floor(ratio) : nd::trunc(ratio)));
  return is_floored ? nd::where(b == 0, a, nd::copysign(rest, b)) : nd::copysign(rest, a);
}

octave_value remainder(const std::string& name, const octave_value& left, const octave_value& right) {
  const dtype type = common_class(left, right);
  if (is_complex(type)) ::error("%s: not defined for complex numbers", name.c_str());
  const auto [a, b] = operand_pair(name.c_str(), left, right, type);
  if (is_real(type)) return wrap(real_remainder(a, b, name == "mod"));
  return wrap(name == "mod" ? nd::where(b == 0, a, nd::mod(a, b)) : nd::fmod(a, b));
}

/// Exactly zero at multiples of 180. As in Octave, integers stay integers up to the sine.
octave_value sine_of_degrees(const octave_value& x) {
  using value = octave_value;
  const value turned = binary(value::op_sub, remainder("mod", binary(value::op_sub, x, 180.0), 360.0), 180.0);
  const value radians = binary(value::op_el_mul, binary(value::op_el_div, turned, 180.0), std::numbers::pi);
  return wrap(nd::where(elements_of(binary(value::op_eq, turned, -180.0)), 0, nd::sin(floats_of(radians))));
}

template <operation Op>
octave_value on_reals(const call& given) {
  given.expect(2, 2);
  const octave_value_list both = Op == operation::hypot ? given.arguments : ovl(narrowed(given[0]), narrowed(given[1]));
  const auto as_float = [&](int k) { return both(k).isinteger() ? dtype::float64 : value_type_of(both(k)); };
  const dtype type = common_class(as_float(0), as_float(1));
  const auto [a, b] = operand_pair(given.name.c_str(), both(0), both(1), type);
  return wrap(Op == operation::hypot && is_complex(type) ? nd::hypot(nd::abs(a), nd::abs(b)) : nd::apply(Op, a, b));
}

octave_value to_mask(const call& given) {
  given.expect(1, 1);
  return wrap_truth(truths_of(given[0]), type_of(given[0]));
}

octave_value_list choose(const call& given) {
  if (given.count() == 3 && given[0].numel() == 1) return given[given[0].is_true() ? 1 : 2];
  const auto fits = [&](int k) {
    return is_full_matrix(given[k]) && !given[k].islogical() &&
           (given[k].numel() == 1 || given[k].dims() == given[0].dims());
  };
  if (given.count() != 3 || !is_full_matrix(given[0]) || !fits(1) || !fits(2) ||
      class_of(type_of(given[1])) != class_of(type_of(given[2])))
    return through_host(given);
  return wrap(nd::where(truths_of(given[0]), elements_of(given[1]), elements_of(given[2])));
}

}  // namespace

octave_value apply_mapper(const char* name, const octave_value& given) {
  static const std::map<std::string_view, std::string_view> renamed{{"arg", "angle"},    {"fix", "trunc"},
                                                                    {"gamma", "tgamma"}, {"roundb", "rint"},
                                                                    {"signum", "sign"},  {"xsignbit", "signbit"}};
  const auto other = renamed.find(name);
  const std::optional<operation> op = nd::find_operation(other == renamed.end() ? name : other->second);
  const bool takes_only_reals = op == operation::cbrt || op == operation::erf || op == operation::erfc ||
                                op == operation::tgamma || op == operation::lgamma || op == operation::signbit;
  if (!op || (takes_only_reals && given.iscomplex()))
    return through_host({op == operation::signbit ? "signbit" : name, ovl(given), 1})(0);
  if (op == operation::rint && given.isinteger()) return given;
  const array x = has_real_cut(*op) ? floats_of(narrowed(given)) : numbers_of(given);
  if (op == operation::abs && given.isinteger()) return wrap(nd::saturating(*op, x));
  // The other functions give a real NaN no imaginary part anyway.
  if (op == operation::sign && !is_surely_finite(given))
    return wrap(as_held(given, true, [](const nd::operand& held) { return nd::sign(held); }, x));
  array result = apply_in_any_domain(*op, x);
  if (result.type() == dtype::boolean) return wrap_truth(result, type_of(given));
  if (op == operation::tgamma)
    return wrap(nd::where(x < 0 && x == nd::floor(x), std::numeric_limits<double>::infinity(), result));
  return wrap(std::move(result));
}

void add_elementwise_functions(function_table& all) {
  all["sind"] = all["cosd"] = [](const call& given) {
    given.expect(1, 1);
    if (given[0].iscomplex()) return through_host(given)(0);
    return sine_of_degrees(given.name == "sind" ? given[0] : binary(octave_value::op_add, given[0], 90.0));
  };
  all["mod"] = all["rem"] = [](const call& given) {
    given.expect(2, 2);
    return remainder(given.name, narrowed(given[0]), narrowed(given[1]));
  };
  all["logical"] = to_mask;
  all["merge"] = all["ifelse"] = choose;
  all["atan2"] = on_reals<nd::operation::atan2>;
  all["hypot"] = on_reals<nd::operation::hypot>;
  all["complex"] = [](const call& given) {
    if (given.count() != 1) return wrap_complex(elements_of(on_reals<nd::operation::complex>(given)));
    return wrap_complex(given[0].iscomplex() ? elements_of(without_signed_zeros(given[0]))
                                             : nd::complex(floats_of(given[0]), 0));
  };
  all["isreal"] = all["iscomplex"] = [](const call& given) {
    given.expect(1, 1);
    return octave_value(narrowed(given[0]).iscomplex() == (given.name == "iscomplex"));
  };
}

}  // namespace ferry::ocl
