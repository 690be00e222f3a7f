#pragma once

// A tree of bounding boxes, which lets a ray pass by most shapes.

#include <memory>
#include <span>

#include "shapes.hpp"

namespace tracer {

/// Two shapes in a box. Each may be a branch in turn.
class branch : public shape {
 public:
  branch(std::unique_ptr<shape> lower, std::unique_ptr<shape> upper, int axis);

  void intersect(const ray& path, contact& nearest) const override;
  box bounds() const override;

  const shape& lower() const { return *lower_; }
  const shape& upper() const { return *upper_; }
  /// The one along which the two were parted.
  int axis() const { return axis_; }

 private:
  box bounds_;
  std::unique_ptr<shape> lower_;
  std::unique_ptr<shape> upper_;
  int axis_;
};

/// Takes over the shapes, of which there must be at least one.
std::unique_ptr<shape> make_tree(std::span<std::unique_ptr<shape>> shapes);

}  // namespace tracer
