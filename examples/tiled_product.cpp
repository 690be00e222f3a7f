// A matrix product in which each group stages tiles of both operands in local memory.

#include <cstddef>
#include <cstdio>
#include <ferry/ferry.hpp>
#include <span>
#include <vector>

namespace {

constexpr std::size_t tile = 16;

/// Square matrices of any size, by rows.
template <class T>
std::vector<T> multiply(const std::vector<T>& a, const std::vector<T>& b, std::size_t size) {
  std::vector<T> product(size * size);
  const std::size_t padded = (size + tile - 1) / tile * tile;
  const ferry::local_memory<T> one_tile(tile * tile);
  ferry::launch(ferry::grid{{padded, padded}, {tile, tile}}, one_tile, one_tile,
                [&](ferry::item it, std::span<T> of_a, std::span<T> of_b) {
                  const std::size_t x = it.local_id(0);
                  const std::size_t y = it.local_id(1);
                  const std::size_t column = it.global_id(0);
                  const std::size_t row = it.global_id(1);
                  T sum{};
                  for (std::size_t start = 0; start < size; start += tile) {
                    of_a[y * tile + x] = row < size && start + x < size ? a[row * size + start + x] : T{};
                    of_b[y * tile + x] = column < size && start + y < size ? b[(start + y) * size + column] : T{};
                    it.barrier();
                    for (std::size_t k = 0; k < tile; ++k) sum += of_a[y * tile + k] * of_b[k * tile + x];
                    it.barrier();
                  }
                  if (row < size && column < size) product[row * size + column] = sum;
                });
  return product;
}

}  // namespace

int main() {
  constexpr std::size_t size = 250;
  std::vector<float> a(size * size);
  std::vector<float> b(size * size);
  for (std::size_t k = 0; k < a.size(); ++k) {
    a[k] = static_cast<float>(k % 13) / 7;
    b[k] = static_cast<float>(k % 17) / 3;
  }
  std::vector<float> expected(size * size);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    for (std::size_t k = 0; k < size; ++k) expected[at] += a[at / size * size + k] * b[k * size + at % size];
  }

  const bool agrees = multiply(a, b, size) == expected;
  std::printf("%s: %s the serial loop\n", ferry::device().id().c_str(), agrees ? "equals" : "DIFFERS from");
  return agrees ? 0 : 1;
}
