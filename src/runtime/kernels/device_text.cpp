#include "runtime/kernels/device_text.hpp"

#include <fmt/format.h>

#include "module/prelude.hpp"
#include "runtime/kernels/guarded_text.hpp"
#include "runtime/memory/packed_rows.hpp"

namespace ferry::embedded {
extern const std::string_view reports_prelude;
}

namespace ferry::runtime {
namespace {

std::string signature(const module::module& code, const skeleton& frame, const kernel_variant& variant, bool on_host) {
  std::string of_kernel;
  std::string of_hook;
  std::string arguments;
  std::string entering;
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const bool is_read = code.buffers[k].use == module::role::read;
    const char* constness = is_read ? "const " : "";
    // A compiler may move a restricted access across a barrier.
    const bool is_restricted = variant.are_apart && (is_read || !code.has_barriers) && k != frame.updated_in_place;
    of_kernel +=
        fmt::format("FERRY_GLOBAL {}uchar* {}buffer{}, ", constness, is_restricted ? "FERRY_RESTRICT " : "", k);
    of_hook += fmt::format("FERRY_GLOBAL {}uchar* buffer{}, ", constness, k);
    arguments += fmt::format("buffer{}, ", k);
    entering += fmt::format(" buffer{} += (long)values.slot[{}];", k, value_layout::shifts + k);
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
  for (std::size_t k = 0; k < frame.own_buffers; ++k)
    of_kernel += fmt::format("FERRY_GLOBAL uchar* FERRY_RESTRICT own{}, ", k);

  if (on_host) of_kernel += "const ulong group_number, ";
  if (on_host && code.has_groups) {
    of_hook += "const ulong group_number, ";
    arguments += "group_number, ";
  }
  if (variant.is_guarded()) {
    of_hook += "int has_overrun, uint trips, ";
    arguments += "0, 0, ";
  }
  if (variant.is_guarded() && needs_meeting_point(code)) {
    of_hook += "volatile FERRY_LOCAL uint* stops, ";
    arguments += "stops, ";
    entering +=
        " FERRY_LOCAL_ARRAY uint stops[1]; if ((FERRY_LOCAL_ID(0) | FERRY_LOCAL_ID(1) | FERRY_LOCAL_ID(2)) == 0) "
        "stops[0] = 0;";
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

/// The statements from which reports.cl learns the limits of a checked access.
std::string limits(const module::module& code, const kernel_variant& variant) {
  if (variant.checked.empty()) return {};
  std::string text = "#define FERRY_LIMITS";
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    if (!variant.checked[k]) continue;
    const module::source& source = code.sources[code.buffers[k].source];
    if (source.kind == module::source_kind::row_elements) {
      text += fmt::format(" if (buffer == {}) {{ FERRY_WITHIN_ROW({}); }}", k, packed_rows::spacing);
    } else {
      const std::size_t slot = value_layout(code, variant).limits + 2 * k;
      text += fmt::format(" if (buffer == {}) FERRY_WITHIN((long)values.slot[{}], (long)values.slot[{}]);", k, slot,
                          slot + 1);
    }
    for (const module::access& access : code.buffers[k].accesses) {
      if (access.member_site == module::none) continue;
      text += fmt::format(" if (site == {}) FERRY_WITHIN({}, {});", access.member_site, access.member.begin,
                          access.member.end);
    }
  }
  return text + "\n";
}

/// Gives all kernels one signature, which the host can call.
std::string host_entries(const module::module& code, const skeleton& frame, const kernel_variant& variant) {
  std::string buffers;
  const std::size_t count = code.buffers.size() + (variant.reports(code) ? 1 : 0) + frame.own_buffers;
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
  const module::dialect_target target{device.speaks == language::cuda, device.is_gpu, device.has_ptx, on_host};
  std::vector<std::string> needs = code.needs;
  if (on_host && code.has_groups) needs.emplace_back("groups");
  std::string text =
      module::prelude(target, code.fp64_site != module::none, needs) + signature(code, frame, variant, on_host);
  const bool meets = variant.is_guarded() && needs_meeting_point(code);
  if (!code.prints.empty() || variant.is_guarded()) {
    text +=
        fmt::format("#define FERRY_IS_GUARDED {:d}\n#define FERRY_IS_TIMED {:d}\n#define FERRY_MEETS {:d}\n{}{}",
                    variant.is_guarded(), variant.is_timed, meets, limits(code, variant), embedded::reports_prelude);
  }
  return text + (meets ? with_meeting_point(code.text) : code.text) + frame.text +
         (on_host ? host_entries(code, frame, variant) : "");
}

}  // namespace ferry::runtime
