#include "formula.hpp"

#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "array/node.hpp"
#include "array/symbol.hpp"

namespace ferry::ocl::arrayfun {
namespace {

using nd::array;
using op = nd::operation;

std::optional<array> complex_by_parts(op which, const array& z) {
  const array x = nd::real(z);
  const array y = nd::imag(z);
  switch (which) {
    case op::floor:
    case op::ceil:
    case op::trunc:
    case op::rint:
    case op::round: return nd::complex(nd::apply(which, x), nd::apply(which, y));
    case op::square: return z * z;
    case op::sign: return nd::where(z == 0, z, z / nd::abs(z));
    case op::expm1: {
      const array near_zero = nd::expm1(x) * nd::cos(y) - 2 * nd::square(nd::sin(y / 2));
      return nd::where(nd::abs(x) < 1, nd::complex(near_zero, nd::exp(x) * nd::sin(y)), nd::exp(z) - 1);
    }
    case op::log1p:
      return nd::where(nd::abs(z) < 0.5, nd::complex(nd::log1p(x * (x + 2) + y * y) / 2, nd::atan2(y, x + 1)),
                       nd::log(z + 1));
    default: return std::nullopt;
  }
}

/// In other operations, where the translator lacks this one or gives it another meaning.
std::optional<array> rewritten(op which, const array& x) {
  if (which == op::angle) return nd::atan2(nd::imag(x), nd::real(x));
  if (is_complex(x.type())) return complex_by_parts(which, x);
  if (which != op::round || !is_real(x.type())) return std::nullopt;
  const double almost_half = x.type() == dtype::float32 ? std::nextafter(0.5F, 0.0F) : std::nextafter(0.5, 0.0);
  return nd::trunc(x + nd::copysign(almost_half, x));
}

std::optional<array> rewritten(op which, const array& a, const array& b) {
  // As OCL matrices multiply. C's operator would test each product for NaNs.
  if (which == op::multiply && is_complex(a.type()) && is_complex(b.type())) {
    return nd::complex(nd::real(a) * nd::real(b) - nd::imag(a) * nd::imag(b),
                       nd::real(a) * nd::imag(b) + nd::imag(a) * nd::real(b));
  }
  if (which == op::fmin) return nd::where(b < a || nd::isnan(a), b, a);
  if (which == op::fmax) return nd::where(b > a || nd::isnan(a), b, a);
  if (which == op::quotient)
    return is_signed_integer(a.type()) ? nd::floor_divide(a - nd::fmod(a, b), b)
           : is_integer(a.type())      ? nd::floor_divide(a, b)
                                       : a / b;
  if (which != op::fmod || !is_integer(a.type())) return std::nullopt;
  const array rest = nd::mod(a, b);
  return nd::where(rest != 0 && (a < 0) != (b < 0), rest - b, rest);
}

/// The translator multiplies these out. A larger one would lose more digits than `pow` does.
bool is_small_whole_constant(const nd::node& x) {
  const auto value = x.value.as<double>();
  return x.kind == nd::node_kind::constant && std::abs(value) <= 4 && value == std::trunc(value);
}

}  // namespace

array single_number(const nd::scalar& value) { return nd::full({1, 1}, value, context_device()); }

formula::formula(const std::vector<dtype>& types) {
  for (const dtype each : types) {
    const nd::node_ptr unknown = nd::unknown_node(each, {1, 1}, context_device());
    parameters_.push_back(nd::to_array(unknown));
    variables_[unknown] = parameter_names_.emplace_back(fmt::format("x{}", parameter_names_.size()));
  }
}

void formula::require(const array& condition, const std::string& message, const char* identifier) {
  const syntax fails = make::negation(read(condition));
  body_.push_back(make::branch(fails, {make::raise(identifier, message)}));
}

syntax formula::finish(const array& result) {
  const syntax given = read(result);
  body_.push_back(make::give(given));
  return make::function(parameter_names_, std::move(body_));
}

syntax formula::read(const nd::node_ptr& x) {
  if (x->kind == nd::node_kind::constant) return make::number(x->value);
  if (!variables_.contains(x)) {
    syntax given = make::cast(compute(*x), x->type);
    const std::string name = fmt::format("t{}", variables_.size());
    body_.push_back(make::assign(make::target(name), std::move(given)));
    variables_[x] = name;
  }
  return make::name(variables_[x]);
}

syntax formula::compute(const nd::node& x) {
  std::vector<array> arrays;
  arrays.reserve(x.operands.size());
  for (const nd::node_ptr& each : x.operands) arrays.emplace_back(nd::operand(nd::with_home(nd::operand(each))));
  if (x.kind == nd::node_kind::computed) {
    const std::optional<array> other =
        arrays.size() == 1 ? rewritten(x.op, arrays[0]) : rewritten(x.op, arrays[0], arrays[1]);
    if (other) return read(*other);
  }
  statements given;
  for (const nd::node_ptr& each : x.operands) given.push_back(read(each));
  if (x.kind == nd::node_kind::chosen) return make::choice(given[0], given[1], given[2]);
  if (x.kind == nd::node_kind::cast) {
    const bool drops_part = is_complex(arrays[0].type()) && !is_complex(x.type) && x.type != dtype::boolean;
    return drops_part ? make::numpy("real", given) : given[0];
  }
  if (x.kind != nd::node_kind::computed) throw argument_error("it works on whole matrices");

  // Where Python would raise, the graph's integers have a value.
  switch (x.op) {
    case op::complex: return make::call("#complex", given);
    case op::bit_not: return make::numpy("invert", given);
    case op::bit_and: return make::numpy("bitwise_and", given);
    case op::bit_or: return make::numpy("bitwise_or", given);
    case op::bit_xor: return make::numpy("bitwise_xor", given);
    case op::shift_left:
    case op::shift_right:
      given[1] = read(nd::cast(nd::minimum(nd::cast(arrays[1], dtype::uint64), 64), dtype::uint8));
      return make::numpy(x.op == op::shift_left ? "left_shift" : "right_shift", given);
    case op::floor_divide:
    case op::mod:
      if (!is_integer(x.type)) break;
      return make::choice(read(arrays[1] == 0), make::number(nd::scalar(0).to(x.type)),
                          make::numpy(nd::symbolic::name_of(x.op), given));
    case op::pow:
      if (x.type == dtype::uint64) given[1] = read(nd::minimum(arrays[1], std::numeric_limits<std::int64_t>::max()));
      if (is_real(x.type) && !is_small_whole_constant(*x.operands[1])) return make::call("#math.pow", given);
      break;
    default: break;
  }
  return make::numpy(nd::symbolic::name_of(x.op), given);
}

}  // namespace ferry::ocl::arrayfun
