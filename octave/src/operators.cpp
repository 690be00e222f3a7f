#include "operators.hpp"

#include <cmath>
#include <utility>

#include <ferry/nd/linalg.hpp>
#include "array/saturation.hpp"
#include "complex_arithmetic.hpp"
#include "dispatch.hpp"
#include "domains.hpp"
#include "forms.hpp"
#include "host.hpp"
#include "ocl_matrix.hpp"
#include "solving.hpp"

namespace ferry::ocl {
namespace {

using value = octave_value;

bool is_host_scalar(const value& given) { return !is_ocl(given) && given.numel() == 1; }

/// A host scalar stays a plain number, so that the core can choose a faster way for it.
nd::operand operand_as(dtype type, const value& given) {
  if (is_host_scalar(given)) return nd::scalar(type, bytes_of(host_as(type, given)));
  return elements_as(type, given);
}

/// Beside an integer, nothing is converted beforehand but a mask, which any type holds.
nd::operand beside_integer(const value& given, dtype for_mask) {
  return operand_as(given.islogical() ? for_mask : type_of(given), given);
}

void check_conformant(const char* function, const dim_vector& a, const dim_vector& b) {
  for (int k = 0; k < std::min(a.ndims(), b.ndims()); ++k) {
    if (a(k) != b(k) && a(k) != 1 && b(k) != 1) octave::err_nonconformant(function, a, b);
  }
}

value arithmetic(const char* function, nd::operation op, const value& left, const value& right) {
  const dtype type = common_class(left, right);
  if (is_integer(type)) {
    check_conformant(function, left.dims(), right.dims());
    // A negative power of zero differs between an integer and a real.
    return wrap(nd::saturating(op, beside_integer(left, op == nd::operation::pow ? usual_real() : type),
                               beside_integer(right, type)));
  }
  if (op == nd::operation::pow) return float_power(function, left, right);
  const operand_pair both(function, left, right, type);
  return wrap(is_complex(type) ? complex_arithmetic(op, left, right, both) : nd::apply(op, both.a, both.b));
}

nd::array compare(const char* function, nd::operation op, const value& left, const value& right) {
  using nd::operation;
  if ((left.isinteger() || right.isinteger()) && !left.iscomplex() && !right.iscomplex()) {
    check_conformant(function, left.dims(), right.dims());
    return nd::compare_values(op, beside_integer(left, type_of(right)), beside_integer(right, type_of(left)));
  }
  const dtype type = common_class(left, right);
  const auto [a, b] = operand_pair(function, left, right, type);
  if (!is_complex(type) || op == operation::equal || op == operation::not_equal) return nd::apply(op, a, b);
  const nd::array is_past = op == operation::less || op == operation::less_equal ? is_less(a, b) : is_less(b, a);
  return nd::where(is_all_real(a) && is_all_real(b), nd::apply(op, nd::real(a), nd::real(b)),
                   op == operation::less || op == operation::greater ? is_past : is_past || a == b);
}

nd::array connect(const char* function, nd::operation op, const value& left, const value& right) {
  check_conformant(function, left.dims(), right.dims());
  return nd::apply(op, truths_of(left), truths_of(right));
}

/// `op` is element-wise. As on the host, a diagonal matrix keeps its implied zeros whatever the scalar is.
value scaled(value::binary_op op, const value& matrix, const value& scalar) {
  const value plain = binary(op, matrix, form_of(scalar) == form::sparse ? wrap(numbers_of(scalar)) : scalar);
  return is_diagonal(matrix) ? diagonal_part(plain) : plain;
}

/// A real factor stays real, or its zeros times an infinite part would make NaNs.
nd::array full_product(const value& left, const value& right, dtype type) {
  const nd::array a = factor_as(type, left);
  const nd::array b = factor_as(type, right);
  if (a.type() == b.type()) return nd::matmul(b, a);
  return left.iscomplex() ? nd::complex(nd::matmul(b, nd::real(a)), nd::matmul(b, nd::imag(a)))
                          : nd::complex(nd::matmul(nd::real(b), a), nd::matmul(nd::imag(b), a));
}

value product(const value& first, const value& second) {
  if (first.ndims() > 2 || second.ndims() > 2 || first.columns() != second.rows())
    octave::err_nonconformant("operator *", first.dims(), second.dims());
  const value left = first.iscomplex() && !is_surely_finite(second) ? narrowed(first) : first;
  const value right = second.iscomplex() && !is_surely_finite(first) ? narrowed(second) : second;
  const dtype type = common_class(left, right);
  if (left.isinteger() && right.isinteger()) return wrap(nd::saturating_matmul(elements_of(right), elements_of(left)));
  const dtype working = is_integer(type) ? dtype::float64 : type;
  const std::optional<nd::array> by_entries = product_by_entries(left, right, working);
  return wrap(convert(by_entries ? *by_entries : full_product(left, right, working), type));
}

/// For matrices whose product has rules of its own. The count is positive.
value power_by_halves(const value& base, std::int64_t count) {
  if (count == 1) return base;
  const value half = power_by_halves(base, count / 2);
  const value square = binary(value::op_mul, half, half);
  return count % 2 == 0 ? square : binary(value::op_mul, square, base);
}

value matrix_power(const value& base, const value& exponent) {
  const call given{"mpower", ovl(base, exponent), 1};
  const std::optional<std::int64_t> count = given.whole_number(1);
  const bool is_square = is_full_matrix(base) && base.ndims() == 2 && base.rows() == base.columns();
  if (is_square && is_diagonal(base) && exponent.numel() == 1 && exponent.isfloat())
    return diagonal_part(binary(value::op_el_pow, base, exponent));
  if (!is_square || !count || (base.isinteger() && *count < 1)) return through_host(given)(0);
  if (base.isinteger()) return power_by_halves(base, *count);
  const value factor = narrowed(*count < 0 ? inverse({"inv", ovl(base), 1})(0) : base);
  if (form_of(base) == form::sparse && *count != 0) return power_by_halves(factor, std::abs(*count));
  return in_form(form_of(base),
                 wrap(nd::matrix_power(elements_as(float_type_of({factor, exponent}), factor), std::abs(*count))));
}

value operated(value::binary_op op, const value& left, const value& right) {
  using nd::operation;
  const std::string name = "operator " + value::binary_op_as_string(op);
  const char* function = name.c_str();
  const bool are_scalars = left.numel() == 1 && right.numel() == 1;
  const auto mask = [&](auto test, operation which) {
    return wrap_truth(test(function, which, left, right), mask_type(left, right));
  };
  const auto undoes = [](const value& divisor, octave_idx_type order) {
    return form_of(divisor) == form::permutation && divisor.rows() == order;
  };
  switch (op) {
    case value::op_add: return arithmetic(function, operation::add, left, right);
    case value::op_sub: return arithmetic(function, operation::subtract, left, right);
    case value::op_el_mul: return arithmetic(function, operation::multiply, left, right);
    case value::op_el_div: return arithmetic(function, operation::divide, left, right);
    case value::op_el_pow: return arithmetic(function, operation::pow, left, right);
    case value::op_el_ldiv: return binary(value::op_el_div, right, left);
    case value::op_mul:
      if (right.numel() == 1) return scaled(value::op_el_mul, left, right);
      return left.numel() == 1 ? scaled(value::op_el_mul, right, left) : product(left, right);
    case value::op_pow: return are_scalars ? binary(value::op_el_pow, left, right) : matrix_power(left, right);
    case value::op_div:
      if (undoes(right, left.columns())) return binary(value::op_mul, left, inverse_permutation(right));
      return right.numel() == 1 ? scaled(value::op_el_div, left, right) : divide_right(left, right);
    case value::op_ldiv:
      if (undoes(left, right.rows())) return binary(value::op_mul, inverse_permutation(left), right);
      return left.numel() == 1 ? scaled(value::op_el_div, right, left) : divide_left(left, right);
    case value::op_eq: return mask(compare, operation::equal);
    case value::op_ne: return mask(compare, operation::not_equal);
    case value::op_lt: return mask(compare, operation::less);
    case value::op_le: return mask(compare, operation::less_equal);
    case value::op_gt: return mask(compare, operation::greater);
    case value::op_ge: return mask(compare, operation::greater_equal);
    case value::op_el_and: return mask(connect, operation::logical_and);
    default: return mask(connect, operation::logical_or);
  }
}

template <int Op>
value binary_of(const octave_base_value& left, const octave_base_value& right) {
  return guarded([&] { return binary(static_cast<value::binary_op>(Op), shared(left), shared(right)); });
}

value unary(value::unary_op op, const value& given) {
  const nd::array& x = elements_in(given.get_rep());
  if (op == value::op_not) return wrap_truth(!truths_of(given), x.type());
  if (op == value::op_uplus) return wrap(numbers_of(given));
  if (op == value::op_uminus)
    return wrap(given.isinteger() ? nd::saturating(nd::operation::negative, x) : -numbers_of(given));
  if (x.rank() > 2) ::error("transpose not defined for N-D objects");
  return wrap(op == value::op_hermitian && given.iscomplex() ? nd::conj(x.transpose()) : x.transpose(),
              given.islogical());
}

template <value::unary_op Op>
value unary_of(const octave_base_value& given) {
  return guarded([&] { return as_result_of(Op, shared(given), unary(Op, shared(given))); });
}

template <value::binary_op Op>
void step(octave_base_value& given) {
  guarded([&] { dynamic_cast<ocl_matrix&>(given).replace(elements_of(binary(Op, shared(given), 1.0)), false); });
}

/// Octave has made `whole` large enough, and puts each part in turn at its place.
value concatenate(const octave_base_value& whole, const octave_base_value& part, const Array<octave_idx_type>& place) {
  return guarded([&] {
    const dtype first = type_of(shared(whole));
    const bool is_logical = whole.islogical() && part.islogical();
    const dtype type = is_logical          ? mask_type(shared(whole), shared(part))
                       : whole.isinteger() ? first
                                           : common_class(shared(whole), shared(part));
    // It is a temporary, so it may be written.
    nd::array result = is_ocl(whole) && type == first ? elements_in(whole).alias() : elements_as(type, shared(whole));
    if (part.numel() > 0) {
      const dim_vector dims = part.dims().redim(result.rank());
      nd::array view = result.alias();
      for (int k = 0; k < result.rank(); ++k) view = view.slice(-1 - k, k < place.numel() ? place(k) : 0, dims(k));
      view.assign(elements_as(type, without_signed_zeros(shared(part))));
    }
    const bool is_sparse = form_of(shared(whole)) == form::sparse || form_of(shared(part)) == form::sparse;
    return in_form(is_sparse ? form::sparse : form::full, wrap(std::move(result), is_logical));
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
    const dtype other = is_integer(a) ? b : a;
    if (a == b || is_real(other) || other == dtype::boolean) return is_integer(a) ? a : b;
    ::error("ocl: %s and %s matrices do not mix; convert one of them", std::string(to_string(a)).c_str(),
            std::string(to_string(b)).c_str());
  }
  const bool is_single = nd::part_type(a) == dtype::float32 || nd::part_type(b) == dtype::float32;
  const dtype real = is_single ? dtype::float32 : usual_real();
  return is_complex(a) || is_complex(b) ? nd::promote(real, dtype::complex64) : real;
}

dtype common_class(const value& a, const value& b) { return common_class(value_type_of(a), value_type_of(b)); }

dtype mask_type(const value& left, const value& right) {
  const dtype own = type_of(is_ocl(left) ? left : right);
  const dtype other = type_of(is_ocl(left) ? right : left);
  if (is_integer(own) || is_host_scalar(left) || is_host_scalar(right)) return own;
  return is_integer(other) ? other : common_class(own, other);
}

operand_pair::operand_pair(const char* function, const value& left, const value& right, dtype type) {
  check_conformant(function, left.dims(), right.dims());
  a = operand_as(left.iscomplex() ? type : nd::part_type(type), left);
  b = operand_as(right.iscomplex() ? type : nd::part_type(type), right);
}

value binary(value::binary_op op, const value& left, const value& right) {
  return as_result_of(op, left, right, operated(op, left, right));
}

nd::array is_less(const nd::operand& a, const nd::operand& b) {
  if (!is_complex(a.type()) && !is_complex(b.type())) return a < b;
  return nd::abs(a) < nd::abs(b) || (nd::abs(a) == nd::abs(b) && nd::angle(a) < nd::angle(b));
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
    types.register_non_const_unary_op(value::op_incr, own, step<value::op_add>);
    types.register_non_const_unary_op(value::op_decr, own, step<value::op_sub>);
  }
}

}  // namespace ferry::ocl
