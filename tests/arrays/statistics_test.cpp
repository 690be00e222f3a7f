#include <algorithm>
#include <cmath>
#include <complex>

#include "arrays/serial.hpp"

namespace {

namespace nd = ferry::nd;
using serial::are_near;
using serial::array_of;
using serial::doubles;
using support::throws;
using testing::ElementsAre;
using Statistics = serial::on_host;
using Norms = serial::on_host;

nd::array rows_with_nans() {
  return nd::array::from_host<double>({4, 1, 7, NAN, 2, 6, NAN, NAN, NAN, 3, NAN, NAN}, {4, 3});
}

TEST_F(Statistics, SkipOrPropagateNans) {
  const nd::array x = rows_with_nans();
  EXPECT_THAT(doubles(nd::mean(x, {1})), are_near({4, NAN, NAN, NAN}));
  EXPECT_THAT(doubles(nd::mean(x, {1}, false, nd::nans::skip)), are_near({4, 4, NAN, 3}));
  EXPECT_THAT(doubles(nd::variance(x, {1}, 1, false, nd::nans::skip)), are_near({9, 8, NAN, NAN}));
  EXPECT_THAT(doubles(nd::nan_reduce(nd::fold::product, x, {1})), are_near({28, 12, 1, 3}));
  EXPECT_THAT(doubles(nd::median(x, {1})), are_near({4, NAN, NAN, NAN}));
  EXPECT_THAT(doubles(nd::median(x, {1}, false, nd::nans::skip)), are_near({4, 4, NAN, 3}));
  EXPECT_THAT(doubles(nd::median(x, {0}, false, nd::nans::skip)), are_near({3.5, 1.5, 6.5}));
}

TEST_F(Statistics, VarianceDoesNotCancel) {
  EXPECT_THAT(doubles(nd::variance(array_of<double>({1e9 + 1, 1e9 + 2, 1e9 + 6}), {0}, 1)), ElementsAre(7));
  EXPECT_THAT(doubles(nd::variance(array_of<std::complex<double>>({{1, 2}, {3, 6}}), {0})), ElementsAre(5));
}

TEST_F(Statistics, CovarianceCountsAFrequencyAsRepeats) {
  const nd::array repeated = nd::array::from_host<double>({1, 1, 4, 5, 5, 2}, {2, 3});
  EXPECT_THAT(doubles(nd::covariance(repeated)), are_near({3, -3, -3, 3}));
  EXPECT_THAT(doubles(nd::covariance(repeated.slice(1, 1, 2), 1, array_of<double>({2, 1}))), are_near({3, -3, -3, 3}));
  EXPECT_THAT(doubles(nd::correlation_coefficients(repeated)), are_near({1, -1, -1, 1}));
}

TEST_F(Statistics, QuantilesFollowEachMethod) {
  // Of 1 to 6, each quantile is its own position, which Hyndman and Fan give as a formula.
  const std::vector<std::vector<double>> wanted{
      {2, 3},           {2, 3.5},      {2, 3}, {1.5, 3}, {2, 3.5},   {1.75, 3.5}, {2.25, 3.5},
      {23.0 / 12, 3.5}, {1.9375, 3.5}, {2, 3}, {3, 4},   {2.5, 3.5}, {2, 3}};
  const nd::array x = array_of<double>({6, 1, 5, 2, 4, 3});
  for (std::size_t method = 0; method < wanted.size(); ++method) {
    EXPECT_THAT(doubles(nd::quantile(x, {0, 0.25, 0.5, 1}, {0}, static_cast<nd::quantile_method>(method))),
                are_near({1, wanted[method][0], wanted[method][1], 6}))
        << method;
  }
  EXPECT_THAT([&] { nd::quantile(x, {1.5}, {0}); }, throws<ferry::argument_error>("no probability"));
}

TEST_F(Statistics, MediansOfExtremes) {
  const auto median = [](const std::vector<double>& x) { return doubles(nd::median(array_of(x), {0})); };
  EXPECT_THAT(median({0x1p1023, 0x1.8p1023}), ElementsAre(0x1.4p1023));
  EXPECT_THAT(median({1, INFINITY}), ElementsAre(INFINITY));
  EXPECT_THAT(median({}), are_near({NAN}));
}

TEST_F(Norms, OfVectorsNeitherOverflowNorUnderflow) {
  for (const double scale : {1.0, 0x1p900, 0x1p-900}) {
    const nd::array x = array_of<double>({3 * scale, -4 * scale});
    for (const auto& [p, wanted] :
         {std::pair(2.0, 5.0), {1, 7}, {3, std::cbrt(91)}, {-2, 2.4}, {INFINITY, 4}, {-INFINITY, 3}})
      EXPECT_NEAR(doubles(nd::vector_norm(x, p, {0}))[0] / scale, wanted, 1e-12) << p << " at " << scale;
  }
  EXPECT_THAT(doubles(nd::vector_norm(array_of<double>({0, 0}), 2, {0})), ElementsAre(0));
  EXPECT_THAT(doubles(nd::vector_norm(array_of<double>({}), INFINITY, {0})), ElementsAre(0));
}

TEST_F(Norms, OfMatrices) {
  using enum nd::matrix_norm_kind;
  // Its singular values are 3 and 1 times the root of 5.
  const nd::array x = nd::array::from_host<double>({3, 0, -4, -5}, {2, 2});
  const double root = std::sqrt(5);
  for (const auto& [kind, wanted] : {std::pair(frobenius, std::sqrt(50)),
                                     {nuclear, 4 * root},
                                     {largest_column_sum, 7},
                                     {smallest_column_sum, 5},
                                     {largest_row_sum, 9},
                                     {smallest_row_sum, 3},
                                     {largest_singular_value, 3 * root},
                                     {smallest_singular_value, root}})
    EXPECT_THAT(doubles(nd::matrix_norm(x, kind)), are_near({wanted})) << static_cast<int>(kind);
}

}  // namespace
