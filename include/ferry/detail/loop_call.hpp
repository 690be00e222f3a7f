#pragma once

// What a loop's template hands to the runtime.

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <type_traits>

#include <ferry/detail/embed.hpp>
#include <ferry/device.hpp>

// Templates that take a body differ with the plugin. Under one name, link order would decide whether a loop can
// reach a device.
#ifdef FERRY_PLUGIN
#define FERRY_FLAVOR with_plugin
#else
#define FERRY_FLAVOR without_plugin
#endif

namespace ferry::detail {

struct loop_call {
  const device* target;    ///< null for this thread's default
  const void* root;        ///< the object from which the module's paths start
  embedded_module* image;  ///< null if there is no device code
  bool host_only;
  host_function on_host;  ///< null where the host runs the module too, or never gets the call
  index_box box;
  std::source_location where;
};

/// How the host folds a reduction whose type the runtime does not know.
struct host_reduction {
  void* partials;
  std::size_t partial_size;
  std::size_t partial_count;
  void (*fold_partials)(const void* root, void* partials, std::size_t count);  ///< into the first
};

void run_for_each(const loop_call& call);
/// False, with nothing done, if the loop belongs on the host. Without `result` the work stays queued.
bool reduce_on_device(const loop_call& call, void* result);
void run_for_each(const device_group& group, const loop_call& call);
bool reduce_on_device(const device_group& group, const loop_call& call, void* result);
void reduce_on_host(const loop_call& call, const host_reduction& reduction);

[[noreturn]] void throw_index_too_wide(const std::source_location& where, std::uint64_t index, bool negative, int bits,
                                       bool is_signed);
[[noreturn]] void throw_too_many_iterations(const std::source_location& where);

inline namespace FERRY_FLAVOR {

#ifdef FERRY_PLUGIN
inline constexpr bool has_plugin = true;
#else
inline constexpr bool has_plugin = false;
#endif

template <bool HostOnly, class Loop>
loop_call make_call(const device* target, const Loop& loop, const index_box& box, const std::source_location& where) {
  embedded_module* image = nullptr;
  if constexpr (has_plugin && !HostOnly) image = embed<Loop>();
  return {target, &loop, image, HostOnly, &Loop::on_host, box, where};
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail
