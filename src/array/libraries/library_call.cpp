#include "array/libraries/library_call.hpp"

#include <algorithm>

#include <ferry/error.hpp>

#include "array/strides.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::nd {

runtime::device_state& device_for_library(const device& home, dtype type) {
  if (home.has_fp64() || part_type(type) != dtype::float64) return home.state();
  if (home.is_automatic()) return runtime::host_device();
  throw build_error("the arrays hold doubles, and " + home.id() + " has no fp64; use float32 or complex64");
}

library_call::~library_call() {
  for (const placed& each : placed_) each.contents->memory->get().note_use(device_, each.is_written);
}

runtime::memory_handle library_call::place(const node_ptr& stored, use how) {
  runtime::storage& memory = stored->memory->get();
  const runtime::label what{"a library's operand"};
  if (device_.is_host()) {
    placed_.push_back({stored, how != use::read, memory.hold_for_loop(how != use::read, what)});
    return memory.host_data;
  }
  runtime::memory_handle handle = memory.place_on(device_, what, [&] { return how == use::overwrite; });
  placed_.push_back({stored, how != use::read, nullptr});
  return handle;
}

runtime::memory_handle library_call::scratch(std::size_t bytes) {
  const auto count = static_cast<std::int64_t>(std::max<std::size_t>(bytes, 1));
  return overwrite(fresh_node(dtype::uint8, row_major({count}), ferry::device(device_)));
}

}  // namespace ferry::nd
