// Each marked line must be a build error whose message holds the text after the mark.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ferry/ferry.hpp>
#include <iostream>
#include <vector>

using ferry::parallel_for;

int through_a_helper(int i) {
  return static_cast<int>(0.1L * i);  // refused: long double
}

void calls(std::vector<int>& v, std::vector<std::vector<int>>& rows, int n) {
  parallel_for(0, n, [&](int i) { v[i] = through_a_helper(i); });
  parallel_for(0, n, [&](int i) { std::cout << i << '\n'; });                               // refused: streams
  parallel_for(0, n, [&](int i) { std::printf("%s", std::array{char(i), '\0'}.data()); });  // refused: a literal
  parallel_for(0, n, [&](int i) { v.push_back(i); });        // refused: size it before the loop
  parallel_for(0, n, [&](int i) { rows[i].push_back(i); });  // refused: size containers before the loop
  parallel_for(0, n, [&](int i) {
    parallel_for(0, i, [&](int j) { v[j] = 0; });  // refused: another parallel loop
  });
  parallel_for(0, n, [&](int i) {
    try {
      v.at(i) = 1;  // refused: catch
    } catch (const std::out_of_range&) {
      return;
    }
  });
  parallel_for(0, n, [&](int i) {
    try {
      if (v[i] < 0) throw i;  // refused: catch
    } catch (int) {
      v[i] = 0;
    }
  });
  parallel_for(0, n, [&](int i) {
    try {
      v.at(i) = 1;  // refused: catch
    } catch (const std::out_of_range&) {
      if (i == 0) throw;
    }
  });
}

thread_local int per_thread;
thread_local int its_twin;
thread_local std::vector<int> own_list;

void variables(std::vector<int>& v, int n) {
  parallel_for(0, n, [&](int i) { v[i] = per_thread; });                  // refused: thread_local
  parallel_for(0, n, [&](int i) { v[i] = per_thread - its_twin; });       // refused: thread_local
  parallel_for(0, n, [&](int i) { v[i] = own_list.empty() ? 1 : 2; });    // refused: thread_local
  parallel_for(0, n, [&](int /*i*/) { ++per_thread; });                   // refused: thread_local
  parallel_for(0, n, [&](int i) { v[i] = static_cast<int>(0.1L * i); });  // refused: long double
  parallel_for(0, n, [&](int i) {
    static const int first = i;  // refused: constexpr
    v[i] = first;
  });
  parallel_for(0, n, [&](int i) {
    auto* stack = static_cast<int*>(__builtin_alloca(sizeof(int) * (i + 1)));  // refused: std::array
    stack[v[i]] = i;
    v[i] = stack[0];
  });
  parallel_for(0, n, [&](int i) {
    std::array<int, 100'000> huge;
    huge[v[i]] = i, v[i] = huge[i];  // refused: 256 KiB
  });
  parallel_for(0, n, [&](int /*i*/) { asm volatile("nop"); });  // refused: assembly
}

void pointers(std::vector<int>& v, const int* table, const int& first, int n) {
  parallel_for(0, n, [&](int i) { table = &v[i]; });       // refused: changes a pointer
  parallel_for(0, n, [&](int /*i*/) { v.clear(); });       // refused: changes a pointer
  parallel_for(0, n, [&](int i) { v[i] = (&first)[i]; });  // refused: std::span
}

void barriers(std::vector<int>& v) {
  ferry::launch(ferry::grid{{64}, {8}}, [&](ferry::item it) {
    v.at(it.global_id(0)) = 1;  // refused: waiting at a barrier
    it.barrier();
  });
  ferry::launch(ferry::grid{{64}, {8}}, [&](ferry::item it) {
    if (v[it.global_id(0)] < 0) {
      for (int k = 0; k < v[0]; ++k) std::printf("%d", k);
      throw std::range_error("negative");  // refused: waiting at a barrier
    }
    it.barrier();
  });
}

int global_total;

void races(std::vector<int>& v, std::vector<int>& w, ferry::vector<int>& d, int* p, int n) {
  int x = 0;
  const auto as_grid = ferry::extent{n, n};
  parallel_for(0, n, [&](int i) { x += v[i]; });              // refused: parallel_reduce
  parallel_for(0, n, [&](int i) { global_total += v[i]; });   // refused: global_total
  parallel_for(0, n, [&](int i) { *p = 2 * *p + v[i]; });     // refused: parallel_reduce
  parallel_for(0, n, [&](int i) { x = std::max(x, v[i]); });  // refused: parallel_reduce
  parallel_for(0, n, [&](int i) {
    if (v[i] > 0) ++x;  // refused: atomic_ref
  });
  parallel_for(0, n, [&](int i) {
    if (i % 2 == 0) x += i;  // refused: parallel_reduce
  });
  parallel_for(0, n, [&](int i) {
    if (v[i] > x) x = v[i];  // refused: parallel_reduce
  });
  parallel_for(0, n, [&](int i) {
    x = 2 * v[i];  // refused: declare it inside
    w[i] = x * x;
  });
  parallel_for(0, n, [&](int i) {
    for (int j = 0; j < n; ++j) w[j] = v[i * n + j] - w[j];  // refused: parallel_reduce
  });
  parallel_for(as_grid, [&](int r, int c) { w[r] %= v[r * n + c]; });  // refused: parallel_reduce
  parallel_for(1, n, [&](int i) { v[i] = v[i - 1]; });                 // refused: depend on each other
  parallel_for(1, n, [&](std::size_t i) { d[i] += d[i + 1]; });        // refused: depend on each other
  parallel_for(1, n, [&](unsigned i) { p[i] = p[i - 1] + 1; });        // refused: depend on each other
  parallel_for(0, 9, [&](int i) { v[i + 3] = v[i]; });                 // refused: 3 before
  parallel_for(0, n, [&](int i) {
    if (i > 0) v[i] += v[i - 1];  // refused: depend on each other
  });
  parallel_for(as_grid, [&](int r, int c) { v[r * n + c] = v[r * n + c + 1]; });  // refused: depend on each other
  parallel_for(0, 1, [&](int i) { x += v[i]; });
}
