// The source of tests/data/released_0_1, a binary that later libraries must keep running.

#include <cstdio>
#include <ferry/ferry.hpp>
#include <vector>

int main() {
  std::vector<int> numbers{5, 3, 8, 1};
  ferry::parallel_for(0, 4, [&](int i) { numbers[i] *= numbers.at(i); });
  ferry::vector<int> held(numbers);
  ferry::sort(held, [](int a, int b) { return a > b; });
  ferry::launch(ferry::grid{{4}, {4}}, ferry::local_memory<int>(4), [&](ferry::item it, std::span<int> tile) {
    tile[it.local_id(0)] = held[it.local_id(0)];
    it.barrier();
    numbers[it.local_id(0)] = 0;
    for (std::size_t k = 0; k <= it.local_id(0); ++k) numbers[it.local_id(0)] += tile[k];
  });
  const int sum = ferry::parallel_reduce(0, 4, 0, std::plus<>(), [&](int i) { return numbers[i]; });
  std::printf("%d %d\n", sum, static_cast<int>(ferry::sum(held * 2)));
  try {
    ferry::parallel_for(0, 4, [&](int i) { held[i] = numbers.at(held[i]); });
    ferry::synchronize();
  } catch (const ferry::kernel_error&) {
    std::printf("caught\n");
  }
}
