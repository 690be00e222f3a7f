#pragma once

// What a ferry::kernel keeps between its calls.

#include <atomic>
#include <ferry/program.hpp>
#include <map>
#include <mutex>

#include "module/compile_request.hpp"
#include "program/arguments.hpp"
#include "runtime/call/bound_call.hpp"

namespace ferry::source {

/// The grid, with the group that the kernel may demand. Throws argument_error if it has another.
grid with_required_group(const module::signature& signature, const detail::located_grid& range);

/// When accesses that are not proved safe are checked.
enum class checking {
  as_set,     ///< under FERRY_CHECK
  if_it_can,  ///< also without, unless the kernel cannot be guarded
  required,   ///< and then it is refused, unless all its buffers' accesses are proved
};

/// One kernel of a program, and what has been prepared for its calls.
class kernel_state {
 public:
  /// Throws if the source has no such kernel.
  kernel_state(std::shared_ptr<const module::compile_request> source, const std::string& name,
               checking checks = checking::if_it_can);

  const module::signature& signature() const { return signature_; }
  const std::vector<parameter>& parameters() const { return parameters_; }

  /// The device that a call with this argument runs on.
  runtime::device_state& choose_device(const device* target) const;

  /// As the device's own macros make it.
  const module::signature& signature_on(runtime::device_state& device) {
    return is_opencl_c() ? prepared_for(device, {}).signature : signature_;
  }

  void run(const device* target, const detail::located_grid& range, std::span<const detail::kernel_argument> arguments);

  /// For each parameter, how many bytes from its start such a call is sure to reach, whatever its argument's size.
  /// Accesses that go past `most_bytes` are left out.
  std::vector<std::int64_t> reach(runtime::device_state& device, const detail::located_grid& range,
                                  std::span<const detail::kernel_argument> arguments, std::int64_t most_bytes);

 private:
  struct prepared {
    module::signature signature;
    std::shared_ptr<detail::embedded_module> image;  ///< for OpenCL C as written, it has only footprints
    std::unique_ptr<module::compile_reply> source;   ///< of that, for the driver to build when a call needs it
    std::shared_ptr<runtime::program> program;
    std::unique_ptr<runtime::kernel> as_written;
  };

  struct launch;

  bool is_opencl_c() const { return source_->language == module::source_language::opencl_c; }
  bool is_cuda() const { return source_->language == module::source_language::cuda_cpp; }
  /// Whether the device's own compiler takes the text.
  bool is_native_to(const runtime::device_state& device) const;
  runtime::bound_call bind(const launch& asked, const prepared& kernel) const;
  prepared& prepared_for(runtime::device_state& device, std::span<const detail::kernel_argument> arguments,
                         bool is_guarded = false);
  /// False, with no data changed, if OpenCL C needs no guards for this call, or if the kernel cannot have them.
  bool run_with_default_guards(const launch& asked);
  void run_as_written(prepared& kernel, const launch& asked);

  std::shared_ptr<const module::compile_request> source_;
  std::string name_;
  checking checks_;
  std::atomic<bool> cannot_be_guarded_ = false;
  module::signature signature_;
  std::vector<parameter> parameters_;

  std::mutex mutex_;
  /// By device. OpenCL C is also by whether it is guarded, and C++ by the parameters that were given local memory.
  std::map<std::tuple<const runtime::device_state*, bool, std::vector<std::size_t>>, prepared> prepared_;
};

}  // namespace ferry::source
