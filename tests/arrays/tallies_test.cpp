// Scattered folds, histograms, sets and random integers.
#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <numeric>

#include "arrays/serial.hpp"

namespace {

namespace nd = ferry::nd;
using nd::fold;
using serial::array_of;
using serial::doubles;
using serial::longs;
using support::random_values;
using support::throws;
using testing::ElementsAre;
using Sets = serial::on_host;
using Bins = serial::on_host;

/// A sum, an extreme and a product each take another way on a device. Powers of two leave the order no say.
TEST(ScatterReduce, FoldsRepeatedIndices) {
  const std::vector<long> indices = random_values<long>(600, -20, 19);
  std::vector<double> values;
  for (const int each : random_values<int>(indices.size(), -3, 3, 2))
    values.push_back(std::ldexp(each % 2 == 0 ? 1 : -1, each));
  const auto check = [&](fold how, const auto& combine) {
    std::vector<double> wanted(20, 2);
    nd::array found = array_of(wanted);
    nd::scatter_reduce(how, found, {array_of(indices)}, array_of(values));
    for (std::size_t k = 0; k < indices.size(); ++k) {
      double& element = wanted[(indices[k] + 20) % 20];
      element = combine(element, values[k]);
    }
    EXPECT_EQ(doubles(found), wanted);
  };
  check(fold::sum, std::plus());
  check(fold::min, [](double a, double b) { return std::min(a, b); });
  check(fold::product, std::multiplies());
}

TEST(ScatterReduce, ReadsItsValuesFirstAndRefusesBeforeItWrites) {
  nd::array x = array_of<double>({1, 2, 4});
  const nd::array before = x;
  nd::scatter_reduce(fold::sum, x, {array_of<long>({1, 2, 0})}, x);
  EXPECT_THAT([&] { nd::scatter_reduce(fold::sum, x, {array_of<long>({0, 1})}, x); },
              throws<ferry::argument_error>("(3)"));
  EXPECT_THAT([&] { nd::scatter_reduce(fold::any, x, {0}, 1); }, throws<ferry::argument_error>("bool"));
  EXPECT_THAT(doubles(x), ElementsAre(5, 3, 6));
  EXPECT_THAT(doubles(before), ElementsAre(1, 2, 4));
}

TEST(BinCount, LeavesOutWhatIsInNoBin) {
  const std::vector<long> numbers = random_values<long>(3001, -2, 9);
  std::vector<long> wanted(8);
  for (const long each : numbers) {
    if (each >= 0 && each < 8) ++wanted[each];
  }
  EXPECT_EQ(longs(nd::bin_count(array_of(numbers), 8)), wanted);
}

TEST_F(Bins, EqualOnesAgreeWithTheirEdges) {
  const std::vector<double> edges = doubles(nd::equal_bin_edges(-0.7, 2.3, 30));
  std::vector<double> values{NAN, INFINITY, -INFINITY};
  for (const double edge : edges)
    values.insert(values.end(), {std::nextafter(edge, -9), edge, std::nextafter(edge, 9)});
  const std::vector<double> weights = random_values<double>(values.size(), 0, 1);
  std::vector<double> wanted(30);
  for (std::size_t k = 0; k < values.size(); ++k) {
    for (int bin = 0; bin < 30; ++bin) {
      const bool is_below = values[k] < edges[bin + 1] || (bin == 29 && values[k] == edges[30]);
      if (values[k] >= edges[bin] && is_below) wanted[bin] += weights[k];
    }
  }
  EXPECT_THAT(doubles(nd::histogram(array_of(values), -0.7, 2.3, 30, array_of(weights))), serial::are_near(wanted));
  EXPECT_THAT(doubles(nd::histogram(array_of(values), array_of(edges), array_of(weights))), serial::are_near(wanted));
  EXPECT_THAT(longs(nd::histogram(array_of<double>({}), 0, 1, 2)), ElementsAre(0, 0));
  EXPECT_THAT([&] { nd::histogram(array_of(values), 1, 1, 2); }, throws<ferry::argument_error>("finite range"));
}

TEST_F(Sets, UniqueHasPlacesInverseAndCounts) {
  const std::vector<long> values = random_values<long>(200, -30, 30);
  std::map<long, std::vector<long>> seen;
  for (long k = 0; k < std::ssize(values); ++k) seen[values[k]].push_back(k);
  const nd::unique_elements found = nd::unique_all(array_of(values));
  const std::vector<long> distinct = longs(found.values);
  const std::vector<long> firsts = longs(found.places);
  const std::vector<long> lasts = longs(nd::unique_all(array_of(values), {.takes_last = true}).places);
  const std::vector<long> counts = longs(found.counts);
  const std::vector<long> inverse = longs(found.inverse);
  ASSERT_EQ(distinct.size(), seen.size());
  for (long k = 0; const auto& [value, places] : seen) {
    EXPECT_EQ(std::tuple(distinct[k], firsts[k], lasts[k], counts[k]),
              std::tuple(value, places.front(), places.back(), std::ssize(places)));
    for (const long place : places) EXPECT_EQ(inverse[place], k);
    ++k;
  }
  EXPECT_EQ(nd::unique(array_of<long>({})).shape(), nd::shape{0});
}

TEST_F(Sets, Combine) {
  const nd::array a = array_of<long>({5, 1, 5, 3, 9});
  const nd::array b = array_of<long>({4, 9, 1, 9});
  const auto parts = [](const nd::combined_sets& found) {
    return std::vector{longs(found.values), longs(found.places_in_a), longs(found.places_in_b)};
  };
  using lists = std::vector<std::vector<long>>;
  EXPECT_EQ(parts(nd::set_union(a, b)), (lists{{1, 3, 4, 5, 9}, {1, 3, 0, 4}, {0}}));
  EXPECT_EQ(parts(nd::set_intersection(a, b)), (lists{{1, 9}, {1, 4}, {2, 1}}));
  EXPECT_EQ(parts(nd::set_difference(a, b)), (lists{{3, 5}, {3, 0}, {}}));
  EXPECT_EQ(parts(nd::set_symmetric_difference(a, b)), (lists{{3, 4, 5}, {3, 0}, {0}}));
  EXPECT_THAT(longs(nd::member_places(a, b, {.takes_last = true})), ElementsAre(-1, 2, -1, -1, 3));
}

TEST_F(Sets, HaveRulesForNansAndComplexNumbers) {
  const nd::array reals = array_of<double>({NAN, 2, NAN, -0.0, 0.0});
  EXPECT_THAT(doubles(nd::unique(reals)), serial::are_near({0, 2, NAN, NAN}));
  EXPECT_THAT(doubles(nd::unique(reals, {.nans_are_equal = true})), serial::are_near({0, 2, NAN}));
  using z = std::complex<double>;
  const nd::array numbers = array_of<z>({{-3, 0}, {0, 1}, {-3, -0.0}, {1, 0}});
  EXPECT_THAT(nd::unique(numbers).to_host<z>(), ElementsAre(z(-3, 0), z(0, 1), z(1, 0)));
  EXPECT_THAT(nd::unique(numbers, {.orders_by_magnitude = true}).to_host<z>(), ElementsAre(z(1, 0), z(0, 1), z(-3, 0)));
}

TEST(RandomIntegers, AreUnbiasedAndAlikeOnEveryDevice) {
  // Without a second try for some, the first third of this range would come up half of the time.
  constexpr long third = 1L << 62;
  const auto draw = [](const ferry::device& home) {
    ferry::random::philox stream(7);
    return longs(nd::random_integers(stream, {1500}, -2 * (third - 1) - 2, third - 1, home));
  };
  const std::vector<long> drawn = draw({});
  EXPECT_EQ(drawn, draw(ferry::device("host")));
  EXPECT_NEAR(std::ranges::count_if(drawn, [](long each) { return each < -third; }), 500, 70);
  EXPECT_LT(std::ranges::max(drawn), third);

  ferry::random::philox stream(7);
  const std::vector<long> dice = longs(nd::random_integers(stream, {100}, 1L, 6));
  EXPECT_EQ(std::pair(std::ranges::min(dice), std::ranges::max(dice)), std::pair(1L, 6L));
  EXPECT_NE(dice, longs(nd::random_integers(stream, {100}, 1L, 6)));
  EXPECT_THAT([&] { nd::random_integers(stream, {1}, 2, 1); }, throws<ferry::argument_error>("lowest first"));
  EXPECT_THAT([&] { nd::random_integers(stream, {1}, std::int8_t{0}, 128); }, throws<ferry::argument_error>("int8"));
}

}  // namespace
