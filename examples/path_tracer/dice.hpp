#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "geometry.hpp"

namespace tracer {

/// Random numbers from a scrambled counter. Each pixel has its own, so the picture does not depend on their order.
class dice {
 public:
  explicit dice(std::uint32_t seed) : counter_(scrambled(seed)) {}

  /// In [0, 1).
  float uniform() {
    counter_ += 0x9e3779b9U;
    return static_cast<float>(scrambled(counter_) >> 8) * 0x1p-24F;
  }

  /// A point on the unit sphere.
  vec3 direction() {
    const float height = 2 * uniform() - 1;
    const float angle = 2 * std::numbers::pi_v<float> * uniform();
    const float radius = std::sqrt(1 - height * height);
    return {radius * std::cos(angle), height, radius * std::sin(angle)};
  }

 private:
  static std::uint32_t scrambled(std::uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
  }

  std::uint32_t counter_;
};

}  // namespace tracer
