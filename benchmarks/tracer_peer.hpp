#pragma once

// The example's path tracer as one writes it for CUDA: arrays of tagged structs, and no recursion.

#include <vector>

#include "cuda_peers.hpp"

namespace peers {

struct triple {
  float x, y, z;
};

/// A child is the place of another node, or the complement of a solid's place.
struct alignas(16) flat_node {
  triple low;
  int lower_and_axis;  ///< Four times the lower child, plus the axis.
  triple high;
  int upper;
};

enum class solid_kind : int { sphere, column, disc };

struct alignas(16) flat_solid {
  triple center;  ///< For a column, that of its top.
  float radius;
  solid_kind kind;
  int surface;
};

enum class surface_kind : int { matte, lacquer, tiles, metal, glass, lamp };

struct alignas(16) flat_surface {
  triple tint;   ///< For a lamp, its light.
  float amount;  ///< A metal's roughness, or the refractive index of glass.
  surface_kind kind;
};

struct flat_view {
  triple eye, forward, right, up;
  triple horizon, zenith, to_sun, sunlight;
  float least_distance;
  int longest_path;
};

/// Node 0 is the root.
struct flat_scene {
  array<flat_node> nodes;
  array<flat_solid> solids;
  array<flat_surface> surfaces;
  flat_view view;
};

inline constexpr int deepest_tree = 32;

/// With `restarts`, a thread whose path has ended starts its next one at once, and does not wait for its warp's
/// longest.
void trace_paths(const flat_scene& scene, int width, int height, int samples, bool restarts, triple* pixels);

}  // namespace peers
