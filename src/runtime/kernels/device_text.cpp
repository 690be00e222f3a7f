#include "runtime/kernels/device_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "module/prelude.hpp"
#include "module/spill.hpp"
#include "runtime/devices/kernel_report.hpp"
#include "runtime/kernels/polling.hpp"
#include "runtime/kernels/unrolled_text.hpp"

namespace ferry::embedded {
extern const std::string_view reports_prelude;
}

namespace ferry::runtime {
namespace {

/// The statement that moves a buffer's parameter to its source. NVIDIA's compiler merges a sum of bytes into each
/// access's offset, and then cannot keep an element that a loop updates in a register. It does not merge one of
/// another unit.
std::string shift_to_source(const module::module& code, std::size_t buffer, const device_info& device) {
  if (takes_addresses(device)) return "";
  const module::buffer& used = code.buffers[buffer];
  const bool is_updated = used.use != module::role::read && std::ranges::any_of(used.accesses, &module::access::reads);
  const std::string shift = fmt::format("(long)values.slot[{}]", value_layout::shifts + buffer);
  if (!is_updated || !device.features.compiles_ptx) return fmt::format(" buffer{} += {};", buffer, shift);
  return fmt::format(" buffer{0} = (FERRY_GLOBAL uchar*)((FERRY_GLOBAL ushort*)(buffer{0} + ({1} & 1)) + ({1} >> 1));",
                     buffer, shift);
}

std::string signature(const module::module& code, const skeleton& frame, const kernel_variant& variant,
                      const device_info& device, bool meets) {
  const bool on_host = device.speaks == language::host;
  std::string of_kernel;
  std::string of_hook;
  std::string arguments;
  std::string entering;
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const bool is_read = code.buffers[k].use == module::role::read;
    const char* constness = is_read ? "const " : "";
    // A compiler may move a restricted access across a barrier.
    const bool has_barriers = code.has_barriers || frame.orders_stores;
    const bool is_restricted = variant.are_apart && (is_read || !has_barriers) && k != frame.updated_in_place &&
                               !code.buffers[k].is_alternative;
    of_kernel +=
        fmt::format("FERRY_GLOBAL {}uchar* {}buffer{}, ", constness, is_restricted ? "FERRY_RESTRICT " : "", k);
    of_hook += fmt::format("FERRY_GLOBAL {}uchar* buffer{}, ", constness, k);
    arguments += fmt::format("buffer{}, ", k);
    entering += shift_to_source(code, k, device);
  }
  for (std::size_t k = 0; k < code.local_arrays.size(); ++k) {
    of_hook += fmt::format("FERRY_LOCAL uchar* local{}, ", k);
    arguments += fmt::format("(FERRY_LOCAL uchar*)local{}, ", k);
    entering += fmt::format(" FERRY_DEFINE_LOCAL(local{}, {});", k, code.local_arrays[k].size);
  }
  if (variant.reports(code)) {
    of_kernel += "FERRY_GLOBAL uint* failure, ";
    of_hook += "FERRY_GLOBAL uint* failure, ";
    arguments += "failure, ";
  }
  if (variant.is_stoppable) {
    of_kernel += "FERRY_GLOBAL const uint* interrupts, ";
    of_hook += "FERRY_GLOBAL const uint* interrupts, ";
    arguments += "interrupts, ";
  }
  for (std::size_t k = 0; k < frame.own_buffers; ++k)
    of_kernel += fmt::format("FERRY_GLOBAL uchar* FERRY_RESTRICT own{}, ", k);

  if (on_host) of_kernel += "const ulong group_number, ";
  if (on_host && code.has_groups()) {
    of_hook += "const ulong group_number, ";
    arguments += "group_number, ";
  }
  if (meets) {
    of_hook += "volatile FERRY_LOCAL uint* stops, ";
    arguments += "stops, ";
    entering +=
        " FERRY_LOCAL_ARRAY uint stops[3]; if ((FERRY_LOCAL_ID(0) | FERRY_LOCAL_ID(1) | FERRY_LOCAL_ID(2)) == 0) "
        "stops[0] = stops[1] = stops[2] = 0;";
  }
  const value_layout layout(code, variant);
  return fmt::format(
      "typedef struct {{ ulong slot[{}]; }} ferry_values;\n"
      "typedef {} ferry_index;\n"
      "#define FERRY_OWN(k) values.slot[{} + (k)]\n"
      "#define FERRY_SCALAR(k) values.slot[{} + (k)]\n"
      "#define FERRY_FAIL(k) ferry_atomic_xchg_u32(failure, (uint)values.slot[{}] + (k))\n"
      "#define FERRY_KERNEL_PARAMETERS {}const ferry_values values\n"
      "#define FERRY_PARAMETERS {}const ferry_values values\n"
      "#define FERRY_ARGUMENTS {}values\n"
      "#define FERRY_ENTER(){}\n",
      layout.size, code.index_bits == 32 ? "int" : "long", value_layout::own, layout.scalars,
      value_layout::first_failure, of_kernel, of_hook, arguments, entering);
}

/// What an offset into a buffer is held to.
std::string checked_offset(const module::module& code, const kernel_variant& variant, std::size_t buffer) {
  if (!variant.checked[buffer] || code.is_linked(buffer)) return "(offset)";
  std::string begin;
  std::string end;
  for (const module::access& access : code.buffers[buffer].accesses) {
    if (access.member_site == module::none) continue;
    begin += fmt::format("site == {} ? {} : ", access.member_site, access.member.begin);
    end += fmt::format("site == {} ? {} : ", access.member_site, access.member.end);
  }
  const std::size_t slot = value_layout(code, variant).limits + 2 * buffer;
  return fmt::format("FERRY_IN_BUFFER({}, offset, size, site, {}(long)values.slot[{}], {}(long)values.slot[{}])",
                     buffer, begin, slot, end, slot + 1);
}

/// The macros from which reports.cl learns what to do.
std::string guard_macros(const module::module& code, const kernel_variant& variant, bool meets) {
  std::string text = fmt::format(
      "#define FERRY_IS_GUARDED {:d}\n#define FERRY_IS_TIMED {:d}\n#define FERRY_MEETS {:d}\n#define FERRY_FUEL {}\n"
      "#define FERRY_FIRST_FUEL {}\n#define FERRY_POLLS_ITEMS {:d}\n",
      variant.is_guarded(), variant.is_timed, meets, polling::fuel, polling::first_fuel, variant.polls_items);
  if (variant.is_stoppable) {
    text += fmt::format("#define FERRY_STOPPED {}\n#define FERRY_INTERRUPTS_AT_START (uint)(values.slot[{}] >> 32)\n",
                        stopped_by_ctrl_c, value_layout::first_failure);
  }
  if (variant.checked.empty()) return text;
  for (std::size_t k = 0; k < code.buffers.size(); ++k)
    text += fmt::format("#define FERRY_OFFSET_{}(offset, size, site) {}\n", k, checked_offset(code, variant, k));
  text += "#define FERRY_IS_IN_GROUP(offset, size) (false";
  const value_layout layout(code, variant);
  for (std::size_t slot = layout.local_limits; slot < layout.size; slot += 2)
    text +=
        fmt::format(" | ferry_is_within(offset, size, (long)values.slot[{}], (long)values.slot[{}])", slot, slot + 1);
  return text + ")\n";
}

/// The hooks' functions, after the weight of each of their loops.
std::string guarded_functions(const module::hook_text& hooks, const kernel_variant& variant, bool on_gpu) {
  std::vector<int> weights = variant.weights;
  weights.resize(hooks.loops.size(), variant.is_timed ? polling::usual_weight : 0);
  // A CPU runs a poll beside a trip's other instructions, and a GPU pays for each.
  const std::string functions = on_gpu ? unroll_light_loops(hooks, weights) : hooks.functions;
  std::string text = fmt::format("#define FERRY_WEIGHT_unlisted {}\n", polling::usual_weight);
  for (std::size_t k = 0; k < weights.size(); ++k) text += fmt::format("#define FERRY_WEIGHT_{} {}\n", k, weights[k]);
  return text + functions;
}

/// Gives all kernels one signature, which the host can call.
std::string host_entries(const module::module& code, const skeleton& frame, const kernel_variant& variant) {
  std::string buffers;
  const std::size_t count =
      code.buffers.size() + (variant.reports(code) ? 1 : 0) + (variant.is_stoppable ? 1 : 0) + frame.own_buffers;
  for (std::size_t k = 0; k < count; ++k) buffers += fmt::format("buffers[{}], ", k);
  std::string text;
  for (const char* name : frame.kernels) {
    text += fmt::format(
        "void ferry_run_{0}(void* const* buffers, const ferry_values* values, ulong group) {{ {0}({1}group, *values); "
        "}}\n",
        name, buffers);
  }
  return text;
}

}  // namespace

std::string device_text(const module::module& code, const skeleton& frame, const device_info& device,
                        const kernel_variant& variant) {
  const bool on_host = device.speaks == language::host;
  const module::dialect_target target{.is_cuda = device.speaks == language::cuda,
                                      .is_gpu = device.is_gpu,
                                      .compiles_ptx = device.features.compiles_ptx,
                                      .has_shuffles = device.features.has_shuffles,
                                      .has_clock = device.features.has_clock,
                                      .is_c = on_host};
  std::vector<std::string> needs = code.hooks.needs;
  if (on_host && code.has_groups()) needs.emplace_back("groups");
  // A short text is quick to build as it is.
  constexpr std::size_t short_text = 12000;
  const bool is_slow_to_build =
      variant.is_guarded() && !device.is_gpu && code.hooks.preamble.size() + code.hooks.functions.size() > short_text;
  const bool meets = (variant.takes_turns || variant.is_timed || !variant.weights.empty() || is_slow_to_build) &&
                     !device.features.barriers_skip_ended_items && code.hooks.has_barrier_statements;
  std::string text =
      module::prelude(target, code.fp64_site != module::none, needs) + signature(code, frame, variant, device, meets);
  if (spills(code.hooks)) text += fmt::format("#define FERRY_SPILL_CHUNK {}\n", module::spill_chunk_words);
  if (needs_own_report(code) || variant.is_guarded())
    text += guard_macros(code, variant, meets).append(embedded::reports_prelude);
  if (frame.has_own_body) return text + frame.text;
  text += code.hooks.preamble;
  text += variant.is_guarded() ? guarded_functions(code.hooks, variant, device.is_gpu) : code.hooks.functions;
  return text + frame.text + (on_host ? host_entries(code, frame, variant) : "");
}

}  // namespace ferry::runtime
