// The ways in which programs write OpenMP loops that tests/differential/openmp.py does not generate.

#include <omp.h>
#include <unistd.h>

#include <array>
#include <complex>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "checks.hpp"

int cube_in_another_file(int x);
int chatter_in_another_file(int x);

namespace {

constexpr int n = 100;
using numbers = std::vector<int>;

template <class Function>
bool is_table_of(const numbers& found, const Function& expected) {
  for (int i = 0; i < n; ++i) {
    if (found[i] != expected(i)) return false;
  }
  return true;
}

#define FOR_ALL(index) _Pragma("omp parallel for") for (int index = 0; index < n; ++index)

template <class T>
class grid {
 public:
  T fill(T step) {
#pragma omp parallel for reduction(+ : total_)  // on device
    for (int i = 0; i < n; ++i) total_ += cells_[i] = step * static_cast<T>(i);
    return total_;
  }

 private:
  std::vector<T> cells_ = std::vector<T>(n);
  T total_ = 0;
};

void members_macros_and_lambdas() {
  EXPECT(grid<int>().fill(2) == 9900 && grid<double>().fill(0.5) == 2475);
  numbers a(n);
  FOR_ALL(i) a[i] = 3 * i;  // on device
  const auto add = [&a](auto more) {
#pragma omp parallel for  // on device
    for (int& each : a) each += static_cast<int>(more);
  };
  add(1);
  add(2.0);
  EXPECT(is_table_of(a, [](int i) { return 3 * i + 3; }));
}

void iterators_and_linear() {
  numbers a(n);
  int place = 5;
#pragma omp parallel for simd linear(place : 2)  // on device
  for (auto each = a.begin(); each < a.end(); ++each) {
    *each = place;
    place += 2;
  }
  EXPECT(is_table_of(a, [](int i) { return 5 + 2 * i; }) && place == 205);
  int last = 0;
#pragma omp parallel for lastprivate(last)  // on device
  for (last = 3; last < n; last += 7) a[last] = 0;
  EXPECT(last == 101);
}

#pragma omp declare reduction(+ : std::complex<double> : omp_out += omp_in)

void complex_sum() {
  std::complex<double> sum = 1;
#pragma omp parallel for reduction(+ : sum)  // on device
  for (int i = 0; i < n; ++i) sum += std::complex<double>(i, -1);
  EXPECT(sum == std::complex<double>(4951, -100));
}

/// The second loop counts on each thread having counted its own share.
void compaction() {
  numbers kept(n);
  numbers starts(omp_get_max_threads() + 1);
#pragma omp parallel
  {
    int count = 0;
#pragma omp for  // on device
    for (int i = 0; i < n; ++i) count += i % 3 == 0 ? 1 : 0;
    starts[omp_get_thread_num() + 1] = count;
#pragma omp barrier
    int place = std::accumulate(starts.begin(), starts.begin() + omp_get_thread_num() + 1, 0);
#pragma omp for  // on host
    for (int i = 0; i < n; ++i) {
      if (i % 3 == 0) kept[place++] = i;
    }
  }
  EXPECT(is_table_of(kept, [](int i) { return i < 34 ? 3 * i : 0; }));
}

/// With equal static shares, a thread may read what it wrote without a barrier.
void steps_without_barriers() {
  numbers a(n);
  numbers b(n);
#pragma omp parallel
  for (int step = 0; step < 20; ++step) {
#pragma omp for schedule(static) nowait  // on host
    for (int i = 0; i < n; ++i) a[i] += omp_get_num_threads() > 0 ? 1 : 0;
#pragma omp for schedule(static) nowait  // on device
    for (int i = 0; i < n; ++i) b[i] += a[i];
  }
  EXPECT(is_table_of(b, [](int) { return 210; }));
}

/// Only the body uses these variables, and yet they carry values.
void known_shares() {
  numbers a(n);
  std::array<int, 1> first;
#pragma omp parallel for schedule(static, 4) private(first)  // on host
  for (int i = 0; i < n; ++i) {
    if (i % 4 == 0) first[0] = i;
    a[i] = first[0];
  }
  EXPECT(is_table_of(a, [](int i) { return i / 4 * 4; }));
#pragma omp parallel
  {
    std::array<int, n> before;
    for (int step = 0; step < 2; ++step) {
#pragma omp for schedule(static)  // on device
      for (int i = 0; i < n; ++i) {
        if (step > 0) a[i] = before[i];
        before[i] = 5 * i;
      }
    }
  }
  EXPECT(is_table_of(a, [](int i) { return 5 * i; }));
}

void other_files() {
  numbers a(n);
#pragma omp parallel for  // on device
  for (int i = 0; i < n; ++i) a[i] = cube_in_another_file(i);
#pragma omp parallel for  // on host
  for (int i = 0; i < n; ++i) a[i] += chatter_in_another_file(i);
  EXPECT(is_table_of(a, [](int i) { return i * i * i + 1; }));
}

int twice(int x) { return 2 * x; }

/// The device meets a function that it lacks, after it has written some elements.
void beyond_a_limit() {
  const std::vector<int (*)(int)> functions{twice, isatty};
  numbers a(n, 1);
#pragma omp parallel for  // on device, then on host
  for (int i = 0; i < n; ++i) a[i] += functions[i / 97](i);
  EXPECT(is_table_of(a, [](int i) { return 1 + (i < 97 ? 2 * i : 0); }));
}

int threads_last = 0;
#pragma omp threadprivate(threads_last)

void for_the_host(int shift) {
  numbers a(n + 1, 1);
#pragma omp parallel for if (shift == 0)
  for (int i = 0; i < n; ++i) a[i + shift] += a[i];
#pragma omp parallel for num_threads(2 - shift)  // on host
  for (int i = 0; i < n; ++i) a[i + shift] = a[i] + 2;
#pragma omp parallel for ordered  // on host
  for (int i = 0; i < n; ++i) {
#pragma omp ordered
    a[i + 1] = a[i] + 3;
  }
  EXPECT(is_table_of(a, [](int i) { return 1 + 3 * i; }));
#pragma omp parallel for  // on host
  for (int i = 0; i < n; ++i) threads_last = 7;
  EXPECT(threads_last == 7);
#pragma omp parallel for  // on host
  for (int i = 0; i < n; ++i) {
    try {
      a.at(2 * i) = 0;
    } catch (const std::out_of_range&) {
      continue;
    }
  }
  EXPECT(a[98] == 0 && a[99] != 0);
}

/// A setting that the device's loop did not use must not reach the next region.
void settings_stay_with_their_region() {
  numbers a(n);
#pragma omp parallel for num_threads(7)  // on device
  for (int i = 0; i < n; ++i) a[i] = i;
  int threads = 0;
#pragma omp parallel
#pragma omp single
  threads = omp_get_num_threads();
  EXPECT(threads == omp_get_max_threads());
#pragma omp target teams distribute parallel for num_teams(8) map(tofrom : a)  // on device
  for (int i = 0; i < n; ++i) a[i] += 1;
  EXPECT(is_table_of(a, [](int i) { return i + 1; }));
}

void reductions_of_elements_and_their_readers() {
  std::array<int, 4> counts{};
  int* each = counts.data();
#pragma omp parallel for reduction(+ : each[2])  // on device
  for (int i = 0; i < n; ++i) each[2] += i;
  EXPECT(counts[2] == 4950);

  int most = -1;
  int best = -1;
#pragma omp parallel
  {
    int where = -1;
#pragma omp for reduction(max : most)  // on host
    for (int i = 0; i < n; ++i) {
      if (i * 37 % 101 > most) most = i * 37 % 101, where = i;
    }
    if (where >= 0 && where * 37 % 101 == most) best = where;
  }
  EXPECT(most == 100 && best == 30);
}

void what_the_program_knows_of_its_team(bool is_wide) {
  numbers a(n);
#pragma omp parallel for  // on device
  for (int i = 0; i < omp_get_num_threads(); ++i) a[i] = 1;
  EXPECT(std::accumulate(a.begin(), a.end(), 0) == omp_get_max_threads());

  std::array<int, 2> seen{};
#pragma omp teams num_teams(2)
  {
    const int team = omp_get_team_num();
#pragma omp parallel for  // on host
    for (int i = 0; i < 1; ++i) seen[team] = 1;
  }
  EXPECT(seen[0] + seen[1] == 2);

  int last = 0;
#pragma omp parallel
#pragma omp for simd if (is_wide) lastprivate(last)  // on device
  for (int i = 0; i < n; ++i) last = a[i] = 2 * i;
  EXPECT(last == 198);

  omp_set_schedule(omp_sched_static, 0);
#pragma omp parallel
  {
    int count = 0;
#pragma omp for schedule(runtime)  // on host
    for (int i = 0; i < 6 * omp_get_max_threads(); ++i) ++count;
    a[omp_get_thread_num()] = count;
  }
  EXPECT(a[0] == 6);
}

/// Alone, a thread needs no atomics.
void one_thread() {
  numbers keys(n, 1);
  numbers counts(2);
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
#pragma omp parallel for  // on device
  for (int i = 0; i < n; ++i) ++counts[keys[i]];
  omp_set_num_threads(threads);
  EXPECT(counts[1] == n);
}

void lock_across_a_loop() {
  numbers a(n);
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel
  {
    omp_set_lock(&lock);
#pragma omp for nowait  // on host
    for (int i = 0; i < n; ++i) a[i] = i;
    omp_unset_lock(&lock);
  }
  omp_destroy_lock(&lock);
  EXPECT(is_table_of(a, [](int i) { return i; }));
}

void nested_loops() {
  numbers a(n);
#pragma omp parallel for  // on device
  for (int row = 0; row < 10; ++row) {
#pragma omp parallel for num_threads(2)
    for (int column = 0; column < 10; ++column) a[row * 10 + column] = row;
  }
#pragma omp parallel for  // on device
  for (int row = 0; row < 10; ++row) {
    int sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int column = 0; column < 10; ++column) sum += a[row * 10 + column];
    a[row * 10] = sum;
  }
  EXPECT(is_table_of(a, [](int i) { return i % 10 == 0 ? i : i / 10; }));
}

int sum_and_last_below(long end) {
  int sum = 0;
  long last = 0;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic) reduction(+ : sum)
    for (long k = 0; k < end; ++k) sum += static_cast<int>(k);
#pragma omp for schedule(static, 2) lastprivate(last)
    for (int k = 0; k <= end; ++k) last = k;
#pragma omp single
    sum += static_cast<int>(last);
  }
  return sum;
}

void regions_inside_a_body() {
  numbers a(n);
#pragma omp parallel for  // on device
  for (int i = 0; i < n; ++i) a[i] = sum_and_last_below(i);
  EXPECT(is_table_of(a, [](int i) { return i * (i + 1) / 2; }));

  int total = 0;
  int* cells = a.data();
#pragma omp target teams distribute reduction(+ : total) map(cells[ : n])  // on device
  for (int row = 0; row < 10; ++row) {
#pragma omp parallel for reduction(+ : total)
    for (int column = 0; column < 10; ++column) total += cells[row * 10 + column];
  }
  EXPECT(total == std::accumulate(a.begin(), a.end(), 0));

#pragma omp parallel for  // on host
  for (int i = 0; i < n; ++i) {
#pragma omp parallel num_threads(1)
    a[i] = omp_get_level();
  }
#pragma omp simd
  for (int i = 1; i < n; ++i) a[i] += i;
  EXPECT(is_table_of(a, [](int i) { return i + 2; }));
}

}  // namespace

int main(int count, char** /*arguments*/) {
  members_macros_and_lambdas();
  iterators_and_linear();
  complex_sum();
  compaction();
  steps_without_barriers();
  known_shares();
  other_files();
  beyond_a_limit();
  for_the_host(count);
  settings_stay_with_their_region();
  reductions_of_elements_and_their_readers();
  what_the_program_knows_of_its_team(count > 1);
  one_thread();
  lock_across_a_loop();
  nested_loops();
  regions_inside_a_body();
  return failures;
}
