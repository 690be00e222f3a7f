#include "runtime/call/loaded_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ferry/error.hpp>
#include <utility>

#include "runtime/call/listed_loops.hpp"
#include "runtime/call/race_watch.hpp"
#include "runtime/kernels/build.hpp"
#include "runtime/kernels/prebuild.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {
namespace {

void check_device_can_run(const module::module& code, const skeleton& frame, const kernel_variant& variant,
                          const device_state& device, const label& loop) {
  if (code.fp64_site != module::none && !device.info().has_fp64) {
    const module::site& site = code.sites[code.fp64_site];
    throw build_error(
        fmt::format("{}the body computes in double, and {} has no fp64; use float, and write literals as "
                    "0.7f for 0.7",
                    site.line > 0 ? prefix(site) : prefix(loop), device.id()));
  }
  const auto is_wide_atomic = [](const std::string& need) { return need == "atomics_u64" || need == "atomics_f64"; };
  if (!device.info().has_wide_atomics && std::ranges::any_of(code.hooks.needs, is_wide_atomic)) {
    throw build_error(fmt::format(
        "{}the body updates a 64-bit value atomically, and {} has no such atomics; use a 32-bit type, or a reduction",
        prefix(loop), device.id()));
  }
  const std::size_t buffers = code.buffers.size() + frame.own_buffers + (variant.reports(code) ? 1 : 0);
  const std::size_t bytes = sizeof(std::uint64_t) * (buffers + value_layout(code, variant).size);
  if (bytes > device.info().most_parameter_bytes) {
    throw build_error(
        fmt::format("{}the body's {} arrays and {} values need {} bytes of parameters, and {} takes {}; "
                    "split the loop, or put small arrays into one",
                    prefix(loop), code.buffers.size(), code.scalars.size(), bytes, device.id(),
                    device.info().most_parameter_bytes));
  }
}

obtained_program build_loop(device_state& device, const std::string& source, const build_options& options,
                            const label& loop, const module::module& code) {
  try {
    return obtain_program(device, source, options, loop, options.is_cancelled != nullptr, code.may_divide_by_zero);
  } catch (const build_error& failed) {
    // No query tells this limit. Many of AMD's GPUs have just under 128 KiB, which holds spilled registers too.
    constexpr std::int64_t most_private_bytes_anywhere = std::int64_t{120} << 10;
    if (device.info().is_gpu && code.private_bytes > most_private_bytes_anywhere) {
      throw build_error(fmt::format("{}the loop did not build for {}, probably because each iteration has {} KiB of "
                                    "local arrays; give each a slice of a vector instead. The log:\n{}",
                                    prefix(loop), device.id(), code.private_bytes >> 10, failed.log()),
                        failed.log());
    }
    throw build_error(fmt::format("{}the loop did not build for {}: {}; try another device, and report this with the "
                                  "log:\n{}",
                                  prefix(loop), device.id(), failed.what(), failed.log()),
                      failed.log());
  }
}

}  // namespace

loaded_module::loaded_module(module::module code, std::uint64_t shared_updates)
    : code_(std::move(code)), footprints_(code_), schedules_(code_, shared_updates) {}

std::shared_ptr<detail::embedded_module> loaded_module::embed(module::module code, std::uint64_t shared_updates) {
  struct owner {
    std::unique_ptr<loaded_module> loop;
    detail::embedded_module image{.loaded = loop.get()};
  };
  const std::shared_ptr<owner> made(
      new owner{std::unique_ptr<loaded_module>(new loaded_module(std::move(code), shared_updates))});
  return {made, &made->image};
}

loaded_module& loaded_module::of(detail::embedded_module& image, const std::source_location& where) {
  const std::atomic_ref slot(image.loaded);
  void* known = slot.load(std::memory_order_acquire);
  if (known == nullptr) {
    if (const char* refusal = detail::refusal_in(image)) throw build_error(refusal);
    std::unique_ptr<loaded_module> parsed;
    try {
      parsed.reset(new loaded_module(module::parse(image.module), 0));
    } catch (const std::runtime_error& unreadable) {
      throw build_error(fmt::format("{}the loop cannot run: {}", prefix(label_of(where)), unreadable.what()));
    }
    if (slot.compare_exchange_strong(known, parsed.get())) known = parsed.release();
  }
  return *static_cast<loaded_module*>(known);
}

detail::embedded_module& loaded_module::adapted_to(const dependence_verdict& verdict,
                                                   const detail::embedded_module& image) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<detail::embedded_module>& adapted = adapted_[verdict];
  if (adapted != nullptr) return *adapted;
  module::module code = code_;
  code.runs_in_order = (verdict.shared_updates & code.serial_updates) != 0;
  if (verdict.shared_updates != 0 && !code.runs_in_order) {
    code.hooks = code.atomic_hooks;
    code.hooks.preamble +=
        fmt::format("#define FERRY_IS_SHARED(number) (({:#x}ul >> (number) % 64 & 1) != 0)\n", verdict.shared_updates);
  }
  if (verdict.doubtful_buffers != 0) add_race_watch(code, verdict);
  adapted = embed(std::move(code), verdict.shared_updates);
  adapted->globals = image.globals;
  adapted->without_access_checks = image.without_access_checks;
  return *adapted;
}

loaded_module::program_slot& loaded_module::slot_for(const device_state& device, const kernel_variant& variant,
                                                     const void* skeleton) {
  const std::scoped_lock lock(mutex_);
  return programs_[{&device, variant, reinterpret_cast<std::uintptr_t>(skeleton)}];
}

/// `is_cancelled` is given only for a build ahead.
void loaded_module::fill(program_slot& slot, device_state& device, const kernel_variant& variant, const skeleton& frame,
                         const label& loop, const std::atomic<bool>* is_cancelled) {
  check_device_can_run(code_, frame, variant, device, loop);
  obtained_program obtained =
      build_loop(device, device_text(code_, frame, device.info(), variant),
                 {.rounds_as_host = code_.rounds_as_host, .is_cancelled = is_cancelled}, loop, code_);
  built_program built{std::move(obtained.made)};
  for (const char* name : frame.kernels) built.kernels.push_back(built.owner->find(name));
  built.first_failure = register_failures(code_);
  slot.built = std::move(built);
  slot.is_uncounted = obtained.was_compiled;
}

/// A kernel that needs many registers may allow smaller groups than its device. Then the skeleton is made again, as
/// for a device with that limit.
void loaded_module::fill_to_fit(program_slot& slot, device_state& device, const kernel_variant& variant,
                                const auto& make_frame, const label& loop, const std::atomic<bool>* is_cancelled) {
  program_slot trial;
  device_info limits = device.info();
  for (std::string built_text;;) {
    const skeleton& frame = make_frame(limits);
    if (trial.built.owner != nullptr && frame.text == built_text) break;
    fill(trial, device, variant, frame, loop, is_cancelled);
    if (!limits.is_gpu || limits.features.runs_largest_groups) break;
    built_text = frame.text;
    for (const std::unique_ptr<kernel>& each : trial.built.kernels)
      limits.largest_group = std::clamp(each->largest_group(), 1U, limits.largest_group);
  }
  if (limits.largest_group < device.info().largest_group) trial.built.narrowed = std::move(limits);
  slot.built = std::move(trial.built);
  slot.is_uncounted = trial.is_uncounted;
}

built_program& loaded_module::program_in(program_slot& slot, device_state& device, const kernel_variant& variant,
                                         const detail::loop_call& call, const auto& make_frame) {
  const std::scoped_lock lock(slot.mutex);
  if (slot.built.owner == nullptr) {
    prebuild_listed_loops(device, call.image);
    fill_to_fit(slot, device, variant, make_frame, label_of(call.where), nullptr);
  }
  if (std::exchange(slot.is_uncounted, false)) ++totals().builds;
  return slot.built;
}

built_program& loaded_module::program_for(device_state& device, const kernel_variant& variant, skeleton_maker make,
                                          const detail::loop_call& call) {
  return program_in(slot_for(device, variant, reinterpret_cast<const void*>(make)), device, variant, call,
                    [&](const device_info& limits) { return make(code_, call.box.rank, limits); });
}

built_program& loaded_module::program_for(device_state& device, const kernel_variant& variant, const skeleton& frame,
                                          const detail::loop_call& call) {
  return program_in(slot_for(device, variant, &frame), device, variant, call,
                    [&](const device_info& /*limits*/) -> const skeleton& { return frame; });
}

// A job has its own text, since a module that was made at run time may be gone before the job starts.
void loaded_module::start_builds(device_state& device, const kernel_variant& variant,
                                 std::span<const skeleton* const> frames) const {
  if (frames.empty() || !can_build_ahead(device.info())) return;
  std::vector<prebuild_job> jobs;
  for (const skeleton* frame : frames) {
    jobs.emplace_back([&device, text = device_text(code_, *frame, device.info(), variant),
                       rounds_as_host = code_.rounds_as_host](const std::atomic<bool>& is_cancelled) {
      try {
        obtain_program(device, text, {.rounds_as_host = rounds_as_host, .is_cancelled = &is_cancelled}, {}, true);
      } catch (const std::exception&) {
        return;  // the call that needs the kernel tries again
      }
    });
  }
  prebuild(std::move(jobs), device.info().features);
}

void loaded_module::build_ahead(device_state& device, const kernel_variant& variant, skeleton_maker make,
                                const std::atomic<bool>& is_cancelled) {
  program_slot& slot = slot_for(device, variant, reinterpret_cast<const void*>(make));
  const std::unique_lock lock(slot.mutex, std::try_to_lock);
  if (!lock || slot.built.owner != nullptr) return;
  // No call has named the loop yet, so the trace gives a line of its body.
  const auto site = std::ranges::find_if(code_.sites, [](const module::site& each) { return each.line > 0; });
  const label loop = site != code_.sites.end() ? label{{}, site->file, static_cast<unsigned>(site->line)} : label{};
  fill_to_fit(
      slot, device, variant, [&](const device_info& limits) { return make(code_, code_.rank, limits); }, loop,
      &is_cancelled);
}

}  // namespace ferry::runtime
