// Linear algebra and Fourier transforms. Several results come as a list.
#include <ferry/nd.hpp>

#include "bindings.hpp"

namespace ferry::python {
namespace {

using nd::array;

template <class... Array>
std::vector<array> listed(Array&... results) {
  std::vector<array> all;
  all.reserve(sizeof...(results));
  (all.push_back(std::move(results)), ...);
  return all;
}

nd::triangle triangle_for(bool is_upper) { return is_upper ? nd::triangle::upper : nd::triangle::lower; }

}  // namespace

void bind_linalg(nb::module_& core) {
  const auto define = [&](const char* name, auto function) { core.def(name, function, without_gil()); };
  define("solve", [](const array& a, const array& b) { return nd::solve(a, b); });
  define("inverse", [](const array& a) { return nd::inverse(a); });
  define("determinant", [](const array& a) { return nd::determinant(a); });
  define("signed_log_determinant", [](const array& a) {
    auto [sign, log_abs] = nd::signed_log_determinant(a);
    return listed(sign, log_abs);
  });
  define("least_squares", [](const array& a, const array& b, double cutoff) {
    auto [x, rank, values] = nd::least_squares(a, b, cutoff);
    return listed(x, rank, values);
  });
  define("pseudo_inverse", [](const array& a, const array& cutoff) { return nd::pseudo_inverse(a, cutoff); });
  define("matrix_power", [](const array& a, std::int64_t exponent) { return nd::matrix_power(a, exponent); });
  define("lu", [](const array& a) {
    auto [lower, upper, rows] = nd::lu(a);
    return listed(lower, upper, rows);
  });
  define("cholesky", [](const array& a) { return nd::cholesky(a); });
  define("qr", [](const array& a, bool is_complete) {
    auto [q, r] = nd::qr(a, is_complete);
    return listed(q, r);
  });
  define("svd", [](const array& a, bool is_complete) {
    auto [u, values, vh] = nd::svd(a, is_complete);
    return listed(u, values, vh);
  });
  define("singular_values", [](const array& a) { return nd::singular_values(a); });
  define("hermitian_eigen", [](const array& a, bool is_upper) {
    auto [values, vectors] = nd::hermitian_eigen(a, triangle_for(is_upper));
    return listed(values, vectors);
  });
  define("hermitian_eigenvalues",
         [](const array& a, bool is_upper) { return nd::hermitian_eigenvalues(a, triangle_for(is_upper)); });
  define("eigen", [](const array& a) {
    auto [values, vectors] = nd::eigen(a);
    return listed(values, vectors);
  });
  define("eigenvalues", [](const array& a) { return nd::eigenvalues(a); });

  using axes = const std::vector<int>&;
  define("fft", [](const array& x, axes along, bool is_backward, const nd::shape& lengths) {
    return nd::fft(x, along, is_backward ? nd::direction::backward : nd::direction::forward, lengths);
  });
  define("real_fft",
         [](const array& x, axes along, const nd::shape& lengths) { return nd::real_fft(x, along, lengths); });
  define("inverse_real_fft",
         [](const array& x, axes along, const nd::shape& lengths) { return nd::inverse_real_fft(x, along, lengths); });
}

}  // namespace ferry::python
