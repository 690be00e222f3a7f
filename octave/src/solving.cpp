#include "solving.hpp"

#include <ferry/expression.hpp>
#include <ferry/nd/linalg.hpp>
#include "host.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

double norm_1(const array& matrix) {
  return nd::matrix_norm(matrix, nd::matrix_norm_kind::largest_column_sum).item().as<double>();
}

/// Octave warns from 1 / eps on, by an estimate, so this leaves a margin. NaN is not safe.
bool is_safe_condition(double condition, dtype type) { return condition * epsilon_of(type) < 0.5; }

/// None if the matrix may be nearly singular. Random columns beside b tell that without a second factorisation: the
/// norm of the inverse is hardly ever far above that of their solutions.
std::optional<array> solve_square(const array& a, const array& b) {
  constexpr std::int64_t probes = 4;
  constexpr double bad_luck = 16;
  const std::int64_t order = a.shape()[0];
  const std::int64_t columns = b.shape()[1];
  const array noise = to_array(random::philox(0).normal<float>(order * probes, a.device())).reshape({probes, order});
  const array all = nd::solve(a, nd::concatenate({b.transpose(), nd::cast(noise, b.type())}).transpose());
  array x = all.slice(1, 0, columns);
  const array probed = all.slice(1, columns, probes);
  const double size = norm_1(a);
  if (is_safe_condition(size * norm_1(probed) * bad_luck, a.type())) return x;
  // That bound is loose. One step of Hager's method, which LAPACK uses too, gives a sharp one.
  const array sharper = nd::solve(nd::conj(a.transpose()), nd::sign(probed));
  const auto largest = nd::reduce(nd::fold::max, nd::abs(sharper)).item().as<double>();
  return is_safe_condition(size * largest, a.type()) ? std::optional(x) : std::nullopt;
}

/// The x of a x = b, where it is the device's to find.
std::optional<array> solution(const array& a, const array& b) {
  try {
    if (!holds_everywhere(nd::isfinite(b))) return std::nullopt;
    if (a.shape()[0] == a.shape()[1]) return solve_square(a, b);
    // The SVD refuses a matrix that is not finite. Near Octave's cutoff, rounding decides the rank.
    nd::least_squares_fit fit = nd::least_squares(a, b, 4 * epsilon_of(a.type()));
    if (fit.rank.item().as<std::int64_t>() < std::ranges::min(a.shape())) return std::nullopt;
    return std::move(fit.x);
  } catch (const nd::linalg_error&) {
    return std::nullopt;
  }
}

bool is_system(const octave_value& a, const octave_value& b, int shared_dimension) {
  const auto fits = [](const octave_value& x) { return is_full_matrix(x) && x.ndims() == 2 && !x.isinteger(); };
  return fits(a) && fits(b) && a.dims()(shared_dimension) == b.dims()(shared_dimension);
}

}  // namespace

double epsilon_of(dtype type) {
  return nd::part_type(type) == dtype::float32 ? std::numeric_limits<float>::epsilon()
                                               : std::numeric_limits<double>::epsilon();
}

octave_value divide_left(const octave_value& a, const octave_value& b) {
  const call given{"mldivide", ovl(a, b), 1};
  if (!is_system(a, b, 0)) return through_host(given)(0);
  const dtype type = float_type_of({a, b});
  const std::optional<array> x = solution(matrix_of(a, type), matrix_of(b, type));
  return x ? wrap_matrix(*x) : quietly_through_host(given)(0);
}

octave_value divide_right(const octave_value& b, const octave_value& a) {
  const call given{"mrdivide", ovl(b, a), 1};
  if (!is_system(a, b, 1)) return through_host(given)(0);
  const dtype type = float_type_of({a, b});
  // The elements are stored transposed, which turns x a = b around.
  const std::optional<array> x = solution(elements_as(type, a), elements_as(type, b));
  return x ? wrap(*x) : quietly_through_host(given)(0);
}

octave_value_list inverse(const call& given) {
  if (given.count() != 1 || !is_system(given[0], given[0], 0) || given[0].islogical() ||
      given[0].rows() != given[0].columns())
    return through_host(given);
  const array a = matrix_of(given[0], type_of(given[0]));
  try {
    const array x = nd::inverse(a);
    const double condition = norm_1(a) * norm_1(x);
    if (is_safe_condition(condition, a.type())) {
      const octave_value reciprocal = wrap(upload(nd::part_type(a.type()), 1 / condition));
      return given.name == "rcond" ? ovl(reciprocal) : ovl(in_form(form_of(given[0]), wrap_matrix(x)), reciprocal);
    }
  } catch (const nd::linalg_error&) {
    return quietly_through_host(given);
  }
  return quietly_through_host(given);
}

}  // namespace ferry::ocl
