#include "program/kernel_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <ferry/detail/group_call.hpp>
#include <ferry/error.hpp>

#include "loops/groups.hpp"
#include "module/hash.hpp"
#include "program/compile.hpp"
#include "runtime/call/loaded_module.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/kernels/build.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/launch/guard_plan.hpp"
#include "runtime/transfers/call_data.hpp"
#include "support/os/process.hpp"
#include "support/recent_set.hpp"

namespace ferry::source {
namespace {

using detail::kernel_argument;

ferry::role role_of(const module::parameter& of) {
  if (of.writes) return of.reads ? role::input_output : role::output;
  return of.reads ? role::input : role::unused;
}

// Programs of the same text share what is built, also one after the other.
constexpr std::size_t most_kept = 128;

std::shared_ptr<detail::embedded_module> image_of(const std::string& module_text) {
  static auto& images = *new runtime::recent_set<detail::embedded_module>(most_kept);
  return images.find(module::hash_of(module_text),
                     [&] { return runtime::loaded_module::embed(module::parse(module_text)); });
}

std::shared_ptr<runtime::program> built_on(runtime::device_state& device, const module::compile_reply& reply,
                                           const std::string& path) {
  static auto& programs = *new runtime::recent_set<runtime::program>(most_kept);
  try {
    return programs.find(module::hash_of(reply.text) + device.id() + " " + reply.build_options, [&] {
      return runtime::load_or_build(device, reply.text, {.of_opencl_c = reply.build_options}, {path});
    });
  } catch (const build_error& failed) {
    throw build_error(fmt::format("{} does not build for {}: {}\n{}", path, device.id(), failed.what(), failed.log()),
                      failed.log());
  }
}

void note_unguarded(const runtime::device_state& device, const std::string& kernel, const error& reason) {
  if (runtime::is_tracing()) runtime::trace_note(device.id(), "unguarded", {kernel}, reason.what());
}

}  // namespace

/// One call, whose grid and arguments have been checked.
struct kernel_state::launch {
  launch(const module::signature& signature, runtime::device_state& on, const detail::located_grid& range,
         std::span<const kernel_argument> arguments)
      : target(on),
        wanted(with_required_group(signature, range)),
        where(range.where),
        has_group(wanted.group.rank() != 0),
        shape(detail::check_grid(&target, wanted, where)),
        given(arguments),
        checked(signature, arguments, shape, wanted.items.rank(), where) {}

  detail::loop_call call_of(const prepared& kernel) const {
    const auto& [items, group, offset, local_bytes] = shape;
    return {&target, checked.block(), kernel.image.get(),
            false,   nullptr,         {3, {offset[0], offset[1], offset[2]}, {items[0], items[1], items[2]}},
            where};
  }

  /// Its library has room for the warps of so many items, and its indices have no place for an offset.
  void check_for_cuda(const std::string& kernel) const {
    constexpr std::uint64_t most_items = 1024;
    const std::string subject = runtime::prefix(runtime::label_of(where)) + kernel;
    if (shape.group[0] * shape.group[1] * shape.group[2] > most_items) {
      throw argument_error(
          fmt::format("{} is CUDA C++, whose blocks have at most {} threads; use smaller groups", subject, most_items));
    }
    if ((shape.offset[0] | shape.offset[1] | shape.offset[2]) != 0)
      throw argument_error(subject + " is CUDA C++, whose grids have no offset; pass it as an argument");
  }

  /// A driver that is left to choose takes no account of the kernel's private arrays.
  void make_room_for_arrays(const prepared& kernel) {
    const runtime::device_info& info = target.state().info();
    const std::uint64_t most =
        loops::most_items_for_arrays(runtime::loaded_module::of(call_of(kernel)).code(), info) / 2;
    if (has_group || most >= std::min<std::uint64_t>(info.largest_group, call_of(kernel).box.size())) return;
    runtime::pick_group(shape, most);
    checked.set_shape(shape);
    has_group = true;
  }

  device target;
  grid wanted;
  std::source_location where;
  bool has_group;
  detail::group_shape shape;
  std::span<const kernel_argument> given;
  call_arguments checked;
};

grid with_required_group(const module::signature& signature, const detail::located_grid& range) {
  const auto& [x, y, z] = signature.required_group;
  grid wanted = range.wanted;
  if (x == 0) return wanted;
  const std::size_t rank = wanted.items.rank();
  if (wanted.group.rank() == 0)
    wanted.group = rank == 1 ? grid_sizes{x} : rank == 2 ? grid_sizes{x, y} : grid_sizes{x, y, z};
  for (std::size_t k = 0; k < 3; ++k) {
    if ((k < rank ? wanted.group[k] : 1) == signature.required_group[k]) continue;
    throw argument_error(fmt::format("{}{} requires groups of {}; give the grid that group, or none",
                                     runtime::prefix(runtime::label_of(range.where)), signature.name,
                                     fmt::join(signature.required_group, " x ")));
  }
  return wanted;
}

kernel_state::kernel_state(std::shared_ptr<const module::compile_request> source, const std::string& name,
                           checking checks)
    : source_(std::move(source)), name_(name), checks_(checks) {
  module::compile_request request = *source_;
  request.task = module::compile_task::analyze;
  request.kernels = {name};
  const module::compile_reply reply = compile(request);
  if (is_opencl_c() && std::ranges::count(reply.names, name) == 0) {
    throw argument_error(
        fmt::format("'{}' in {} is no kernel; its kernels are {}", name, request.path, fmt::join(reply.names, ", ")));
  }
  signature_ = reply.signatures.front();
  for (const module::parameter& each : signature_.parameters)
    parameters_.push_back({each.name, each.type, role_of(each)});
}

runtime::device_state& kernel_state::choose_device(const device* target) const {
  runtime::device_state* named = runtime::named_device(target);
  runtime::device_state& chosen = named != nullptr ? *named : runtime::automatic_source_device(is_opencl_c());
  if (runtime::is_forked() && !chosen.is_host()) runtime::throw_forked(chosen.id());
  return chosen;
}

bool kernel_state::is_native_to(const runtime::device_state& device) const {
  return is_opencl_c() && device.info().speaks == runtime::language::opencl;
}

runtime::bound_call kernel_state::bind(const launch& asked, const prepared& kernel) const {
  const bool is_native = is_native_to(asked.target.state());
  return runtime::bound_call(asked.call_of(kernel), is_native ? runtime::windows::whole : runtime::windows::touched,
                             name_);
}

kernel_state::prepared& kernel_state::prepared_for(runtime::device_state& device,
                                                   std::span<const kernel_argument> arguments, bool is_guarded) {
  std::vector<std::size_t> locals;
  for (std::size_t k = 0; k < arguments.size() && !is_opencl_c(); ++k) {
    if (arguments[k].given == kernel_argument::form::local) locals.push_back(k);
  }
  const std::tuple key(&device, is_guarded, locals);
  const std::scoped_lock lock(mutex_);
  if (const auto known = prepared_.find(key); known != prepared_.end()) return known->second;

  module::compile_request request = *source_;
  request.task = module::compile_task::prepare;
  request.kernels = {name_};
  request.is_guarded = is_guarded;
  if (is_native_to(device)) request.device_macros = device.info().macros;
  request.is_portable = is_opencl_c() && !is_native_to(device);
  const runtime::capabilities& has = device.info().features;
  request.has_warps = is_cuda() && has.compiles_ptx && has.has_shuffles && has.barriers_skip_ended_items;
  request.is_for_host = device.is_host();
  for (const std::size_t k : locals)
    request.spaces[module::name_of(signature_.parameters[k], k)] = module::address_space::local;
  const module::compile_reply reply = compile(request);

  if (!is_opencl_c() && module::encode(module::compile_reply{.signatures = reply.signatures}) !=
                            module::encode(module::compile_reply{.signatures = {signature_}})) {
    throw build_error(
        fmt::format("a file that {} includes has changed {} since the kernel was named; load the program again",
                    request.path, name_));
  }
  prepared added{reply.signatures.front(), image_of(reply.modules.front())};
  if (is_native_to(device) && !is_guarded) added.source = std::make_unique<module::compile_reply>(reply);
  return prepared_.emplace(key, std::move(added)).first->second;
}

void kernel_state::run(const device* target, const detail::located_grid& range,
                       std::span<const kernel_argument> arguments) {
  runtime::device_state& state = choose_device(target);
  launch asked(signature_on(state), state, range, arguments);
  if (is_cuda()) asked.check_for_cuda(name_);
  const guard_settings guarding = guards();
  prepared& kernel = prepared_for(state, arguments, is_native_to(state) && (guarding.check || guarding.timeout > 0));
  if (asked.call_of(kernel).box.size() == 0) return;
  runtime::throw_if_error_was_left();
  asked.make_room_for_arrays(kernel);
  if (checks_ != checking::as_set && !guarding.check && !cannot_be_guarded_ && run_with_default_guards(asked)) return;
  if (kernel.source) return run_as_written(kernel, asked);
  runtime::bound_call bound = bind(asked, kernel);
  loops::run_groups(bound, state, asked.shape, asked.checked.locals());
}

std::vector<std::int64_t> kernel_state::reach(runtime::device_state& device, const detail::located_grid& range,
                                              std::span<const kernel_argument> arguments, std::int64_t most_bytes) {
  const launch asked(signature_on(device), device, range, arguments);
  const detail::loop_call call = asked.call_of(prepared_for(device, arguments));
  const module::module& code = runtime::loaded_module::of(call).code();
  const auto ranges = runtime::loaded_module::of(call).footprints()(runtime::binding(code, call), call.box, true);
  std::vector<std::int64_t> ends(arguments.size());
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const module::source& source = code.sources[code.buffers[k].source];
    if (source.extent != module::extent_kind::argument) continue;
    std::int64_t& end = ends[module::argument_block::parameter_at(source.offset)];
    for (const auto& access : (*ranges)[k].of_access) {
      if (access.touches_last && access.bytes.end <= most_bytes) end = std::max(end, access.bytes.end);
    }
  }
  return ends;
}

bool kernel_state::run_with_default_guards(const launch& asked) {
  runtime::device_state& device = asked.target.state();
  const auto must_be_checked = [&] {
    if (checks_ != checking::required) return false;
    return !runtime::unproved_buffers(bind(asked, prepared_for(device, asked.given))).empty();
  };
  try {
    runtime::bound_call bound = bind(asked, prepared_for(device, asked.given, is_native_to(device)));
    if (const runtime::guard_plan plan(bound, device, true, 0); is_native_to(device) && !plan.is_needed()) {
      device.add_backlog(plan.backlog * static_cast<double>(bound.call().box.size()));
      return false;
    }
    loops::run_groups(bound, device, asked.shape, asked.checked.locals(), true);
    return true;
  } catch (const index_error&) {
    throw;
  } catch (const build_error& failed) {
    if (must_be_checked()) throw;
    cannot_be_guarded_ = checks_ != checking::required;
    note_unguarded(device, name_, failed);
  } catch (const argument_error& refused) {  // the guards' registers may leave too few for a large group
    if (must_be_checked()) throw;
    note_unguarded(device, name_, refused);
  }
  return false;
}

void kernel_state::run_as_written(prepared& kernel, const launch& asked) {
  runtime::device_state& device = asked.target.state();
  if (const std::scoped_lock lock(mutex_); kernel.as_written == nullptr) {
    kernel.program = built_on(device, *kernel.source, source_->path);
    kernel.as_written = kernel.program->find(name_.c_str());
  }
  const auto& [target, wanted, where, has_group, shape, given, arguments] = asked;
  const runtime::bound_call bound = bind(asked, kernel);
  const detail::loop_call& call = bound.call();
  loops::check_group(call, device, has_group ? shape : detail::group_shape{.local_bytes = shape.local_bytes});
  if (has_group) loops::check_group_size(call, device, shape, kernel.as_written->largest_group());
  runtime::plain_grid range{static_cast<unsigned>(wanted.items.rank())};
  for (std::size_t k = 0; k < 3; ++k) {
    range.items[k] = shape.items[k];
    range.group[k] = has_group ? shape.group[k] : 0;
    range.offset[k] = shape.offset[k];
  }

  runtime::call_data data(bound, device, false);
  if (data.must_come_back()) device.throw_queued_failure();
  std::vector<runtime::memory_handle> memory(bound.code().buffers.size());
  std::vector<std::uint64_t> shifts(memory.size());

  // The values are copied before any block is locked, since the caller's may lie in a closed page.
  std::vector<std::vector<std::byte>> values(given.size());
  std::vector<runtime::plain_argument> plain;
  const runtime::memory_handle* next_buffer = memory.data();
  for (std::size_t k = 0; k < given.size(); ++k) {
    const module::parameter& parameter = kernel.signature.parameters[k];
    if (!parameter.is_memory()) {
      const auto* value = static_cast<const std::byte*>(arguments.value(k));
      values[k].assign(value, value + parameter.element.size);
      plain.push_back({values[k].data(), values[k].size()});
    } else if (parameter.space == module::address_space::local) {
      plain.push_back({nullptr, std::max<std::size_t>(given[k].count * given[k].element_size, 1)});
    } else {
      plain.push_back({static_cast<const void*>(next_buffer++), sizeof(runtime::memory_handle)});
    }
  }
  data.upload({memory, shifts}, false);
  data.launch(call.box.size(), [&] { kernel.as_written->launch_as_written(range, plain); });
  data.download();
}

}  // namespace ferry::source
