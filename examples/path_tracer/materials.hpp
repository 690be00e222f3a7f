#pragma once

// What surfaces do to light.

#include <optional>

#include "dice.hpp"
#include "geometry.hpp"

namespace tracer {

/// Where a path goes from a surface, and the share of the light from there that the surface passes on.
struct bounce {
  vec3 direction;
  color tint;
};

class material {
 public:
  virtual ~material() = default;

  /// Gives nothing if the path ends here.
  virtual std::optional<bounce> scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                        dice& random) const = 0;
  virtual color glow() const;
};

class matte : public material {
 public:
  explicit matte(const color& tint) : tint_(tint) {}

  std::optional<bounce> scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                dice& random) const override;

  const color& tint() const { return tint_; }

 private:
  color tint_;
};

/// Matte paint under a clear coat.
class lacquer : public matte {
 public:
  using matte::matte;

  std::optional<bounce> scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                dice& random) const override;
};

/// Lacquered squares, of which every other one is darker.
class tiles : public lacquer {
 public:
  using lacquer::lacquer;

  std::optional<bounce> scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                dice& random) const override;
};

class metal : public material {
 public:
  /// A `roughness` of 0 makes a mirror.
  metal(const color& tint, float roughness) : tint_(tint), roughness_(roughness) {}

  std::optional<bounce> scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                dice& random) const override;

  const color& tint() const { return tint_; }
  float roughness() const { return roughness_; }

 private:
  color tint_;
  float roughness_;
};

class glass : public material {
 public:
  explicit glass(float refractive_index) : index_(refractive_index) {}

  std::optional<bounce> scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                dice& random) const override;

  float refractive_index() const { return index_; }

 private:
  float index_;
};

class lamp : public material {
 public:
  explicit lamp(const color& light) : light_(light) {}

  std::optional<bounce> scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                dice& random) const override;
  color glow() const override;

 private:
  color light_;
};

}  // namespace tracer
