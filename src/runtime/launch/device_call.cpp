#include "runtime/launch/device_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "runtime/launch/call_report.hpp"
#include "runtime/memory/redirected_calls.hpp"

namespace ferry::runtime {
namespace {

kernel_variant variant_for(const bound_call& loop, const device_state& device, const call_data& data) {
  if (loop.is_timed() && !device.info().has_ptx && !device.info().sees_host_writes) {
    throw argument_error(
        fmt::format("{}a kernel on {} can see neither a clock nor the host's memory, so no timeout can end it; unset "
                    "FERRY_TIMEOUT, or use another device",
                    prefix(label_of(loop.call().where)), device.id()));
  }
  return {data.are_apart(), loop.checked_buffers(), loop.is_timed()};
}

/// Only a loop over vectors alone may leave its failure for a later call.
bool may_stay_queued(const bound_call& loop, const call_data& data, const call_options& options) {
  const bool may_fail_for_host = !loop.code().failures.empty() && data.has_host_data();
  return !data.must_come_back() && !may_fail_for_host && !options.returns_value && loop.code().prints.empty() &&
         !loop.must_be_undoable() && !loop.is_timed() && loop.checked_buffers().empty();
}

}  // namespace

void run_on_device(bound_call& loop, device_state& device, skeleton_maker make, const call_options& options,
                   const std::function<void(device_call&)>& launch) {
  if (any_block_exists()) redirect_libc_calls();

  // Measure and merge.
  loop.prepare_for_kernel();
  call_data data(loop, device, loop.must_be_undoable());

  // Build.
  const kernel_variant variant = variant_for(loop, device, data);
  const built_program& program = loaded_module::of(loop.call()).program_for(device, variant, make, loop.call());
  device_call kernels(loop, program, variant, data);
  call_report report(loop, device, variant, options.locals, may_stay_queued(loop, data, options));
  if (report.handle() != nullptr) kernels.add_own_buffer(report.handle());

  // Upload, launch and download.
  data.upload(kernels.arguments(), options.may_stream);
  launch(kernels);
  report.check(data);
  data.download();
}

device_call::device_call(const bound_call& loop, const built_program& program, const kernel_variant& variant,
                         call_data& data)
    : loop_(loop), program_(program), data_(data), memory_(loop.code().buffers.size()) {
  const value_layout layout(code(), variant);
  values_.resize(layout.size);
  values_[value_layout::first_failure] = program.first_failure;
  std::ranges::copy(loop.bound().scalars(), values_.data() + layout.scalars);
  for (std::size_t k = 0; k < variant.checked.size(); ++k) {
    constexpr std::int64_t far = std::int64_t{1} << 62;
    const byte_range limits = loop.footprint_of(k).limits.value_or(byte_range{-far, far});
    values_[layout.limits + 2 * k] = limits.begin;
    values_[layout.limits + 2 * k + 1] = limits.end;
  }
}

void device_call::launch(std::size_t kernel, const launch_shape& shape, const own_values& own,
                         std::uint64_t iterations) {
  std::ranges::copy(own, values_.data() + value_layout::own);
  data_.launch(iterations, [&] { program_.kernels[kernel]->launch(shape, memory_, values_); });
}

}  // namespace ferry::runtime
