#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include "arrays/serial.hpp"

namespace {

namespace nd = ferry::nd;
using nd::fold;
using serial::array_of;
using serial::table;
using support::throws;
using testing::ElementsAre;

/// Calls `check(host, axis)`. The shapes reach each way of dividing the work.
void for_each_axis(const std::vector<nd::shape>& shapes, const auto& check) {
  for (const nd::shape& sizes : shapes) {
    table<int> host(sizes, -50, 50);
    for (int axis = 0; axis < std::ssize(sizes); ++axis) {
      SCOPED_TRACE(nd::to_string(sizes) + " along " + std::to_string(axis));
      check(host, axis);
    }
  }
}

void check_reductions(table<int>& host, int axis) {
  nd::shape kept = host.sizes;
  kept[axis] = 1;
  const auto each_line = [&](const auto& answer) {
    return serial::tabulate(kept, [&](const auto& i) { return answer(host.line(i, axis)); });
  };
  const nd::array sums = nd::reduce(fold::sum, host.on_device() * 2, {axis}, true);
  EXPECT_EQ(sums.shape(), kept);
  EXPECT_EQ(sums.to_host<int>(), each_line([](auto line) { return 2 * std::reduce(line.begin(), line.end()); }));
  const auto [values, places] = nd::arg_reduce(fold::max, host.on_device(), {axis});
  EXPECT_EQ(values.to_host<int>(), each_line([](auto line) { return std::ranges::max(line); }));
  EXPECT_EQ(places.to_host<long>(), each_line([](auto line) { return std::ranges::max_element(line) - line.begin(); }));
}

/// Lays what `answer` makes of each line along the axis.
template <class T>
std::vector<T> by_lines(table<int>& host, int axis, const auto& answer) {
  table<T> result(host.sizes, 0, 0);
  nd::shape starts = host.sizes;
  starts[axis] = 1;
  serial::for_each_index(starts, [&](nd::shape index) {
    for (const auto value : answer(host.line(index, axis))) {
      result[index] = value;
      ++index[axis];
    }
  });
  return result.values;
}

void check_scans(table<int>& host, int axis) {
  EXPECT_EQ(nd::scan(fold::sum, host.on_device(), axis).to_host<int>(), by_lines<int>(host, axis, [](auto line) {
              std::partial_sum(line.begin(), line.end(), line.begin());
              return line;
            }));
  EXPECT_EQ(nd::arg_scan(fold::min, host.on_device(), axis).places.to_host<long>(),
            by_lines<long>(host, axis, [](auto line) {
              std::vector<long> places(line.size());
              for (std::size_t k = 1; k < line.size(); ++k)
                places[k] = line[k] < line[places[k - 1]] ? k : places[k - 1];
              return places;
            }));
}

TEST(Axes, Reductions) { for_each_axis({{1}, {700}, {3, 1100}, {5, 7, 4}}, check_reductions); }
TEST(Axes, LargeReductions) { for_each_axis({{300001}, {70000, 3}, {2, 300, 517}}, check_reductions); }
TEST(Axes, Scans) { for_each_axis({{1}, {700}, {3, 300}}, check_scans); }
TEST(Axes, LargeScans) { for_each_axis({{300001}, {20, 4100}}, check_scans); }

TEST(Axes, SeveralAtOnce) {
  table<int> host({4, 5, 6}, -999, 999);
  const auto plane = [&](std::int64_t j) {
    return serial::tabulate({4, 6}, [&](auto i) { return host[{i[0], j, i[1]}]; });
  };
  EXPECT_EQ(nd::arg_reduce(fold::min, host.on_device(), {-1, 0}).places.to_host<long>(),
            serial::tabulate({5}, [&](auto i) {
              const auto all = plane(i[0]);
              return std::ranges::min_element(all) - all.begin();
            }));
  EXPECT_EQ(nd::reduce(fold::sum, host.on_device().transpose()).item().as<int>(),
            std::reduce(host.values.begin(), host.values.end()));
}

TEST(Axes, NansWinOrAreSkipped) {
  const nd::array x = nd::array::from_host<float>({NAN, 6, 2.5, NAN, 2.5, NAN, NAN, NAN, NAN, NAN}, {2, 5});
  const auto [values, places] = nd::arg_reduce(fold::fmin, x, {1});
  EXPECT_THAT(values.to_host<float>(), ElementsAre(2.5, testing::IsNan()));
  EXPECT_THAT(places.to_host<long>(), ElementsAre(2, 0));
  EXPECT_TRUE(std::isnan(nd::reduce(fold::max, x).item().as<float>()));
}

TEST(Axes, EmptyOnes) {
  const nd::array none = nd::full({0, 2}, 5);
  EXPECT_THAT(nd::reduce(fold::product, none, {0}).to_host<int>(), ElementsAre(1, 1));
  EXPECT_EQ(nd::reduce(fold::max, none, {1}).size(), 0);
  EXPECT_EQ(nd::scan(fold::sum, none, 0).shape(), none.shape());
  EXPECT_EQ(nd::sort(none).shape(), none.shape());
  EXPECT_THAT(nd::matmul(none.transpose(), none).to_host<int>(), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT([&] { nd::reduce(fold::max, none, {0}); }, throws<ferry::argument_error>("no elements"));
}

TEST(Axes, LargeFloatSumsStayAccurate) {
  EXPECT_THAT(nd::reduce(fold::sum, nd::full({1 << 22, 2}, 0.1f), {0}).to_host<float>(),
              testing::Each(testing::FloatNear(419430.4f, 4)));
}

TEST(Axes, LargeSortsAreStable) {
  for_each_axis({{300}, {7, 300}}, [](table<int>& host, int axis) {
    const auto [values, places] = nd::arg_sort(host.on_device(), axis, true);
    EXPECT_EQ(places.to_host<long>(), by_lines<long>(host, axis, [](auto line) {
                std::vector<long> order(line.size());
                std::iota(order.begin(), order.end(), 0);
                std::ranges::sort(order, {}, [&](long k) { return std::pair(-line[k], k); });
                return order;
              }));
    EXPECT_EQ(values.to_host<int>(), nd::take_along(host.on_device(), places, axis).to_host<int>());
    EXPECT_EQ(nd::sort(host.on_device(), axis).flip(axis).to_host<int>(), values.to_host<int>());
  });
}

TEST(Axes, SearchesSortedValues) {
  const nd::array sorted = array_of<float>({1, 2, 2, 5, NAN});
  const nd::array values = array_of<float>({0, 2, 9, NAN});
  EXPECT_THAT(nd::search_sorted(sorted, values).to_host<long>(), ElementsAre(0, 1, 4, 4));
  EXPECT_THAT(nd::search_sorted(sorted, values, true).to_host<long>(), ElementsAre(0, 3, 4, 5));
}

/// Small whole numbers, so that every order of summing gives the same.
void check_product(ferry::dtype type, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  table<int> a({2, rows, depth}, -4, 4, 1);
  table<int> b({columns, depth}, -4, 4, 2);
  const nd::array product = nd::matmul(nd::cast(a.on_device(), type), nd::cast(b.on_device(), type).transpose());
  EXPECT_EQ(product.to_host<int>(), serial::tabulate({2, rows, columns}, [&](auto i) {
              int sum = 0;
              for (std::int64_t k = 0; k < depth; ++k)
                sum += a.values[(i[0] * rows + i[1]) * depth + k] * b.values[i[2] * depth + k];
              return sum;
            }));
}

TEST(Axes, MatrixProducts) {
  check_product(ferry::dtype::int32, 3, 5, 4);
  const nd::array z = array_of<std::complex<float>>({{1, 2}, {3, -1}});
  EXPECT_EQ(nd::matmul(z, z).item().as<std::complex<float>>(), std::complex<float>(5, -2));
  EXPECT_THAT([&] { nd::matmul(z, nd::iota({3, 2})); },
              throws<ferry::argument_error>("(2) and (3, 2) do not multiply"));
}

TEST(Axes, LargeMatrixProductsThroughBlas) {
  check_product(ferry::dtype::float32, 70, 65, 90);
  if (!support::on_host() && !ferry::device().name().starts_with("NVIDIA"))
    return;  // CLBlast is slow to build on a CPU
  for (const auto type : {ferry::dtype::float64, ferry::dtype::complex64, ferry::dtype::complex128})
    check_product(type, 70, 65, 90);
}

}  // namespace
