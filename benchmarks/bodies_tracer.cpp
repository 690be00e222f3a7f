// The example's path tracer, against the host's threads and against a version that was flattened for CUDA.

#include <map>

#include "../examples/path_tracer/materials.hpp"
#include "../examples/path_tracer/render.hpp"
#include "../examples/path_tracer/tree.hpp"
#include "bodies.hpp"
#include "harness.hpp"
#include "tracer_peer.hpp"

namespace {

peers::triple flat(const tracer::vec3& v) { return {v.x, v.y, v.z}; }

peers::flat_surface flat(const tracer::material& surface) {
  using enum peers::surface_kind;
  if (const auto* paint = dynamic_cast<const tracer::matte*>(&surface)) {
    const bool has_coat = dynamic_cast<const tracer::lacquer*>(paint) != nullptr;
    const bool has_squares = dynamic_cast<const tracer::tiles*>(paint) != nullptr;
    return {flat(paint->tint()), 0, has_squares ? tiles : has_coat ? lacquer : matte};
  }
  if (const auto* shiny = dynamic_cast<const tracer::metal*>(&surface)) {
    return {flat(shiny->tint()), shiny->roughness(), metal};
  }
  if (const auto* clear = dynamic_cast<const tracer::glass*>(&surface)) return {{}, clear->refractive_index(), glass};
  return {flat(dynamic_cast<const tracer::lamp&>(surface).glow()), 0, lamp};
}

/// Copies the example's own tree into arrays, with each node before its children.
class scene_flattener {
 public:
  static peers::flat_scene flattened(const tracer::scene& world) {
    scene_flattener made;
    made.add(*world.shapes, 0);
    const auto& [eye, forward, right, up] = world.view;
    const auto& [horizon, zenith, to_sun, sunlight] = world.heavens;
    return {peers::array(made.nodes_),
            peers::array(made.solids_),
            peers::array(made.surfaces_),
            {flat(eye), flat(forward), flat(right), flat(up), flat(horizon), flat(zenith), flat(to_sun), flat(sunlight),
             tracer::least_distance, tracer::longest_path}};
  }

 private:
  int add(const tracer::shape& shape, int depth) {
    if (depth > peers::deepest_tree) throw std::runtime_error("the tree is too deep for the peer's stack");
    const auto* branch = dynamic_cast<const tracer::branch*>(&shape);
    if (branch == nullptr) return ~add_solid(dynamic_cast<const tracer::solid&>(shape));
    const auto place = static_cast<int>(nodes_.size());
    nodes_.emplace_back();
    const int lower = add(branch->lower(), depth + 1);
    const int upper = add(branch->upper(), depth + 1);
    nodes_[place] = {flat(branch->bounds().low), 4 * lower + branch->axis(), flat(branch->bounds().high), upper};
    return place;
  }

  int add_solid(const tracer::solid& solid) {
    using enum peers::solid_kind;
    const auto [known, is_new] = surface_places_.emplace(solid.surface(), surfaces_.size());
    if (is_new) surfaces_.push_back(flat(*solid.surface()));
    if (const auto* ball = dynamic_cast<const tracer::sphere*>(&solid)) {
      solids_.push_back({flat(ball->center()), ball->radius(), sphere, known->second});
    } else if (const auto* post = dynamic_cast<const tracer::column*>(&solid)) {
      solids_.push_back({flat(post->top()), post->radius(), column, known->second});
    } else {
      const auto& ground = dynamic_cast<const tracer::disc&>(solid);
      solids_.push_back({flat(ground.center()), ground.radius(), disc, known->second});
    }
    return static_cast<int>(solids_.size()) - 1;
  }

  std::vector<peers::flat_node> nodes_;
  std::vector<peers::flat_solid> solids_;
  std::vector<peers::flat_surface> surfaces_;
  std::map<const tracer::material*, int> surface_places_;
};

/// Both sides draw the same numbers, so a pixel differs only once rounding has sent one of its paths another way.
template <class Pixel>
void require_same_picture(const std::vector<Pixel>& ours, const tracer::picture& host) {
  double distance = 0;
  double surplus = 0;
  double light = 0;
  for (std::size_t k = 0; k < ours.size(); ++k) {
    const tracer::color& wanted = host.pixels[k];
    const tracer::color error = tracer::color{ours[k].x, ours[k].y, ours[k].z} - wanted;
    distance += std::abs(error.x) + std::abs(error.y) + std::abs(error.z);
    surplus += error.x + error.y + error.z;
    light += wanted.x + wanted.y + wanted.z;
  }
  if (!(distance <= 0.015 * light && std::abs(surplus) <= 0.003 * light)) {
    throw std::runtime_error("a picture differs from the host's by " + std::to_string(distance / light));
  }
}

}  // namespace

void compare_path_tracers(bool is_small) {
  const int width = is_small ? 96 : 1920;
  const int height = width * 9 / 16;
  const int samples = is_small ? 4 : 32;
  const tracer::scene world = tracer::make_scene();

  tracer::picture image(width, height);
  const harness::work ours = harness::waiting_for([&] { tracer::render(world, samples, image); });
  ours();
  const double our_time = harness::median_milliseconds(ours, 3);

  tracer::picture host_image(width, height);
  const auto on_host = [&] {
    const ferry::device_scope on("host");
    tracer::render(world, samples, host_image);
  };
  const double host_time = std::min(harness::milliseconds_for(on_host), harness::milliseconds_for(on_host));
  harness::report("path tracer (host threads)", our_time, host_time);
  require_same_picture(image.pixels, host_image);
  if (is_small) return;

  const peers::flat_scene scene = scene_flattener::flattened(world);
  const peers::array<peers::triple> pixels(image.pixels.size());
  for (const bool restarts : {false, true}) {
    const auto peer = [&] { peers::trace_paths(scene, width, height, samples, restarts, pixels.data()); };
    peer();
    harness::report(restarts ? "path tracer (CUDA, restarting paths)" : "path tracer (flattened CUDA)", our_time,
                    harness::median_milliseconds(peer, 5));
    require_same_picture(pixels.to_host(), host_image);
  }
}
