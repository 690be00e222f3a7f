#include "render.hpp"

#include <ferry/ferry.hpp>

#include "dice.hpp"
#include "materials.hpp"

namespace tracer {
namespace {

/// The light that arrives at the ray's origin from its direction.
color radiance(const scene& world, const ray& path, int bounces_left, dice& random) {
  if (bounces_left == 0) return {};
  contact nearest;
  world.shapes->intersect(path, nearest);
  if (nearest.surface == nullptr) return world.heavens.light_from(path.direction);

  const vec3 point = path.at(nearest.distance);
  const std::optional<bounce> next = nearest.surface->scatter(point, path.direction, nearest.normal, random);
  if (!next) return nearest.surface->glow();
  return next->tint * radiance(world, ray(point, next->direction), bounces_left - 1, random);
}

}  // namespace

void render(const scene& world, int samples, picture& image) {
  const int width = image.width;
  const int height = image.height;
  ferry::parallel_for(ferry::extent{height, width}, [&](int y, int x) {
    dice random(y * width + x);
    const float pixel_size = 2.0F / width;
    color sum;
    for (int sample = 0; sample < samples; ++sample) {
      const float across = (x + random.uniform() - 0.5F * width) * pixel_size;
      const float upward = (0.5F * height - y - random.uniform()) * pixel_size;
      sum = sum + radiance(world, world.view.ray_through(across, upward), longest_path, random);
    }
    image.pixels[y * width + x] = (1.0F / samples) * sum;
  });
}

}  // namespace tracer
