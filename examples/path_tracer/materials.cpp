#include "materials.hpp"

#include <cmath>

namespace tracer {
namespace {

constexpr color white{1, 1, 1};

vec3 mirrored(const vec3& incoming, const vec3& normal) { return incoming - 2 * dot(incoming, normal) * normal; }

/// Schlick's approximation for glass, from the cosine of the angle on the side of the air.
float reflected_share(float cosine) {
  const float slant = 1 - cosine;
  return 0.04F + 0.96F * (slant * slant) * (slant * slant) * slant;
}

}  // namespace

color material::glow() const { return {}; }

std::optional<bounce> matte::scatter(const vec3& /*point*/, const vec3& /*incoming*/, const vec3& normal,
                                     dice& random) const {
  // This follows Lambert's law. The sphere is a little smaller than the normal, so that the sum is never zero.
  return bounce{normalized(normal + 0.999F * random.direction()), tint_};
}

std::optional<bounce> lacquer::scatter(const vec3& point, const vec3& incoming, const vec3& normal,
                                       dice& random) const {
  if (random.uniform() < reflected_share(-dot(incoming, normal))) return bounce{mirrored(incoming, normal), white};
  return matte::scatter(point, incoming, normal, random);
}

std::optional<bounce> tiles::scatter(const vec3& point, const vec3& incoming, const vec3& normal, dice& random) const {
  std::optional<bounce> next = lacquer::scatter(point, incoming, normal, random);
  const int square = static_cast<int>(std::floor(0.5F * point.x) + std::floor(0.5F * point.z));
  if (next && square % 2 != 0) next->tint = 0.45F * next->tint;
  return next;
}

std::optional<bounce> metal::scatter(const vec3& /*point*/, const vec3& incoming, const vec3& normal,
                                     dice& random) const {
  const vec3 direction = normalized(mirrored(incoming, normal) + roughness_ * random.direction());
  if (dot(direction, normal) <= 0) return std::nullopt;
  return bounce{direction, tint_};
}

std::optional<bounce> glass::scatter(const vec3& /*point*/, const vec3& incoming, const vec3& normal,
                                     dice& random) const {
  const bool enters = dot(incoming, normal) < 0;
  const vec3 facing = enters ? normal : -normal;
  const float ratio = enters ? 1 / index_ : index_;
  const float cosine_in = -dot(incoming, facing);
  // By Snell's law. Where it has no solution, all the light is reflected.
  const float square = 1 - ratio * ratio * (1 - cosine_in * cosine_in);
  if (square > 0) {
    const float cosine_out = std::sqrt(square);
    if (random.uniform() >= reflected_share(enters ? cosine_in : cosine_out)) {
      return bounce{normalized(ratio * incoming + (ratio * cosine_in - cosine_out) * facing), white};
    }
  }
  return bounce{mirrored(incoming, facing), white};
}

std::optional<bounce> lamp::scatter(const vec3& /*point*/, const vec3& /*incoming*/, const vec3& /*normal*/,
                                    dice& /*random*/) const {
  return std::nullopt;
}

color lamp::glow() const { return light_; }

}  // namespace tracer
