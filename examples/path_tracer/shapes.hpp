#pragma once

// The things that a ray can meet.

#include <memory>
#include <utility>

#include "geometry.hpp"

namespace tracer {

class material;

/// Anything nearer is taken for the surface that the ray has just left.
inline constexpr float least_distance = 2e-3F;

/// The nearest surface that a ray has met so far.
struct contact {
  float distance = 1e30F;
  vec3 normal;  ///< Of unit length, and pointing out of the shape.
  const material* surface = nullptr;
};

class shape {
 public:
  virtual ~shape() = default;

  /// Replaces `nearest` if the ray meets this shape before it.
  virtual void intersect(const ray& path, contact& nearest) const = 0;
  virtual box bounds() const = 0;
};

/// A shape that is made of one material, which it may share with others.
class solid : public shape {
 public:
  explicit solid(std::shared_ptr<const material> surface) : surface_(std::move(surface)) {}

  const material* surface() const { return surface_.get(); }

 private:
  std::shared_ptr<const material> surface_;
};

class sphere : public solid {
 public:
  sphere(const vec3& center, float radius, std::shared_ptr<const material> surface)
      : solid(std::move(surface)), center_(center), radius_(radius) {}

  void intersect(const ray& path, contact& nearest) const override;
  box bounds() const override;

  const vec3& center() const { return center_; }
  float radius() const { return radius_; }

 private:
  vec3 center_;
  float radius_;
};

/// An upright cylinder that stands on the plane y = 0. It is seen only from outside.
class column : public solid {
 public:
  column(const vec3& top, float radius, std::shared_ptr<const material> surface)
      : solid(std::move(surface)), top_(top), radius_(radius) {}

  void intersect(const ray& path, contact& nearest) const override;
  box bounds() const override;

  /// The middle of its upper face.
  const vec3& top() const { return top_; }
  float radius() const { return radius_; }

 private:
  vec3 top_;
  float radius_;
};

/// A level disc, seen from above.
class disc : public solid {
 public:
  disc(const vec3& center, float radius, std::shared_ptr<const material> surface)
      : solid(std::move(surface)), center_(center), radius_(radius) {}

  void intersect(const ray& path, contact& nearest) const override;
  box bounds() const override;

  const vec3& center() const { return center_; }
  float radius() const { return radius_; }

 private:
  vec3 center_;
  float radius_;
};

}  // namespace tracer
