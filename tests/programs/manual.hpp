#pragma once

// The names that the manual's examples take for granted. Each example becomes a method of a class below this one.

#include <mpi.h>

#include <atomic>
#include <cassert>
#include <cmath>
#include <ferry/ferry.hpp>
#include <ferry/mpi.hpp>
#include <vector>

struct point {
  float x, y;
};

struct manual {
  static constexpr std::size_t n = 256;
  int rows = 16, columns = 16, steps = 3;
  unsigned seed = 1;
  MPI_Comm comm = MPI_COMM_WORLD;
  ferry::device a, b{"host"};
  std::vector<float> u = std::vector<float>(n, 1), v = u, host_vector = u, values = u;
  std::vector<double> in = std::vector<double>(n, 4), out = in;
  ferry::vector<float> x{u}, y{u}, z{u};
  ferry::vector<point> points{point{2, 0}, point{1, 0}};
  ferry::nd::array image = ferry::nd::full({2, 2}, 1.0), taps = image, totals = ferry::nd::full({4}, 0.0);
  ferry::nd::array labels = ferry::nd::iota({2, 2}), metric = labels * 1.0;
};
