#pragma once

// What generated OpenMP programs work on. Each is built twice: with --offload, and by Clang alone.

#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string>
#include <vector>

using u32 = unsigned;
inline constexpr int cells = 1024;
inline constexpr int most_threads = 4;

/// Its reals are small whole numbers, so that the order of a sum does not show.
struct loop_data {
  explicit loop_data(unsigned seed) : random(seed) {
    for (u32& each : in) each = random();
    for (double& each : reals) each = static_cast<double>(random() % 200) - 100;
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
  }

  /// A bound that the compiler cannot know.
  int hidden(int value) const { return value + zero; }
  void note(long long value) { notes.push_back(value); }

  std::mt19937 random;
  int zero = 0;
  std::vector<u32> in = std::vector<u32>(cells);
  std::vector<u32> out = std::vector<u32>(cells);
  std::vector<u32> other = std::vector<u32>(cells);
  std::vector<double> reals = std::vector<double>(cells);
  std::vector<int> order = std::vector<int>(cells);
  std::vector<long long> notes;
};

struct span_of_values {
  u32 low = ~0U;
  u32 high = 0;
};
inline void widen(span_of_values& wide, const span_of_values& other) {
  wide = {std::min(wide.low, other.low), std::max(wide.high, other.high)};
}
#pragma omp declare reduction(widen:span_of_values : widen(omp_out, omp_in))

struct generated_case {
  const char* name;
  void (*run)(loop_data&);
};

/// The same cases, as Clang builds them.
std::vector<generated_case> plain_cases();

#ifdef IS_FIRST_FILE
#include <ferry/stats.hpp>

inline std::string verdict_of(const generated_case& offloaded, const generated_case& plain) {
  const auto launches = ferry::stats().launches;
  for (const int threads : {1, 3, most_threads}) {
    omp_set_num_threads(threads);
    loop_data expected(threads);
    loop_data found(threads);
    plain.run(expected);
    offloaded.run(found);
    if (found.out != expected.out || found.other != expected.other || found.notes != expected.notes)
      return std::string(found.notes != expected.notes ? "WRONG: notes" : "WRONG: arrays") +
             " with threads: " + std::to_string(threads);
  }
  return ferry::stats().launches != launches ? "same" : "same, with no launch";
}

/// Starts at the case whose number is the program's first argument.
inline int run_cases(const std::vector<generated_case>& cases, char** arguments) {
  for (std::size_t k = std::stoi(arguments[1]); k < cases.size(); ++k) {
    std::printf("%s\t%s\n", cases[k].name, verdict_of(cases[k], plain_cases()[k]).c_str());
    std::fflush(stdout);
  }
  return 0;
}
#endif
