#include "shapes.hpp"

#include <cmath>

namespace tracer {
namespace {

bool is_nearer(float distance, const contact& nearest) {
  return distance > least_distance && distance < nearest.distance;
}

void intersect_from_above(const vec3& center, float radius, const material* surface, const ray& path,
                          contact& nearest) {
  const float distance = (center.y - path.origin.y) * path.inverse.y;
  if (path.direction.y >= 0 || !is_nearer(distance, nearest)) return;
  const vec3 offset = path.at(distance) - center;
  if (offset.x * offset.x + offset.z * offset.z <= radius * radius) nearest = {distance, {0, 1, 0}, surface};
}

}  // namespace

void sphere::intersect(const ray& path, contact& nearest) const {
  // Measuring from the ray's closest point keeps the precision for a small sphere that is far away.
  const float closest = dot(center_ - path.origin, path.direction);
  const vec3 miss = path.at(closest) - center_;
  const float inside = radius_ * radius_ - dot(miss, miss);
  if (inside <= 0) return;
  const float half_chord = std::sqrt(inside);
  const float distance = closest - half_chord > least_distance ? closest - half_chord : closest + half_chord;
  if (is_nearer(distance, nearest)) nearest = {distance, (1 / radius_) * (path.at(distance) - center_), surface()};
}

box sphere::bounds() const {
  const vec3 corner{radius_, radius_, radius_};
  return {center_ - corner, center_ + corner};
}

void column::intersect(const ray& path, contact& nearest) const {
  intersect_from_above(top_, radius_, surface(), path, nearest);

  // Seen from above, the side is a circle.
  const vec3 start{path.origin.x - top_.x, 0, path.origin.z - top_.z};
  const vec3 step{path.direction.x, 0, path.direction.z};
  const float slowness = 1 / dot(step, step);
  const float closest = -dot(start, step) * slowness;
  const vec3 miss = start + closest * step;
  const float inside = radius_ * radius_ - dot(miss, miss);
  if (!(inside > 0)) return;
  const float distance = closest - std::sqrt(inside * slowness);
  const float height = path.at(distance).y;
  if (is_nearer(distance, nearest) && height >= 0 && height <= top_.y) {
    nearest = {distance, (1 / radius_) * (start + distance * step), surface()};
  }
}

box column::bounds() const { return {top_ - vec3{radius_, top_.y, radius_}, top_ + vec3{radius_, 0, radius_}}; }

void disc::intersect(const ray& path, contact& nearest) const {
  intersect_from_above(center_, radius_, surface(), path, nearest);
}

box disc::bounds() const {
  const vec3 corner{radius_, least_distance, radius_};
  return {center_ - corner, center_ + corner};
}

}  // namespace tracer
