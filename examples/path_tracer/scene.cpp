#include "scene.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "dice.hpp"
#include "materials.hpp"
#include "tree.hpp"

namespace tracer {
namespace {

using shape_list = std::vector<std::unique_ptr<shape>>;

constexpr float full_turn = 2 * std::numbers::pi_v<float>;

vec3 on_circle(float radius, float angle, float height) {
  return {radius * std::cos(angle), height, radius * std::sin(angle)};
}

/// Each bead is a golden angle after the last, as a sunflower's seeds are. So every 21st lies on the same arm.
void add_beads(shape_list& shapes) {
  constexpr color paints[] = {{0.80F, 0.07F, 0.05F}, {0.90F, 0.33F, 0.03F}, {0.90F, 0.68F, 0.10F},
                              {0.85F, 0.82F, 0.75F}, {0.04F, 0.50F, 0.42F}, {0.03F, 0.22F, 0.60F},
                              {0.25F, 0.06F, 0.40F}};
  const auto clear = std::make_shared<glass>(1.5F);
  const auto steel = std::make_shared<metal>(color{0.85F, 0.87F, 0.90F}, 0.03F);
  const auto ember = std::make_shared<lamp>(color{4.0F, 2.4F, 1.0F});
  dice random(1);
  for (int k = 22; k < 522; ++k) {
    const float share = random.uniform();
    std::shared_ptr<const material> surface = std::make_shared<lacquer>(paints[k * 8 % 21 / 3]);
    if (share < 0.2F) surface = share < 0.05F ? ember : share < 0.13F ? std::shared_ptr<material>(clear) : steel;
    const float radius = 0.2F + 0.07F * random.uniform();
    const float angle = static_cast<float>(k) * full_turn * (2 - std::numbers::phi_v<float>);
    const vec3 center = on_circle(0.34F * std::sqrt(static_cast<float>(k)), angle, radius);
    shapes.push_back(std::make_unique<sphere>(center, radius, std::move(surface)));
  }
}

void add_columns(shape_list& shapes) {
  constexpr int count = 18;
  const auto stone = std::make_shared<matte>(color{0.78F, 0.74F, 0.68F});
  const auto gold = std::make_shared<metal>(color{0.95F, 0.70F, 0.30F}, 0.08F);
  const auto lantern = std::make_shared<lamp>(color{5.0F, 3.8F, 2.2F});
  for (int k = 0; k < count; ++k) {
    const float angle = full_turn * static_cast<float>(k) / count;
    // The ring is open towards the camera.
    if (std::sin(angle) > 0.4F) continue;
    shapes.push_back(std::make_unique<column>(on_circle(9, angle, 0.25F), 0.65F, stone));
    shapes.push_back(std::make_unique<column>(on_circle(9, angle, 2.2F), 0.42F, stone));
    const std::shared_ptr<material> crown = k % 2 == 0 ? std::shared_ptr<material>(gold) : lantern;
    shapes.push_back(std::make_unique<sphere>(on_circle(9, angle, 2.7F), 0.5F, crown));
  }
}

camera looking_at(const vec3& target, const vec3& eye, float half_width) {
  const vec3 forward = normalized(target - eye);
  const vec3 right = half_width * normalized(cross(forward, {0, 1, 0}));
  return {eye, forward, right, cross(right, forward)};
}

}  // namespace

ray camera::ray_through(float across, float upward) const {
  return {eye, normalized(forward + across * right + upward * up)};
}

color sky::light_from(const vec3& direction) const {
  // The sun is a wide haze, since few paths would find a small one.
  const float haze = std::max(0.0F, 5 * dot(direction, to_sun) - 4);
  return blend(horizon, zenith, std::sqrt(std::max(0.0F, direction.y))) + haze * haze * sunlight;
}

scene make_scene() {
  shape_list shapes;
  shapes.push_back(std::make_unique<disc>(vec3{}, 300, std::make_shared<tiles>(color{0.13F, 0.14F, 0.17F})));
  shapes.push_back(
      std::make_unique<column>(vec3{0, 0.45F, 0}, 1.2F, std::make_shared<metal>(color{0.95F, 0.64F, 0.45F}, 0.15F)));
  shapes.push_back(std::make_unique<sphere>(vec3{0, 2.06F, 0}, 1.6F, std::make_shared<glass>(1.5F)));
  add_beads(shapes);
  add_columns(shapes);
  return {.shapes = make_tree(shapes),
          .view = looking_at({0, 0.2F, 0}, {2.5F, 4.6F, 15}, 0.6F),
          .heavens = {.horizon = {0.75F, 0.36F, 0.20F},
                      .zenith = {0.02F, 0.10F, 0.36F},
                      .to_sun = normalized({-1, 0.65F, 0.35F}),
                      .sunlight = {11, 8.5F, 6}}};
}

}  // namespace tracer
