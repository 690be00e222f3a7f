// Sorts blocks of keys and values with a template kernel, and compares each with std::sort.

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include <ferry/ferry.hpp>

int main() {
  constexpr int items = 128;
  constexpr int block = items * 4;
  constexpr int blocks = 64;
  std::mt19937 engine(1);
  std::vector<float> keys(blocks * block);
  for (float& key : keys) key = static_cast<float>(engine() % 300);
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);

  std::vector<int> wanted = order;
  for (auto first = wanted.begin(); first != wanted.end(); first += block) {
    std::sort(first, first + block, [&](int a, int b) { return std::tie(keys[a], a) < std::tie(keys[b], b); });
  }

  const auto sort = ferry::program::from_file(KERNELS "/merge_sort.clcpp").kernel("mergesort<128, 4, float, int>");
  sort(ferry::grid{{blocks * items}, {items}}, keys, order);

  std::printf("%d blocks of %d %s std::sort\n", blocks, block, order == wanted ? "match" : "DIFFER from");
  return order == wanted ? 0 : 1;
}
