#include "runtime/kernel_source.hpp"

#include <fmt/format.h>

#include "module/prelude.hpp"

namespace ferry::runtime {
namespace {

std::string signature(const module::module& code, const skeleton& frame, bool apart, bool on_host) {
  std::string of_kernel;
  std::string of_hook;
  std::string arguments;
  std::string entering;
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const bool is_read = code.buffers[k].use == module::role::read;
    const char* constness = is_read ? "const " : "";
    // A compiler may move a restricted access across a barrier.
    const bool is_restricted = apart && (is_read || !code.has_barriers);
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
  if (!code.failures.empty()) {
    of_kernel += "FERRY_GLOBAL uint* failure, ";
    of_hook += "FERRY_GLOBAL uint* failure, ";
    arguments += "failure, ";
  }
  for (std::size_t k = 0; k < frame.own_buffers; ++k) {
    of_kernel += fmt::format("FERRY_GLOBAL uchar* {}own{}, ", k == frame.updated_in_place ? "" : "FERRY_RESTRICT ", k);
  }

  if (on_host) of_kernel += "const ulong group_number, ";
  const value_layout layout(code);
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

/// Gives all kernels one signature, which the host can call.
std::string host_entries(const module::module& code, const skeleton& frame) {
  std::string buffers;
  const std::size_t count = code.buffers.size() + (code.failures.empty() ? 0 : 1) + frame.own_buffers;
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

std::string kernel_source(const module::module& code, const skeleton& frame, const device_info& device, bool apart) {
  const bool on_host = device.speaks == language::host;
  const module::dialect_target target{device.speaks == language::cuda, device.is_gpu, device.has_ptx, on_host};
  return module::prelude(target, code.fp64_site != module::none, code.needs) + signature(code, frame, apart, on_host) +
         code.text + frame.text + (on_host ? host_entries(code, frame) : "");
}

}  // namespace ferry::runtime
