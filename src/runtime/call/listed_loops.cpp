#include "runtime/call/listed_loops.hpp"

#include <algorithm>
#include <ferry/guards.hpp>
#include <set>
#include <shared_mutex>

#include "runtime/kernels/prebuild.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

struct listed_image {
  loop_list loops;  ///< empty once the image is unloaded
  skeleton_chooser choose;
  std::set<std::pair<const device_state*, std::size_t>> offered;
};

struct listed_images {
  std::shared_mutex mutex;  ///< shared while a job reads an image
  std::vector<std::shared_ptr<listed_image>> all;
};

listed_images& images() {
  static auto& only = *new listed_images;
  return only;
}

loaded_module* parse_unless_unloaded(const listed_image& image, std::size_t number) {
  const std::shared_lock lock(images().mutex);
  return image.loops.empty() ? nullptr : &loaded_module::of(*image.loops[number], {});
}

prebuild_job job_for(std::shared_ptr<const listed_image> image, std::size_t number, device_state& device,
                     bool has_timeout) {
  return [image = std::move(image), number, &device, has_timeout](const std::atomic<bool>& is_cancelled) {
    try {
      loaded_module* loop = parse_unless_unloaded(*image, number);
      if (loop == nullptr) return;
      loop->build_ahead(device, {.is_timed = has_timeout && loop->code().hooks.has_back_edges},
                        image->choose(loop->code()), is_cancelled);
    } catch (const std::exception&) {
      return;  // a call that needs the kernel tries again, and the error is that call's
    }
  };
}

}  // namespace

void add_listed_loops(loop_list loops, skeleton_chooser choose) {
  if (is_forked() || loops.empty()) return;  // a child uses no GPU, and may have got the mutex locked
  stop_prebuilding_when_main_ends();
  const std::scoped_lock lock(images().mutex);
  images().all.push_back(std::make_shared<listed_image>(listed_image{loops, choose}));
}

void remove_listed_loops(const void* begin) {
  if (is_forked()) return;
  const std::scoped_lock lock(images().mutex);
  const auto found = std::ranges::find_if(
      images().all, [&](const auto& each) { return static_cast<const void*>(each->loops.data()) == begin; });
  if (found == images().all.end()) return;
  (*found)->loops = {};
  images().all.erase(found);
}

void prebuild_listed_loops(device_state& device, const detail::embedded_module* current) {
  if (!can_build_ahead(device.info())) return;
  // A large program may use few of its loops in one run. The next call that has to build starts as many again.
  constexpr std::size_t most_jobs = 128;
  const bool has_timeout = guards().timeout > 0;
  std::vector<prebuild_job> jobs;
  {
    const std::scoped_lock lock(images().mutex);
    auto in_order = images().all;
    const auto own =
        std::ranges::find_if(in_order, [&](const auto& each) { return std::ranges::count(each->loops, current) > 0; });
    if (own != in_order.end()) std::rotate(in_order.begin(), own, std::next(own));
    for (const std::shared_ptr<listed_image>& image : in_order) {
      // The loops that follow in the source are the likeliest to be called next.
      const std::size_t first = std::ranges::find(image->loops, current) - image->loops.begin();
      for (std::size_t k = 0; k < image->loops.size() && jobs.size() < most_jobs; ++k) {
        const std::size_t number = (first + k) % image->loops.size();
        if (image->offered.emplace(&device, number).second && image->loops[number] != current)
          jobs.push_back(job_for(image, number, device, has_timeout));
      }
    }
  }
  prebuild(std::move(jobs), device.info().features);
}

}  // namespace ferry::runtime
