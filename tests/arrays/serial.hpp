// Row-major arrays on the host, as the answer to compare with.
#pragma once

#include <cstdint>
#include <vector>

#include <ferry/ferry.hpp>

#include "support/support.hpp"

namespace serial {

using ferry::nd::shape;

/// Calls `visit(index)` in row-major order.
void for_each_index(const shape& sizes, const auto& visit) {
  for (std::int64_t flat = 0; flat < ferry::nd::count_of(sizes); ++flat) {
    shape index(sizes.size());
    std::int64_t rest = flat;
    for (std::size_t axis = sizes.size(); axis-- > 0; rest /= sizes[axis]) index[axis] = rest % sizes[axis];
    visit(index);
  }
}

template <class Function>
auto tabulate(const shape& sizes, const Function& element) {
  std::vector<decltype(element(sizes))> values;
  for_each_index(sizes, [&](const shape& index) { values.push_back(element(index)); });
  return values;
}

template <class T>
struct table {
  table(const shape& all, T low, T high, unsigned seed = 1)
      : sizes(all), values(support::random_values<T>(ferry::nd::count_of(all), low, high, seed)) {}

  T& operator[](const shape& index) {
    std::int64_t flat = 0;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) flat = flat * sizes[axis] + index[axis];
    return values[flat];
  }

  /// The elements through `index` along an axis.
  std::vector<T> line(shape index, int axis) {
    std::vector<T> found;
    for (index[axis] = 0; index[axis] < sizes[axis]; ++index[axis]) found.push_back((*this)[index]);
    return found;
  }

  ferry::nd::array on_device() const { return ferry::nd::array::from_host(values, sizes); }

  shape sizes;
  std::vector<T> values;
};

template <class T>
ferry::nd::array array_of(const std::vector<T>& values) {
  return ferry::nd::array::from_host(values, {std::ssize(values)});
}

/// For functions that only put together what other tests run on every back end. The host builds each kernel once.
class on_host : public testing::Test {
  ferry::device_scope scope_{ferry::device("host")};
};

inline std::vector<double> doubles(const ferry::nd::array& x) { return x.to_host<double>(); }
inline std::vector<std::int64_t> longs(const ferry::nd::array& x) { return x.to_host<std::int64_t>(); }

inline auto are_near(const std::vector<double>& wanted) {
  return testing::Pointwise(testing::NanSensitiveDoubleNear(1e-12), wanted);
}

}  // namespace serial
