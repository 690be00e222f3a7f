#include "tree.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace tracer {
namespace {

float half_area(const box& bounds) {
  const vec3 size = bounds.high - bounds.low;
  return size.x * size.y + size.y * size.z + size.z * size.x;
}

void sort_along(int axis, std::span<std::unique_ptr<shape>> shapes) {
  std::ranges::sort(shapes, {}, [&](const auto& each) { return each->bounds().middle().along(axis); });
}

struct cut {
  int axis = 0;
  std::size_t lower_count = 1;
};

/// A ray crosses a box with a chance that grows with its area, and then pays for the shapes inside.
cut cheapest_cut(std::span<std::unique_ptr<shape>> shapes) {
  const std::size_t count = shapes.size();
  cut best;
  float least_cost = std::numeric_limits<float>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    sort_along(axis, shapes);
    std::vector<box> rest(count, shapes.back()->bounds());
    for (std::size_t k = count - 1; k-- > 0;) rest[k] = rest[k + 1].joined(shapes[k]->bounds());
    box first = shapes.front()->bounds();
    for (std::size_t k = 1; k < count; ++k) {
      const float cost = half_area(first) * static_cast<float>(k) + half_area(rest[k]) * static_cast<float>(count - k);
      if (cost < least_cost) {
        least_cost = cost;
        best = {axis, k};
      }
      first = first.joined(shapes[k]->bounds());
    }
  }
  return best;
}

}  // namespace

branch::branch(std::unique_ptr<shape> lower, std::unique_ptr<shape> upper, int axis)
    : bounds_(lower->bounds().joined(upper->bounds())),
      lower_(std::move(lower)),
      upper_(std::move(upper)),
      axis_(axis) {}

void branch::intersect(const ray& path, contact& nearest) const {
  if (!bounds_.is_crossed(path, nearest.distance)) return;
  // A contact on the near side often rules out the whole far side.
  const bool ascends = path.direction.along(axis_) >= 0;
  (ascends ? lower_ : upper_)->intersect(path, nearest);
  (ascends ? upper_ : lower_)->intersect(path, nearest);
}

box branch::bounds() const { return bounds_; }

std::unique_ptr<shape> make_tree(std::span<std::unique_ptr<shape>> shapes) {
  if (shapes.size() == 1) return std::move(shapes.front());
  const auto [axis, lower_count] = cheapest_cut(shapes);
  sort_along(axis, shapes);
  return std::make_unique<branch>(make_tree(shapes.first(lower_count)), make_tree(shapes.subspan(lower_count)), axis);
}

}  // namespace tracer
