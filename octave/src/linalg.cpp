// Factorisations, determinants and norms.
#include <ferry/nd/linalg.hpp>

#include <algorithm>

#include "forms.hpp"
#include "host.hpp"
#include "indexing.hpp"
#include "solving.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

bool is_square(const array& a) { return a.shape()[0] == a.shape()[1]; }
array adjoint(const array& a) { return nd::conj(a.transpose()); }

octave_value_list determinant(const call& given, const array& a) {
  if (given.count() > 1 || given.results > 1 || !is_square(a)) return through_host(given);
  return wrap(nd::determinant(a));
}

octave_value_list lu(const call& given, const array& a) {
  const bool as_vector = given.word(1) == "vector";
  if (given.count() > (as_vector ? 2 : 1) || given.results > 3) return through_host(given);
  const auto [lower, upper, rows] = nd::lu(a);
  if (given.results < 2) {
    const auto whole = [&](const array& part) { return resized(part.transpose(), given[0].dims()); };
    return wrap(whole(nd::lower_triangle(lower, -1)) + whole(upper));
  }
  if (given.results == 2) return ovl(wrap_matrix(nd::gather(lower, {nd::arg_sort(rows).places})), wrap_matrix(upper));
  const octave_value order =
      as_vector
          ? wrap_places(rows)
          : in_form(form::permutation, wrap(nd::cast(nd::iota({rows.size(), 1}, a.device()) == rows, usual_real())));
  return ovl(wrap_matrix(lower), wrap_matrix(upper), order);
}

octave_value_list cholesky(const call& given, const array& a) {
  const bool is_lower = given.word(1) == "lower";
  if (given.count() > (is_lower || given.word(1) == "upper" ? 2 : 1) || given.results > 2 || !is_square(a))
    return through_host(given);
  // The upper factor is the transposed lower factor of the transpose.
  const auto turned = [&](const array& x) { return is_lower ? x.alias() : x.transpose(); };
  const auto [lower, failed_order] = nd::try_cholesky(turned(a));
  const auto order = failed_order.item().as<std::int64_t>();
  if (order == 0) return ovl(wrap_matrix(turned(lower)), 0.0);
  if (given.results < 2) ::error("chol: input matrix must be positive definite");
  const array leading = turned(a).slice(0, 0, order - 1).slice(1, 0, order - 1);
  return ovl(wrap_matrix(order == 1 ? leading : turned(nd::cholesky(leading))), static_cast<double>(order));
}

octave_value_list qr(const call& given, const array& a) {
  const bool is_economic = given.whole_number(1) == 0 || given.word(1) == "econ";
  if (given.count() > (is_economic ? 2 : 1) || given.results != 2) return through_host(given);
  const auto [q, r] = nd::qr(a, !is_economic);
  return ovl(wrap_matrix(q), wrap_matrix(r));
}

octave_value_list svd(const call& given, const array& a) {
  if (given.count() > 2 || given.results > 3) return through_host(given);
  if (given.results < 2) return wrap(nd::singular_values(a));
  // `svd (A, 0)` saves only on a tall matrix.
  const bool is_complete = given.count() == 1 || (given.whole_number(1) == 0 && a.shape()[0] <= a.shape()[1]);
  const auto [u, values, vh] = nd::svd(a, is_complete);
  return ovl(wrap_matrix(u),
             in_form(form::diagonal, wrap_matrix(nd::diagonal_matrix(values, 0, u.shape()[1], vh.shape()[0]))),
             wrap_matrix(adjoint(vh)));
}

octave_value_list eig(const call& given, const array& a) {
  const std::string form = given.count() > 1 ? given.word(1) : given.results < 2 ? "vector" : "matrix";
  if (given.count() > 2 || (form != "vector" && form != "matrix") || given.results > 2 || !is_square(a))
    return through_host(given);
  const bool is_hermitian = holds_everywhere(a == adjoint(a));
  const auto shaped = [&](const array& values) {
    return form == "vector" ? wrap(narrowed(values))
                            : in_form(form::diagonal, wrap(nd::diagonal_matrix(narrowed(values))));
  };
  if (given.results < 2) return shaped(is_hermitian ? nd::hermitian_eigenvalues(a) : nd::eigenvalues(a));
  const auto [values, vectors] = is_hermitian ? nd::hermitian_eigen(a, nd::triangle::upper) : nd::eigen(a);
  return ovl(wrap_matrix(narrowed(vectors)), shaped(values));
}

octave_value_list pseudo_inverse(const call& given, const array& a) {
  if (given.count() > 2) return through_host(given);
  const double tolerance = given.count() > 1 ? given[1].xdouble_value("pinv: TOL must be a number") : 0;
  if (tolerance < 0) return through_host(given);
  if (form_of(given[0]) == form::permutation) return inverse_permutation(given[0]);
  const auto cut_at = [&](double share) {
    return in_form(is_diagonal(given[0]) ? form::diagonal : form::full, wrap_matrix(nd::pseudo_inverse(a, share)));
  };
  if (tolerance == 0) return cut_at(static_cast<double>(std::ranges::max(a.shape())) * epsilon_of(a.type()));
  const auto largest = nd::matrix_norm(a, nd::matrix_norm_kind::largest_singular_value).item().as<double>();
  return cut_at(std::min(tolerance / largest, 2.0));
}

bool is_float_matrix(const octave_value& x) { return is_full_matrix(x) && x.isfloat() && x.ndims() == 2; }

/// LAPACK promises nothing for infinities and NaNs, so Octave's own answer to them is taken.
auto of_finite_matrix(octave_value_list (*function)(const call&, const array&)) {
  return [function](const call& given) {
    if (given.count() == 0 || !is_float_matrix(given[0])) return through_host(given);
    const array a = matrix_of(given[0], type_of(given[0]));
    return holds_everywhere(nd::isfinite(a)) ? function(given, a) : quietly_through_host(given);
  };
}

std::optional<double> order_of_norm(const call& given, int end) {
  const std::string named = given.word(1);
  const double infinity = std::numeric_limits<double>::infinity();
  if (end == 1 || (end == 2 && named == "fro")) return 2;
  if (end > 2) return std::nullopt;
  if (named == "inf" || named == "Inf") return infinity;
  if (named == "-inf" || named == "-Inf") return -infinity;
  if (!is_full_matrix(given[1]) || given[1].numel() != 1 || given[1].iscomplex()) return std::nullopt;
  return std::isnan(given[1].double_value()) ? std::nullopt : std::optional(given[1].double_value());
}

octave_value_list norm(const call& given) {
  if (given.count() == 0 || !is_float_matrix(given[0])) return through_host(given);
  const std::string option = given.word(given.count() - 1);
  const bool is_of_lines = option == "rows" || option == "columns" || option == "cols";
  const std::optional<double> p = order_of_norm(given, given.count() - (is_of_lines ? 1 : 0));
  if (!p) return through_host(given);
  const array x = elements_of(given[0]);
  if (is_of_lines) return wrap(nd::vector_norm(x, *p, {option == "rows" ? 0 : 1}, true));
  if (is_line(given[0]) || option == "fro") return wrap(nd::vector_norm(x, *p, {0, 1}));
  using kind = nd::matrix_norm_kind;
  if (p == 1) return wrap(nd::matrix_norm(x.transpose(), kind::largest_column_sum));
  if (p == std::numeric_limits<double>::infinity()) return wrap(nd::matrix_norm(x.transpose(), kind::largest_row_sum));
  if (p != 2) return through_host(given);
  return holds_everywhere(nd::isfinite(x)) ? wrap(nd::matrix_norm(x, kind::largest_singular_value))
                                           : quietly_through_host(given);
}

}  // namespace

void add_linear_algebra(function_table& all) {
  all["inv"] = all["inverse"] = all["rcond"] = inverse;
  all["det"] = of_finite_matrix(determinant);
  all["lu"] = of_finite_matrix(lu);
  all["chol"] = of_finite_matrix(cholesky);
  all["qr"] = of_finite_matrix(qr);
  all["svd"] = of_finite_matrix(svd);
  all["eig"] = of_finite_matrix(eig);
  all["pinv"] = of_finite_matrix(pseudo_inverse);
  all["norm"] = norm;
}

}  // namespace ferry::ocl
