#include <cmath>
#include <complex>

#include "arrays/serial.hpp"

namespace {

namespace nd = ferry::nd;
using serial::are_near;
using serial::array_of;
using serial::doubles;
using serial::table;
using support::throws;
using testing::ElementsAre;
using Signals = serial::on_host;

/// The shapes have results near the ends and far from them, and more taps than elements.
TEST(Convolve, GivesEachPart) {
  using enum nd::convolution_part;
  for (const nd::shape& sizes : {nd::shape{6, 37}, nd::shape{3, 29}}) {
    table<double> x(sizes, -1, 1);
    table<double> taps({4, 4}, -1, 1, 2);
    for (const auto& [part, first, extra] :
         {std::tuple(full, 0, 3), {same, 1, 0}, {same_rounded_up, 2, 0}, {valid, 3, -3}}) {
      const nd::shape wanted{sizes[0] + extra, sizes[1] + extra};
      const nd::array found = nd::convolve(x.on_device(), taps.on_device(), part);
      EXPECT_EQ(found.shape(), wanted);
      EXPECT_THAT(doubles(found), are_near(serial::tabulate(wanted, [&](const nd::shape& i) {
                    double sum = 0;
                    serial::for_each_index(taps.sizes, [&](const nd::shape& k) {
                      const nd::shape at{i[0] + first - k[0], i[1] + first - k[1]};
                      if (at[0] >= 0 && at[0] < sizes[0] && at[1] >= 0 && at[1] < sizes[1]) sum += x[at] * taps[k];
                    });
                    return sum;
                  })));
    }
  }
}

TEST_F(Signals, CorrelateConjugatesTheTaps) {
  using z = std::complex<double>;
  const nd::array x = array_of<z>({{3, 0}, {9, 9}, {0, 2}, {9, 9}, {1, 1}}).slice(0, 4, 3, -2);
  EXPECT_THAT(nd::correlate(x, array_of<z>({{0, 1}, {2, 0}})).to_host<z>(),
              ElementsAre(z(2, 2), z(1, 3), z(8, 0), z(0, -3)));
  EXPECT_THAT([&] { nd::convolve(x, x.reshape({1, 3})); }, throws<ferry::argument_error>("as many axes"));
}

/// Filters the rows in two calls, the second of which starts from the state of the first.
void check_filter(const std::vector<double>& b, const std::vector<double>& a) {
  table<double> x({3, 20}, -1, 1);
  const nd::filtered first = nd::filter(array_of(b), array_of(a), x.on_device());
  const nd::filtered second = nd::filter(array_of(b), array_of(a), x.on_device(), 1, first.state);
  std::vector<double> wanted[2];
  for (long row = 0; row < 3; ++row) {
    std::vector<double> y;
    for (long n = 0; n < 40; ++n) {
      double sum = 0;
      for (long k = 0; k <= n && k < std::ssize(b); ++k) sum += b[k] * x[{row, (n - k) % 20}];
      for (long k = 1; k <= n && k < std::ssize(a); ++k) sum -= a[k] * y[n - k];
      wanted[n / 20].push_back(y.emplace_back(sum / a[0]));
    }
  }
  EXPECT_THAT(doubles(first.values), are_near(wanted[0]));
  EXPECT_THAT(doubles(second.values), are_near(wanted[1]));
}

TEST(Filter, FollowsItsRecurrence) {
  check_filter({1, 2, -1}, {2, 0.5, 0.25});
  check_filter(support::random_values<double>(15, -1, 1), support::random_values<double>(15, 0.9, 1));
}

TEST_F(Signals, FilterTakesCoefficientsOfAnyLengths) {
  check_filter({1, 2, -1}, {2});
  check_filter({1, 2}, {2, 0.5, 0.25});
  const nd::array x = array_of<double>({0, 1});
  EXPECT_THAT([&] { nd::filter(x, x, x); }, throws<ferry::argument_error>("is zero"));
  EXPECT_THAT([&] { nd::filter(x, array_of<double>({1}), x, 0, x); }, throws<ferry::argument_error>("the shape (1)"));
}

TEST_F(Signals, InterpolateInsideAndOutside) {
  const nd::array x = array_of<double>({-1, 0, 0.5, 1, 2, 3, 5, NAN});
  const nd::array points = array_of<double>({0, 1, 3});
  const nd::array values = array_of<double>({2, 4, 3});
  EXPECT_THAT(doubles(nd::interpolate(x, points, values)), are_near({2, 2, 3, 4, 3.5, 3, 3, NAN}));
  EXPECT_THAT(doubles(nd::interpolate(x, points, values, {-7, 7})), are_near({-7, 2, 3, 4, 3.5, 3, 7, NAN}));
  EXPECT_THAT(doubles(nd::interpolate(x, points, values, {.extrapolates = true})),
              are_near({0, 2, 3, 4, 3.5, 3, 2, NAN}));
  EXPECT_THAT([&] { nd::interpolate(x, points, x); }, throws<ferry::argument_error>("3 points"));
}

TEST_F(Signals, EvaluatePolynomial) {
  const nd::array x = array_of<double>({0, 2, -1});
  EXPECT_THAT(doubles(nd::evaluate_polynomial(array_of<double>({3, 0, -1}), x)), ElementsAre(-1, 11, 2));
  EXPECT_THAT(doubles(nd::evaluate_polynomial(array_of<double>({}), x)), ElementsAre(0, 0, 0));
}

TEST_F(Signals, PadInEachWay) {
  using enum nd::padding;
  const auto padded = [](nd::padding how) { return doubles(nd::pad(array_of<double>({1, 2, 3}), {2}, {5}, how, 7)); };
  EXPECT_THAT(padded(constant), ElementsAre(7, 7, 1, 2, 3, 7, 7, 7, 7, 7));
  EXPECT_THAT(padded(edge), ElementsAre(1, 1, 1, 2, 3, 3, 3, 3, 3, 3));
  EXPECT_THAT(padded(reflect), ElementsAre(3, 2, 1, 2, 3, 2, 1, 2, 3, 2));
  EXPECT_THAT(padded(symmetric), ElementsAre(2, 1, 1, 2, 3, 3, 2, 1, 1, 2));
  EXPECT_THAT(padded(wrap), ElementsAre(2, 3, 1, 2, 3, 1, 2, 3, 1, 2));
  EXPECT_THAT([] { nd::pad(array_of<double>({}), {1}, {0}, edge); }, throws<ferry::argument_error>("no elements"));
}

}  // namespace
