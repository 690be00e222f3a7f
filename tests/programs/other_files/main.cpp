// Loops whose helpers are in the other files of this folder.

#include <cstdio>
#include <ferry/ferry.hpp>
#include <vector>

#include "grid.h"
#include "helpers.hpp"

namespace {

void print(const char* name, const auto& body) {
  std::vector<int> results(3);
  ferry::parallel_for(0, 3, [&](int i) { results[i] = body(i); });
  std::printf("%s %d %d %d\n", name, results[0], results[1], results[2]);
}

}  // namespace

int main() {
  const int colours[] = {1, 2, 3};
  set_palette(colours, 3);
  set_shift(10);
  for (const int scale : {2, 3}) {
    set_scale(scale);
    print("statics", [](int i) { return scaled(i); });
  }
  shared_offset() = 1000;
  const grid* squares = make_grid(3);
  print("objects", [&](int i) { return line(chosen(1), grid_at(squares, i)).at(i); });
  print("device", [](int i) { return ferry::on_device() ? only_for_devices(i) : i + 1; });

  constexpr int many = 3'000'000;
  ferry::vector<int> values(many, 1);
  std::vector<int> bins(3);
  ferry::parallel_for(0, many, [&](int i) { count_in(bins.data(), i + values[i]); });
  std::printf("bins %d %d %d\n", bins[0], bins[1], bins[2]);
}
