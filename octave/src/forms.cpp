#include "forms.hpp"

#include <algorithm>

#include <ferry/nd/indexing.hpp>
#include "complex_arithmetic.hpp"
#include "dispatch.hpp"

namespace ferry::ocl {
namespace {

using nd::array;
using octave::idx_vector;
using value = octave_value;

bool is_sparse(const value& x) { return form_of(x) == form::sparse; }
bool is_permutation(const value& x) { return form_of(x) == form::permutation; }

value keeping(const array& kept, const value& full) { return wrap(nd::where(kept, elements_of(full), 0)); }

/// A zero that is left out has no sign.
value sparse_result(const value& full) {
  if (!is_ocl(full) || !full.isfloat()) return in_form(form::sparse, full);
  return in_form(form::sparse, keeping(elements_of(full) != 0, full));
}

/// The form of a product or a quotient of two matrices.
form form_of_product(const value& left, const value& right) {
  const form a = form_of(left);
  const form b = form_of(right);
  if (a == form::full || b == form::full) return form::full;
  return a == form::sparse || b == form::sparse ? form::sparse : a == b ? a : form::full;
}

/// For `.*` and `./`. The host skips the zeros of a sparse matrix that is scaled, and those of either of two sparse
/// factors.
value without_skipped(bool is_quotient, const value& left, const value& right, value full) {
  const auto skips = [&](const value& x, const value& other) {
    return is_sparse(x) &&
           (is_sparse(other) ? !is_quotient && (x.numel() > 1 || other.numel() == 1) : other.numel() == 1);
  };
  if (skips(left, right)) full = keeping(elements_of(left) != 0, full);
  return !is_quotient && skips(right, left) ? keeping(elements_of(right) != 0, full) : full;
}

/// Places from zero, and the elements there.
struct entries {
  array rows;
  array columns;
  array values;
};

entries entries_of(const value& x, dtype type) {
  if (is_diagonal(x)) {
    const octave_idx_type count = std::min(x.rows(), x.columns());
    const array places = nd::iota({count}, context_device());
    // Of one row or column, diag() makes a matrix.
    const value values = is_ocl(x) ? wrap(nd::diagonal(elements_of(x))) : count > 1 ? x.diag() : x.fast_elem_extract(0);
    return {places, places, factor_as(type, values).reshape({-1})};
  }
  if (is_ocl(x)) {
    const array flat = factor_as(type, x).reshape({-1});
    const array places = nd::flat_nonzero(flat);
    return {nd::mod(places, x.rows()), nd::floor_divide(places, x.rows()), nd::gather(flat, {places})};
  }
  const octave_value_list found = call_octave("find", ovl(x), 3);
  const auto places = [&](int k) { return upload(dtype::int64, found(k)).reshape({-1}) - 1; };
  return {places(0), places(1), factor_as(type, found(2)).reshape({-1})};
}

/// Each entry of `special` scales one row or column of `other`.
array spread_entries(const value& special, const value& other, bool is_on_left, dtype type) {
  const entries all = entries_of(special, type);
  const auto scaled = [&](const array& lines) {
    const array terms = lines * all.values.reshape(is_on_left ? nd::shape{-1} : nd::shape{-1, 1});
    return is_sparse(other) ? nd::where(lines != 0, terms, 0) : terms;
  };
  // The elements have their columns first.
  const int axis = is_on_left ? 1 : 0;
  const nd::shape sizes =
      is_on_left ? nd::shape{other.columns(), special.rows()} : nd::shape{special.columns(), other.rows()};
  if (is_diagonal(special) && special.rows() == special.columns()) return scaled(factor_as(type, other));
  array sums = nd::full(sizes, nd::scalar(0).to(type), context_device());
  if (all.values.size() == 0 || sums.size() == 0) return sums;
  const array terms = scaled(nd::gather(factor_as(type, other), {is_on_left ? all.columns : all.rows}, axis));
  const array& places = is_on_left ? all.rows : all.columns;
  is_sparse(special) ? nd::scatter_reduce(nd::fold::sum, sums, {places}, terms, axis)
                     : nd::scatter(sums, {places}, terms, axis);
  return sums;
}

bool has_only_finite(const value& x) { return is_surely_finite(x) || holds_everywhere(nd::isfinite(elements_of(x))); }

}  // namespace

value host_in_form(form wanted, const value& host) {
  switch (wanted) {
    case form::diagonal:
      return (is_vector(host) ? host.fast_elem_extract(0) : host.diag()).diag(host.rows(), host.columns());
    case form::permutation: return PermMatrix(call_octave("find", ovl(host), 2)(0).index_vector(), true);
    case form::sparse: return host.is_single_type() ? host : call_octave("sparse", ovl(host), 1)(0);
    default: return host;
  }
}

form form_of_rearranged(const value& matrix) { return is_sparse(matrix) ? form::sparse : form::full; }

form form_of_part(const value& matrix, const octave_value_list& indices) {
  const form whole = form_of(matrix);
  if (whole == form::full || whole == form::sparse || indices.empty()) return whole;
  if (indices.length() != 2) return form::full;
  const idx_vector rows = indices(0).index_vector();
  const idx_vector columns = indices(1).index_vector();
  const auto is_leading = [](const idx_vector& index, octave_idx_type size) {
    return index.is_colon_equiv(index.length(size));
  };
  if (rows.is_colon() && columns.is_colon()) return whole;
  const octave_idx_type order = matrix.rows();
  const bool reorders = order == matrix.columns() && (rows.is_colon() || columns.is_colon()) &&
                        rows.is_permutation(order) && columns.is_permutation(order);
  if (whole == form::permutation) return reorders ? whole : form::full;
  if (reorders && type_of(matrix) == usual_real() && holds_everywhere(nd::diagonal(elements_of(matrix)) == 1))
    return form::permutation;
  return is_leading(rows, order) && is_leading(columns, matrix.columns()) ? whole : form::full;
}

value as_result_of(value::binary_op op, const value& left, const value& right, const value& full) {
  if (form_of(left) == form::full && form_of(right) == form::full) return full;
  const auto is_thin = [](const value& x) { return is_sparse(x) || is_diagonal(x); };
  const bool has_sparse = is_sparse(left) || is_sparse(right);
  switch (op) {
    case value::op_add:
    case value::op_sub:
      if (!is_thin(left) || !is_thin(right)) return full;
      return has_sparse ? sparse_result(full) : in_form(form::diagonal, full);
    case value::op_mul:
    case value::op_div:
    case value::op_ldiv: {
      // A sparse divisor takes a diagonal or permutation dividend as full.
      const bool is_solved = op != value::op_mul && is_sparse(op == value::op_div ? right : left);
      if (is_solved && form_of(left) != form_of(right)) return full;
      const form made = form_of_product(left, right);
      if (made == form::diagonal && is_ocl(full)) return diagonal_part(full);
      return made == form::sparse ? sparse_result(full) : in_form(made, full);
    }
    case value::op_pow: return full;
    case value::op_el_mul:
    case value::op_el_div:
      return has_sparse ? sparse_result(without_skipped(op == value::op_el_div, left, right, full)) : full;
    case value::op_el_pow: return has_sparse && (is_sparse(left) || left.numel() > 1) ? sparse_result(full) : full;
    default: return has_sparse ? sparse_result(full) : full;
  }
}

value as_result_of(value::unary_op op, const value& given, const value& full) {
  const bool transposes = op == value::op_transpose || op == value::op_hermitian;
  if (transposes && !given.iscomplex()) return in_form(form_of(given), full);
  if (is_sparse(given)) return sparse_result(full);
  return is_diagonal(given) && op != value::op_not ? diagonal_part(full) : full;
}

value as_mapped(std::string_view function, const value& given, const value& full) {
  if (is_sparse(given)) return sparse_result(full);
  const bool keeps_form = function == "abs" || function == "real" || function == "imag" || function == "sqrt" ||
                          (function == "conj" && !given.iscomplex());
  return keeps_form && is_diagonal(given) ? in_form(form::diagonal, full) : full;
}

value diagonal_part(const value& full) {
  return in_form(form::diagonal, keeping(identity(full.dims(), dtype::boolean), full));
}

void keep_sparse_results(function_table& all) {
  for (const std::string name :
       {"all",  "any",     "atan2",  "cat",     "chol", "complex", "cumprod", "cumsum", "diag",
        "diff", "horzcat", "hypot",  "logical", "lu",   "max",     "mean",    "min",    "mod",
        "prod", "rem",     "repmat", "sort",    "sum",  "sumsq",   "tril",    "triu",   "vertcat"}) {
    all[name] = [function = all.at(name)](const call& given) {
      octave_value_list results = function(given);
      bool has_sparse = false;
      for (int k = 0; k < given.count(); ++k) has_sparse |= is_sparse(given[k]);
      // Later results are indices and the like, but for the second factor.
      const octave_idx_type count = std::min<octave_idx_type>(results.length(), given.name == "lu" ? 2 : 1);
      for (int k = 0; has_sparse && k < count; ++k) results(k) = sparse_result(results(k));
      return results;
    };
  }
}

array factor_as(dtype type, const value& factor) {
  return elements_as(factor.iscomplex() ? type : nd::part_type(type), factor);
}

std::optional<array> product_by_entries(const value& left, const value& right, dtype type) {
  for (const form special : {form::permutation, form::diagonal, form::sparse}) {
    const bool is_on_left = form_of(left) == special;
    if (!is_on_left && form_of(right) != special) continue;
    const value& own = is_on_left ? left : right;
    const value& other = is_on_left ? right : left;
    // A matrix that is stored in full already may have too many entries to take them one by one.
    const bool is_stored = special == form::sparse && is_ocl(own) && !other.issparse();
    if (is_stored && has_only_finite(other) && (!is_sparse(other) || has_only_finite(own))) break;
    return spread_entries(own, other, is_on_left, type);
  }
  return std::nullopt;
}

value kronecker_product(const value& left, const value& right) {
  const dtype type = float_type_of({left, right});
  value full = wrap(nd::kronecker(elements_as(type, left), elements_as(type, right)));
  if (is_sparse(left) || is_sparse(right)) {
    return sparse_result(keeping(nd::kronecker(elements_of(left) != 0, elements_of(right) != 0), full));
  }
  if (is_permutation(left) && is_permutation(right)) return in_form(form::permutation, full);
  if (!is_diagonal(left)) return full;
  const bool is_square = left.rows() == left.columns() && right.rows() == right.columns();
  if (is_square && is_diagonal(right)) return diagonal_part(full);
  return keeping(
      nd::kronecker(identity(left.dims(), dtype::boolean), nd::full(to_shape(right.dims()), true, context_device())),
      full);
}

value inverse_permutation(const value& permutation) {
  if (!is_ocl(permutation)) return permutation.perm_matrix_value().transpose();
  return in_form(form::permutation, wrap(elements_of(permutation).transpose()));
}

}  // namespace ferry::ocl
