#pragma once

// What is seen, from where, and under which sky.

#include <memory>

#include "geometry.hpp"
#include "shapes.hpp"

namespace tracer {

struct camera {
  vec3 eye;
  vec3 forward;
  vec3 right;  ///< As long as half the picture's width, one unit in front of the eye.
  vec3 up;     ///< Of the same length.

  /// The picture's middle is at (0, 0), and its right edge at `across` = 1.
  ray ray_through(float across, float upward) const;
};

struct sky {
  color horizon;
  color zenith;
  vec3 to_sun;
  color sunlight;

  color light_from(const vec3& direction) const;
};

struct scene {
  std::unique_ptr<shape> shapes;
  camera view;
  sky heavens;
};

/// A spiral of some hundred beads round a glass ball, in a ring of columns, at dusk.
scene make_scene();

}  // namespace tracer
