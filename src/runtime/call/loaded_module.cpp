#include "runtime/call/loaded_module.hpp"

#include <fmt/format.h>

#include <atomic>
#include <ferry/error.hpp>

#include "runtime/kernels/build.hpp"
#include "runtime/kernels/guarded_text.hpp"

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

std::unique_ptr<program> build_loop(device_state& device, const std::string& source, const module::module& code,
                                    const label& loop) {
  try {
    return load_or_build(device, source, {.rounds_as_host = code.rounds_as_host}, loop);
  } catch (const build_error& failed) {
    throw build_error(fmt::format("{}the loop did not build for {}: {}; try another device, and report this with the "
                                  "log:\n{}",
                                  prefix(loop), device.id(), failed.what(), failed.log()),
                      failed.log());
  }
}

}  // namespace

loaded_module::loaded_module(module::module code)
    : code_(std::move(code)),
      has_loops_(runtime::has_loops(code_)),
      may_leave_own_arrays_(runtime::may_leave_own_arrays(code_)),
      footprints_(code_) {}

std::shared_ptr<detail::embedded_module> loaded_module::embed(module::module code) {
  struct owner {
    std::unique_ptr<loaded_module> loop;
    detail::embedded_module image{.loaded = loop.get()};
  };
  const std::shared_ptr<owner> made(new owner{std::unique_ptr<loaded_module>(new loaded_module(std::move(code)))});
  return {made, &made->image};
}

loaded_module& loaded_module::of(const detail::loop_call& call) {
  const std::atomic_ref slot(call.image->loaded);
  void* known = slot.load(std::memory_order_acquire);
  if (known == nullptr) {
    std::unique_ptr<loaded_module> parsed;
    try {
      parsed.reset(new loaded_module(module::parse(call.image->module)));
    } catch (const std::runtime_error& unreadable) {
      throw build_error(fmt::format("{}the loop cannot run: {}", prefix(label_of(call.where)), unreadable.what()));
    }
    if (slot.compare_exchange_strong(known, parsed.get())) known = parsed.release();
  }
  return *static_cast<loaded_module*>(known);
}

built_program& loaded_module::program_for(device_state& device, const kernel_variant& variant, skeleton_maker make,
                                          const detail::loop_call& call) {
  const std::scoped_lock lock(mutex_);
  const std::tuple<const device_state*, kernel_variant, std::uintptr_t> key{&device, variant,
                                                                            reinterpret_cast<std::uintptr_t>(make)};
  if (const auto known = programs_.find(key); known != programs_.end()) return known->second;

  const label loop = label_of(call.where);
  const skeleton frame = make(code_, call.box.rank, device.info());
  check_device_can_run(code_, frame, variant, device, loop);
  built_program built{build_loop(device, device_text(code_, frame, device.info(), variant), code_, loop)};
  for (const char* name : frame.kernels) built.kernels.push_back(built.owner->find(name));
  built.first_failure = register_failures(code_);
  return programs_.emplace(key, std::move(built)).first->second;
}

}  // namespace ferry::runtime
