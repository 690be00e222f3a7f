// Has each skeleton built, with the parts of the dialect that differ between GPUs. It looks at no result, since its
// driver may run nothing.

#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ferry/ferry.hpp>
#include <vector>

namespace {

struct padded {
  std::int16_t small;
  std::int32_t large;
};

constexpr int count = 4096;

void run_loops() {
  std::vector<float> x(count, 1);
  std::vector<double> sums(16);
  std::vector<float> short_sums(16);
  std::vector<std::int64_t> counts(16);
  std::vector<int> keys(count);
  ferry::parallel_for(0, count, [&](int i) {
    std::atomic_ref(sums[keys[i]]) += std::erfc(x[i]);
    std::atomic_ref(short_sums[keys[i]]) += x[i];
    ++std::atomic_ref(counts[keys[i]]);
  });
  ferry::parallel_reduce(0, count, 0.0, std::plus<>(), [&](int i) { return double{x[i]}; });
  ferry::launch(ferry::grid{{count}, {64}}, ferry::local_memory<float>(64), [&](ferry::item it, std::span<float> tile) {
    tile[it.local_id(0)] = x[it.global_id(0)];
    it.barrier();
    x[it.global_id(0)] = tile[63 - it.local_id(0)];
  });
}

/// With FERRY_SCHEDULE=each, every call takes another schedule.
void run_nests() {
  std::vector<double> x(count, 1);
  std::vector<double> sums(64);
  std::vector<int> keys(count);
  for (int turn = 0; turn < 3; ++turn) {
    ferry::parallel_for(0, 64, [&](int row) {
      double sum = 0;
      for (int k = 0; k < 64; ++k) sum += x[64 * row + k];
      sums[row] = sum;
    });
    ferry::parallel_for(0, count,
                        [&](int i) { std::atomic_ref(sums[keys[i] & 63]).fetch_add(x[i], std::memory_order_relaxed); });
  }
}

void run_algorithms() {
  std::vector<int> numbers(count);
  std::vector<padded> records(count);
  ferry::inclusive_scan(numbers, numbers.begin());
  ferry::sort(numbers);
  ferry::sort(records, [](padded a, padded b) { return a.small < b.small; });
}

}  // namespace

int main() {
  run_loops();
  run_nests();
  run_algorithms();
  std::puts("done");
}
