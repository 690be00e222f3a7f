#pragma once

#include <vector>

#include "geometry.hpp"
#include "scene.hpp"

namespace tracer {

/// A path that has met this many surfaces is given up.
inline constexpr int longest_path = 12;

struct picture {
  picture(int columns, int rows) : width(columns), height(rows), pixels(static_cast<std::size_t>(columns) * rows) {}

  int width;
  int height;
  std::vector<color> pixels;  ///< By rows, from the top.
};

/// Sets each pixel to the mean of `samples` paths, on Ferry's default device.
void render(const scene& world, int samples, picture& image);

}  // namespace tracer
