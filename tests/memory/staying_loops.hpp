#pragma once

// The few loops that the tests of staying data share, since each distinct loop costs a kernel's build. All go through
// raw pointers. `Runner` is ferry_runner, or serial_runner for the independent answer.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <ferry/ferry.hpp>
#include <functional>
#include <span>

namespace staying {

using word = std::uint32_t;
using words = std::span<word>;

struct ferry_runner {
  static void each(int count, const auto& body) { ferry::parallel_for(0, count, body); }
  static void each(int rows, int columns, const auto& body) { ferry::parallel_for(ferry::extent{rows, columns}, body); }
  static word sum(int count, const auto& body) {
    return ferry::parallel_reduce(0, count, word{0}, std::plus<>(), body);
  }
};

struct serial_runner {
  static void each(int count, const auto& body) {
    for (int i = 0; i < count; ++i) body(i);
  }
  static void each(int rows, int columns, const auto& body) {
    for (int i = 0; i < rows * columns; ++i) body(i / columns, i % columns);
  }
  static word sum(int count, const auto& body) {
    word total = 0;
    for (int i = 0; i < count; ++i) total += body(i);
    return total;
  }
};

template <class Runner>
struct loops {
  /// Writes all of `out` without reading it.
  static void derive(const word* in, word* out, int count, word salt) {
    Runner::each(count, [=](int i) { out[i] = in[i] * 3 + salt + i; });
  }
  /// Changes every `stride`th word, and must leave those between alone.
  static void update(word* data, int count, int stride, word salt) {
    Runner::each(count, [=](int i) { data[i * stride] = data[i * stride] * 5 + salt + i; });
  }
  static void write_some(const word* in, word* out, int count, word salt) {
    Runner::each(count, [=](int i) {
      if (in[i] % 7 < 2) out[i] = salt + i;
    });
  }
  static void write_tile(word* corner, int rows, int columns, int pitch, word salt) {
    Runner::each(rows, columns, [=](int row, int column) { corner[row * pitch + column] = salt + 31 * row + column; });
  }
  static void gather(const word* table, const int* keys, word* out, int count) {
    Runner::each(count, [=](int i) { out[i] = table[keys[i]]; });
  }
  static void tally(word* table, const int* keys, int count) {
    Runner::each(count, [=](int i) { std::atomic_ref(table[keys[i]]) += i; });
  }
  static word checksum(const word* data, int count) {
    return Runner::sum(count, [=](int i) { return data[i] * (2 * i + 1); });
  }
};

using parallel = loops<ferry_runner>;
using serial = loops<serial_runner>;

/// The index of the first word that differs, or -1. A failure then prints a place, and not a million values.
inline std::ptrdiff_t first_difference(std::span<const word> got, std::span<const word> wanted) {
  const auto [left, right] = std::ranges::mismatch(got, wanted);
  return left == got.end() && right == wanted.end() ? -1 : left - got.begin();
}

}  // namespace staying
