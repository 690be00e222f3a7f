#include "cuda_calls.hpp"
#include "tracer_peer.hpp"

namespace peers {
namespace {

__device__ triple operator+(triple a, triple b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ triple operator-(triple a, triple b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ triple operator*(triple a, triple b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
__device__ triple operator*(float scale, triple a) { return {scale * a.x, scale * a.y, scale * a.z}; }
__device__ float dot(triple a, triple b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ triple normalized(triple a) { return rsqrtf(dot(a, a)) * a; }
__device__ triple mirrored(triple incoming, triple normal) { return incoming - 2 * dot(incoming, normal) * normal; }

__device__ unsigned scrambled(unsigned bits) {
  bits = (bits ^ bits >> 16) * 0x85ebca6bU;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
  return bits ^ bits >> 16;
}

__device__ float uniform(unsigned& counter) {
  counter += 0x9e3779b9U;
  return static_cast<float>(scrambled(counter) >> 8) * 0x1p-24F;
}

__device__ triple random_direction(unsigned& counter) {
  const float height = 2 * uniform(counter) - 1;
  float sine;
  float cosine;
  sincospif(2 * uniform(counter), &sine, &cosine);
  const float radius = sqrtf(1 - height * height);
  return {radius * cosine, height, radius * sine};
}

__device__ float reflected_share(float cosine) {
  const float slant = 1 - cosine;
  return 0.04F + 0.96F * (slant * slant) * (slant * slant) * slant;
}

struct device_scene {
  const flat_node* __restrict__ nodes;
  const flat_solid* __restrict__ solids;
  const flat_surface* __restrict__ surfaces;
  flat_view view;
};

struct path_state {
  triple origin;
  triple direction;
  triple tint;
  int bounces_left;
};

/// The normal is worked out later, and only for the nearest solid.
struct flat_contact {
  float distance = 1e30F;
  int solid = -1;
  bool is_level = false;
};

__device__ void intersect_solid(const device_scene& scene, int place, const path_state& path, float inverse_y,
                                flat_contact& nearest) {
  const flat_solid solid = scene.solids[place];
  const float least = scene.view.least_distance;
  const float square = solid.radius * solid.radius;
  const triple start = path.origin - solid.center;
  const auto offer = [&](float distance, bool is_level) {
    if (distance > least && distance < nearest.distance) nearest = {distance, place, is_level};
  };
  if (solid.kind == solid_kind::sphere) {
    const float closest = -dot(start, path.direction);
    const triple miss = start + closest * path.direction;
    const float inside = square - dot(miss, miss);
    if (inside <= 0) return;
    const float half_chord = sqrtf(inside);
    offer(closest - half_chord > least ? closest - half_chord : closest + half_chord, false);
    return;
  }
  const float to_top = -start.y * inverse_y;
  const triple offset = start + to_top * path.direction;
  if (path.direction.y < 0 && offset.x * offset.x + offset.z * offset.z <= square) offer(to_top, true);
  if (solid.kind == solid_kind::disc) return;

  const triple step = path.direction;
  const float slowness = 1 / (step.x * step.x + step.z * step.z);
  const float closest = -(start.x * step.x + start.z * step.z) * slowness;
  const triple miss = start + closest * step;
  const float inside = square - (miss.x * miss.x + miss.z * miss.z);
  if (!(inside > 0)) return;
  const float distance = closest - sqrtf(inside * slowness);
  const float height = path.origin.y + distance * step.y;
  if (height >= 0 && height <= solid.center.y) offer(distance, false);
}

/// A warp descends until each of its threads has a solid, and then tests those together.
__device__ flat_contact nearest_contact(const device_scene& scene, const path_state& path) {
  constexpr int done = INT_MIN;
  const triple step = path.direction;
  const triple inverse{1 / step.x, 1 / step.y, 1 / step.z};
  const int ascents = (step.x >= 0) | (step.y >= 0) << 1 | (step.z >= 0) << 2;
  flat_contact nearest;
  int stack[deepest_tree + 1];
  int size = 0;
  stack[size++] = done;
  for (int at = 0;; at = stack[--size]) {
    while (at >= 0) {
      const flat_node node = scene.nodes[at];
      const triple a = (node.low - path.origin) * inverse;
      const triple b = (node.high - path.origin) * inverse;
      const float entry = fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fmaxf(fminf(a.z, b.z), 0));
      const float exit = fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fminf(fmaxf(a.z, b.z), nearest.distance));
      if (entry <= exit) {
        const int lower = node.lower_and_axis >> 2;
        const bool ascends = ascents >> (node.lower_and_axis & 3) & 1;
        stack[size++] = ascends ? node.upper : lower;
        at = ascends ? lower : node.upper;
      } else {
        at = stack[--size];
      }
    }
    if (at == done) return nearest;
    intersect_solid(scene, ~at, path, inverse.y, nearest);
  }
}

__device__ triple through_glass(triple incoming, triple normal, float index, unsigned& counter) {
  const bool enters = dot(incoming, normal) < 0;
  const triple facing = (enters ? 1.0F : -1.0F) * normal;
  const float ratio = enters ? 1 / index : index;
  const float cosine_in = -dot(incoming, facing);
  const float square = 1 - ratio * ratio * (1 - cosine_in * cosine_in);
  if (square > 0) {
    const float cosine_out = sqrtf(square);
    if (uniform(counter) >= reflected_share(enters ? cosine_in : cosine_out)) {
      return normalized(ratio * incoming + (ratio * cosine_in - cosine_out) * facing);
    }
  }
  return mirrored(incoming, facing);
}

/// Follows the path to its next surface, and says whether it goes on. One that ends adds its light to `sum`.
__device__ bool advance(const device_scene& scene, path_state& path, unsigned& counter, triple& sum) {
  const flat_view& view = scene.view;
  const flat_contact nearest = nearest_contact(scene, path);
  const triple incoming = path.direction;
  if (nearest.solid < 0) {
    const float haze = fmaxf(0, 5 * dot(incoming, view.to_sun) - 4);
    const triple sky = view.horizon + sqrtf(fmaxf(0, incoming.y)) * (view.zenith - view.horizon);
    sum = sum + path.tint * (sky + haze * haze * view.sunlight);
    return false;
  }
  const flat_solid solid = scene.solids[nearest.solid];
  const flat_surface surface = scene.surfaces[solid.surface];
  if (surface.kind == surface_kind::lamp) {
    sum = sum + path.tint * surface.tint;
    return false;
  }
  path.origin = path.origin + nearest.distance * incoming;
  triple normal = (1 / solid.radius) * (path.origin - solid.center);
  if (solid.kind == solid_kind::column) normal.y = 0;
  if (nearest.is_level) normal = {0, 1, 0};

  const bool has_coat = surface.kind == surface_kind::lacquer || surface.kind == surface_kind::tiles;
  if (surface.kind == surface_kind::glass) {
    path.direction = through_glass(incoming, normal, surface.amount, counter);
  } else if (has_coat && uniform(counter) < reflected_share(-dot(incoming, normal))) {
    path.direction = mirrored(incoming, normal);
  } else {
    const bool is_metal = surface.kind == surface_kind::metal;
    const triple aim = is_metal ? mirrored(incoming, normal) : normal;
    path.direction = normalized(aim + (is_metal ? surface.amount : 0.999F) * random_direction(counter));
    if (is_metal && dot(path.direction, normal) <= 0) return false;
    path.tint = path.tint * surface.tint;
  }
  if (surface.kind == surface_kind::tiles) {
    const int square = static_cast<int>(floorf(0.5F * path.origin.x) + floorf(0.5F * path.origin.z));
    if (square % 2 != 0) path.tint = 0.45F * path.tint;
  }
  return --path.bounces_left > 0;
}

template <bool Restarts>
__global__ void paths_kernel(const device_scene scene, int width, int height, int samples,
                             triple* __restrict__ pixels) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const flat_view& view = scene.view;
  const float pixel_size = 2.0F / width;
  unsigned counter = scrambled(y * width + x);
  const auto new_path = [&] {
    const float across = (x + uniform(counter) - 0.5F * width) * pixel_size;
    const float upward = (0.5F * height - y - uniform(counter)) * pixel_size;
    const triple direction = normalized(view.forward + across * view.right + upward * view.up);
    return path_state{view.eye, direction, {1, 1, 1}, view.longest_path};
  };
  triple sum{};
  if constexpr (Restarts) {
    path_state path = new_path();
    for (int sample = 0; sample < samples;) {
      if (!advance(scene, path, counter, sum)) {
        path = new_path();
        ++sample;
      }
    }
  } else {
    for (int sample = 0; sample < samples; ++sample) {
      path_state path = new_path();
      while (advance(scene, path, counter, sum)) continue;
    }
  }
  pixels[y * width + x] = (1.0F / samples) * sum;
}

}  // namespace

void trace_paths(const flat_scene& scene, int width, int height, int samples, bool restarts, triple* pixels) {
  const dim3 tile(8, 8);  // A warp's rays are most alike if its pixels are close.
  const dim3 tiles(blocks(width, tile.x), blocks(height, tile.y));
  const device_scene seen{scene.nodes.data(), scene.solids.data(), scene.surfaces.data(), scene.view};
  (restarts ? paths_kernel<true> : paths_kernel<false>)<<<tiles, tile>>>(seen, width, height, samples, pixels);
  finish();
}

}  // namespace peers
