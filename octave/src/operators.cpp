#include "operators.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "ocl_matrix.hpp"

namespace ferry::ocl {
namespace {

using value = octave_value;

bool is_host_scalar(const value& given) { return !is_ocl(given) && given.numel() == 1; }

value shared(const octave_base_value& given) { return value(const_cast<octave_base_value*>(&given), true); }

void check_conformant(const char* function, const dim_vector& a, const dim_vector& b) {
  for (int k = 0; k < std::min(a.ndims(), b.ndims()); ++k) {
    if (a(k) != b(k) && a(k) != 1 && b(k) != 1) octave::err_nonconformant(function, a, b);
  }
}

value arithmetic(const char* function, nd::operation op, const value& left, const value& right) {
  const operand_pair both(function, left, right);
  const bool is_exact = op != nd::operation::quotient && op != nd::operation::pow && type_of(left) == type_of(right);
  if (!both.wraps && is_exact && is_integer(both.result))
    return wrap(saturated(op, elements_of(left), elements_of(right)));
  return wrap(both.finish(nd::apply(op, both.a, both.b)));
}

value compare(value::binary_op op, const char* function, const value& left, const value& right) {
  // Integers of any two classes compare.
  const bool are_integers = left.isinteger() && right.isinteger() && !is_host_scalar(left) && !is_host_scalar(right);
  check_conformant(function, left.dims(), right.dims());
  const std::optional<operand_pair> both =
      are_integers ? std::nullopt : std::optional(operand_pair(function, left, right));
  const dtype type = both ? both->result : type_of(is_ocl(left) ? left : right);
  const nd::operand a = both ? both->a : elements_of(left);
  const nd::operand b = both ? both->b : elements_of(right);
  switch (op) {
    case value::op_eq: return wrap_truth(a == b, type);
    case value::op_ne: return wrap_truth(a != b, type);
    case value::op_lt: return wrap_truth(is_less(a, b), type);
    case value::op_gt: return wrap_truth(is_less(b, a), type);
    case value::op_le: return wrap_truth(is_less(a, b) || a == b, type);
    case value::op_ge: return wrap_truth(is_less(b, a) || a == b, type);
    case value::op_el_and: return wrap_truth(a && b, type);
    default: return wrap_truth(a || b, type);
  }
}

value product(const value& left, const value& right) {
  if (left.ndims() > 2 || right.ndims() > 2 || left.columns() != right.rows())
    octave::err_nonconformant("operator *", left.dims(), right.dims());
  const dtype type = common_class(type_of(left), type_of(right));
  const dtype working = is_integer(type) && type_of(left) != type_of(right) ? dtype::float64 : type;
  return wrap(convert(nd::matmul(nd::cast(elements_of(right), working), nd::cast(elements_of(left), working)), type));
}

value matrix_power(const value& base, const value& exponent) {
  const double count = exponent.numel() == 1 && !exponent.iscomplex() ? exponent.double_value() : -1;
  if (base.ndims() > 2 || base.rows() != base.columns() || count < 1 || count != std::floor(count) ||
      std::isinf(count)) {
    ::error("ocl: ^ raises only a square matrix to a positive whole power; use .^, or gather the matrix");
  }
  if (count == 1) return base;
  const value half = matrix_power(base, std::floor(count / 2));
  return std::fmod(count, 2) == 0 ? product(half, half) : product(product(half, half), base);
}

value binary(value::binary_op op, const value& left, const value& right) {
  using nd::operation;
  const std::string name = "operator " + value::binary_op_as_string(op);
  const char* function = name.c_str();
  const bool are_scalars = left.numel() == 1 && right.numel() == 1;
  switch (op) {
    case value::op_add: return arithmetic(function, operation::add, left, right);
    case value::op_sub: return arithmetic(function, operation::subtract, left, right);
    case value::op_el_mul: return arithmetic(function, operation::multiply, left, right);
    case value::op_el_div: return arithmetic(function, operation::quotient, left, right);
    case value::op_el_pow: return arithmetic(function, operation::pow, left, right);
    case value::op_el_ldiv: return binary(value::op_el_div, right, left);
    case value::op_mul:
      return left.numel() == 1 || right.numel() == 1 ? binary(value::op_el_mul, left, right) : product(left, right);
    case value::op_pow: return are_scalars ? binary(value::op_el_pow, left, right) : matrix_power(left, right);
    case value::op_div:
    case value::op_ldiv:
      if ((op == value::op_div ? right : left).numel() != 1)
        ::error("ocl: %s solves no systems on a device; gather the matrices first", function);
      return binary(op == value::op_div ? value::op_el_div : value::op_el_ldiv, left, right);
    default: return compare(op, function, left, right);
  }
}

template <int Op>
value binary_of(const octave_base_value& left, const octave_base_value& right) {
  return guarded([&] { return binary(static_cast<value::binary_op>(Op), shared(left), shared(right)); });
}

template <value::unary_op Op>
value unary_of(const octave_base_value& given) {
  return guarded([&] {
    const nd::array& x = elements_in(given);
    if (Op == value::op_not) return wrap_truth(!x, x.type());
    if (Op == value::op_uminus || Op == value::op_uplus) return wrap(Op == value::op_uminus ? -x : x);
    if (x.rank() > 2) ::error("transpose not defined for N-D objects");
    return wrap(Op == value::op_hermitian && given.iscomplex() ? nd::conj(x.transpose()) : x.transpose(),
                given.islogical());
  });
}

template <int Step>
void step(octave_base_value& given) {
  guarded([&] { dynamic_cast<ocl_matrix&>(given).add(Step); });
}

/// Octave has made `whole` large enough, and puts each part in turn at its place.
value concatenate(const octave_base_value& whole, const octave_base_value& part, const Array<octave_idx_type>& place) {
  return guarded([&] {
    const dtype first = type_of(shared(whole));
    const dtype type = is_integer(first) ? first : common_class(first, type_of(shared(part)));
    // It is a temporary, so it may be written.
    nd::array result =
        is_ocl(whole) && type == first ? elements_in(whole).alias() : convert(elements_of(shared(whole)), type);
    if (part.numel() > 0) {
      const dim_vector dims = part.dims().redim(result.rank());
      nd::array view = result.alias();
      for (int k = 0; k < result.rank(); ++k) view = view.slice(-1 - k, k < place.numel() ? place(k) : 0, dims(k));
      view.assign(convert(elements_of(shared(part)), type));
    }
    return wrap(std::move(result), whole.islogical() && part.islogical());
  });
}

std::vector<int> host_type_ids(octave::type_info& types) {
  std::vector<int> ids;
  const string_vector names = types.installed_type_names();
  for (int id = 0; id < names.numel(); ++id) {
    const std::string name = names(id);
    const auto ends = [&](const char* word) { return name.ends_with(word); };
    const bool has_numbers = ends("scalar") || ends("matrix") || ends("range") || ends("bool") || ends("string");
    if (has_numbers && !name.starts_with("ocl ")) ids.push_back(id);
  }
  return ids;
}

template <int... Op>
void register_pair(octave::type_info& types, int left, int right, std::integer_sequence<int, Op...> /*all*/) {
  (types.register_binary_op(static_cast<value::binary_op>(Op), left, right, binary_of<Op>), ...);
  types.register_cat_op(left, right, concatenate);
}

}  // namespace

dtype common_class(dtype a, dtype b) {
  if (is_integer(a) || is_integer(b)) {
    if (a == b || is_real(a) || is_real(b)) return is_integer(a) ? a : b;
    ::error("ocl: %s and %s matrices do not mix; convert one of them", std::string(to_string(a)).c_str(),
            std::string(to_string(b)).c_str());
  }
  const bool is_single = nd::part_type(a) == dtype::float32 || nd::part_type(b) == dtype::float32;
  if (is_complex(a) || is_complex(b)) return is_single ? dtype::complex64 : dtype::complex128;
  return is_single ? dtype::float32 : dtype::float64;
}

operand_pair::operand_pair(const char* function, const value& left, const value& right) {
  check_conformant(function, left.dims(), right.dims());
  const bool has_scalar = is_host_scalar(left) || is_host_scalar(right);
  const dtype own = type_of(is_ocl(left) ? left : right);
  const bool scalar_is_complex = has_scalar && (left.iscomplex() || right.iscomplex());
  result = !has_scalar         ? common_class(type_of(left), type_of(right))
           : scalar_is_complex ? common_class(own, dtype::complex128)
                               : own;
  wraps =
      has_scalar || (is_ocl(left) && is_ocl(right) && type_of(left) == type_of(right) && left.dims() == right.dims());
  const auto prepared = [&](const value& given) -> nd::operand {
    const dtype type = is_integer(result) && !wraps ? dtype::float64
                       : given.iscomplex()          ? result
                                                    : nd::part_type(result);
    if (is_host_scalar(given)) return nd::scalar(type, bytes_of(host_as(type, given)));
    return is_ocl(given) ? nd::cast(elements_of(given), type) : upload(type, given);
  };
  a = prepared(left);
  b = prepared(right);
}

nd::array operand_pair::finish(nd::array computed) const {
  return computed.type() == result ? std::move(computed) : convert(computed, result);
}

nd::array saturated(nd::operation op, const nd::array& a, const nd::array& b) {
  nd::array wrapped = nd::apply(op, a, b);
  if (!is_integer(a.type())) return wrapped;
  // A double has too few bits for the result, but tells whether it wrapped.
  const nd::array rough = nd::apply(op, nd::cast(a, dtype::float64), nd::cast(b, dtype::float64));
  const double period = std::ldexp(1.0, 8 * static_cast<int>(size_of(a.type())));
  return nd::where(nd::abs(rough - wrapped) < period / 2, wrapped, convert(rough, a.type()));
}

nd::array is_less(const nd::operand& a, const nd::operand& b) {
  if (!is_complex(a.type()) && !is_complex(b.type())) return a < b;
  return nd::abs(a) < nd::abs(b) || (nd::abs(a) == nd::abs(b) && nd::angle(a) < nd::angle(b));
}

value apply_mapper(const char* name, const nd::array& x) {
  static const std::map<std::string_view, std::string_view> renamed{{"arg", "angle"},    {"fix", "trunc"},
                                                                    {"gamma", "tgamma"}, {"roundb", "rint"},
                                                                    {"signum", "sign"},  {"xsignbit", "signbit"}};
  const auto other = renamed.find(name);
  const std::optional<nd::operation> op = nd::find_operation(other == renamed.end() ? name : other->second);
  if (!op) ::error("ocl: %s is not defined for OCL matrices; gather the matrix first", name);
  nd::array result = nd::apply(*op, x);
  return result.type() == dtype::boolean ? wrap_truth(result, x.type()) : wrap(std::move(result));
}

void register_operators(octave::type_info& types) {
  static_assert(value::op_el_or + 1 == value::op_struct_ref);
  constexpr auto operators = std::make_integer_sequence<int, value::op_struct_ref>();
  const std::vector<int> host = host_type_ids(types);
  for (const int own : ocl_matrix::type_ids()) {
    for (const int other : ocl_matrix::type_ids()) register_pair(types, own, other, operators);
    for (const int other : host) {
      register_pair(types, own, other, operators);
      register_pair(types, other, own, operators);
    }
    types.register_unary_op(value::op_not, own, unary_of<value::op_not>);
    types.register_unary_op(value::op_uplus, own, unary_of<value::op_uplus>);
    types.register_unary_op(value::op_uminus, own, unary_of<value::op_uminus>);
    types.register_unary_op(value::op_transpose, own, unary_of<value::op_transpose>);
    types.register_unary_op(value::op_hermitian, own, unary_of<value::op_hermitian>);
    types.register_non_const_unary_op(value::op_incr, own, step<1>);
    types.register_non_const_unary_op(value::op_decr, own, step<-1>);
  }
}

}  // namespace ferry::ocl
