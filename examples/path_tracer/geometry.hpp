#pragma once

// Vectors, rays and boxes. The y axis points up.

#include <algorithm>
#include <cmath>

namespace tracer {

struct vec3 {
  float x = 0;
  float y = 0;
  float z = 0;

  float along(int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

/// Linear red, green and blue.
using color = vec3;

inline vec3 operator-(const vec3& a) { return {-a.x, -a.y, -a.z}; }
inline vec3 operator+(const vec3& a, const vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline vec3 operator-(const vec3& a, const vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline vec3 operator*(const vec3& a, const vec3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
inline vec3 operator*(float scale, const vec3& a) { return {scale * a.x, scale * a.y, scale * a.z}; }

inline float dot(const vec3& a, const vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline vec3 cross(const vec3& a, const vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline vec3 normalized(const vec3& a) { return (1 / std::sqrt(dot(a, a))) * a; }
inline vec3 blend(const vec3& from, const vec3& to, float share) { return from + share * (to - from); }
inline vec3 lowest(const vec3& a, const vec3& b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}
inline vec3 highest(const vec3& a, const vec3& b) {
  return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)};
}

struct ray {
  ray(const vec3& from, const vec3& unit)
      : origin(from), direction(unit), inverse{1 / unit.x, 1 / unit.y, 1 / unit.z} {}

  vec3 at(float distance) const { return origin + distance * direction; }

  vec3 origin;
  vec3 direction;
  vec3 inverse;  ///< Spares each box that the ray meets three divisions.
};

/// A box whose sides are parallel to the axes.
struct box {
  vec3 low;
  vec3 high;

  vec3 middle() const { return 0.5F * (low + high); }
  box joined(const box& other) const { return {lowest(low, other.low), highest(high, other.high)}; }

  bool is_crossed(const ray& path, float before) const {
    const vec3 to_low = (low - path.origin) * path.inverse;
    const vec3 to_high = (high - path.origin) * path.inverse;
    const vec3 entries = lowest(to_low, to_high);
    const vec3 exits = highest(to_low, to_high);
    return std::max(std::max(entries.x, entries.y), std::max(entries.z, 0.0F)) <=
           std::min(std::min(exits.x, exits.y), std::min(exits.z, before));
  }
};

}  // namespace tracer
