#include "helpers.hpp"

#include <vector>

#include "grid.h"

namespace {
std::vector<int> state;  // more.cpp has another of this name
}

line::line(int slope, int height) : slope_(slope), height_(height) {}
int line::at(int x) const { return slope_ * x + height_ + shared_offset(); }

void set_scale(int scale) { state.assign(2, scale); }
int scaled(int x) { return state[x % 2] * shifted(palette_at(x)); }

__attribute__((weak)) int chosen(int /*x*/) { return -1; }

void count_in(int* bins, int x) { bins[x % 3] += 1; }
