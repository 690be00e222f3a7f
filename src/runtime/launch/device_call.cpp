#include "runtime/launch/device_call.hpp"

#include <algorithm>
#include <bit>

#include "runtime/devices/interrupts.hpp"
#include "runtime/kernels/device_text.hpp"
#include "runtime/launch/call_report.hpp"
#include "runtime/memory/redirected_calls.hpp"
#include "runtime/memory/resident.hpp"
#include "support/report.hpp"

namespace ferry::runtime {
namespace {

/// Cuts along the slowest dimensions, so that the slices follow each other as the iterations do.
void for_each_slice(const chunk& whole, std::uint64_t most, const std::function<void(const chunk&)>& launch) {
  if (whole.box.size() <= most) return launch(whole);
  std::size_t axis = 0;
  while (whole.box.count[axis] == 1) ++axis;
  const std::uint64_t count = whole.box.count[axis];
  const std::uint64_t longest = std::max<std::uint64_t>(most / (whole.box.size() / count), 1);
  const std::uint64_t step = (count - 1) / ((count - 1) / longest + 1) + 1;
  for (std::uint64_t done = 0; done < count; done += step) {
    chunk part{whole.box, whole.is_first && done == 0, whole.is_last && count - done <= step};
    part.box.first[axis] += done;
    part.box.count[axis] = std::min(step, count - done);
    for_each_slice(part, most, launch);
  }
}

/// Only a loop over vectors alone may leave its failure for a later call, and only if that is no exit.
bool may_stay_queued(const bound_call& loop, const call_data& data, const kernel_variant& variant,
                     const call_options& options) {
  const bool may_fail_for_host = !loop.code().failures.empty() && (data.has_host_data() || loop.code().buffers.empty());
  return !data.must_come_back() && !may_fail_for_host && !options.returns_value && !needs_own_report(loop.code()) &&
         !may_end_process(loop.code()) && !loop.must_be_undoable() && !variant.is_timed && variant.checked.empty();
}

}  // namespace

void run_on_device(bound_call& loop, device_state& device, skeleton_maker make, const call_options& options,
                   const std::function<void(device_call&)>& launch) try {
  if (any_block_exists()) {
    redirect_libc_calls();
    let_go_of_old_storage();
  }

  // Measure and merge.
  loop.prepare_for_kernel(device);
  call_data data(loop, device, loop.must_be_undoable());

  // Build.
  guard_plan plan(loop, device, options.checks_indices, options.locals.size());
  plan.variant.are_apart = data.are_apart();
  const built_program* chosen = options.choose_program ? options.choose_program(plan) : nullptr;
  const built_program& program =
      chosen != nullptr ? *chosen : loaded_module::of(loop.call()).program_for(device, plan.variant, make, loop.call());
  device_call kernels(loop, device, program, plan, options.locals, data);
  if (plan.interrupts) listen_for_interrupts();
  call_report report(loop, device, plan, options.locals, may_stay_queued(loop, data, plan.variant, options));
  if (report.handle() != nullptr) kernels.add_own_buffer(report.handle());
  if (plan.variant.is_stoppable) kernels.add_own_buffer(device.interrupt_word());

  // Upload, launch and download.
  data.upload(kernels.arguments(), options.may_stream);
  if (is_reporting()) report_call(device.id(), label_of(loop.call().where));
  if (loop.memo != nullptr) {
    loop.memo->is_repeatable = may_stay_queued(loop, data, plan.variant, options) && loop.code().failures.empty() &&
                               !plan.is_needed() && !plan.interrupts && data.describe_in(*loop.memo);
  }
  launch(kernels);
  try {
    report.check(data);
  } catch (const process_ending&) {
    data.download();  // Handlers of the exit may look at what the loop has written.
    throw;
  }
  data.download();
  report.check_interrupts();
} catch (const process_ending& asked) {
  asked.carry_out();
}

device_call::device_call(const bound_call& loop, device_state& device, const built_program& program,
                         const guard_plan& plan, std::span<const local_argument> locals, call_data& data)
    : loop_(loop), device_(device), program_(program), plan_(plan), data_(data), memory_(loop.code().buffers.size()) {
  const value_layout layout(code(), plan.variant);
  values_.resize(layout.size);
  values_[value_layout::first_failure] = program.first_failure | std::uint64_t{plan.interrupts.value_or(0)} << 32;
  std::ranges::copy(loop.bound().scalars(), values_.data() + layout.scalars);
  std::size_t slot = layout.limits;
  const auto add_limits = [&](byte_range limits) {
    values_[slot++] = limits.begin;
    values_[slot++] = limits.end;
  };
  for (std::size_t k = 0; k < plan.variant.checked.size(); ++k) add_limits(limits_of(loop, k));
  for (const local_argument& each : locals.first(plan.variant.locals)) add_limits(moved(each.bytes, each.tag));
}

void device_call::for_each_chunk(const std::function<void(const chunk&)>& launch) {
  if (!plan_.is_sliced()) return data_.for_each_chunk(arguments(), launch);
  data_.for_each_chunk(arguments(), [&](const chunk& part) { for_each_slice(part, plan_.slice, launch); });
}

void device_call::launch(std::size_t kernel, const launch_shape& shape, const own_values& own,
                         std::uint64_t iterations) {
  if (plan_.backlog > 0)
    after_first_write([&] { device_.add_backlog(plan_.backlog * static_cast<double>(iterations)); });
  if (plan_.interrupts && *plan_.interrupts != interrupt_count()) device_.throw_stopped();
  std::ranges::copy(own, values_.data() + value_layout::own);
  const std::vector<memory_handle>& buffers = takes_addresses(device_.info()) ? addresses() : memory_;
  if (loop_.memo != nullptr) loop_.memo->note_launch(*program_.kernels[kernel], shape, buffers, values_);
  data_.launch(iterations, [&] { program_.kernels[kernel]->launch(shape, buffers, values_); });
}

const std::vector<memory_handle>& device_call::addresses() {
  addresses_ = memory_;
  for (std::size_t k = 0; k < code().buffers.size(); ++k)
    addresses_[k] = std::bit_cast<memory_handle>(std::bit_cast<std::int64_t>(memory_[k]) + shift_of(k));
  return addresses_;
}

}  // namespace ferry::runtime
