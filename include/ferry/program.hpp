#pragma once

// Kernel source: OpenCL C, C++ for OpenCL, CUDA C++ or plain C++. It needs no plugin, so any C++20 compiler will do.

#include <array>
#include <ferry/detail/kernel_argument.hpp>
#include <ferry/device.hpp>
#include <ferry/grid.hpp>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ferry {

namespace source {
class program_state;
class kernel_state;
}  // namespace source

enum class language { opencl_c, opencl_cpp, cpp, cuda_cpp };
using enum language;

struct program_options {
  std::string options = {};                      ///< such as `-DN=4 -I "my headers"`, split as a shell would
  std::optional<ferry::language> language = {};  ///< else OpenCL C, or what a file's extension says
};

enum class role { input, output, input_output, unused };

/// `input`, `output`, `input/output` or `unused`.
std::string_view to_string(role given) noexcept;

struct parameter {
  std::string name;
  std::string type;
  ferry::role role;
};

/// A handle that is cheap to copy, outlives its program, and may be called from many threads at once.
class kernel {
 public:
  const std::string& name() const noexcept;

  /// Those that a call passes, so not a leading ferry::item.
  const std::vector<parameter>& parameters() const noexcept;

  /// Throws argument_error, with nothing changed, unless the arguments fit the parameters.
  template <class... Argument>
  void operator()(const detail::located_grid& range, Argument&&... arguments) const {
    run(nullptr, range, erase(std::forward<Argument>(arguments)...));
  }

  template <class... Argument>
  void operator()(const device& target, const detail::located_grid& range, Argument&&... arguments) const {
    run(&target, range, erase(std::forward<Argument>(arguments)...));
  }

 private:
  friend class program;

  explicit kernel(std::shared_ptr<source::kernel_state> state) noexcept : state_(std::move(state)) {}

  template <class... Argument>
  static std::array<detail::kernel_argument, sizeof...(Argument)> erase(Argument&&... arguments) {
    return {detail::argument_maker::make(std::forward<Argument>(arguments))...};
  }

  void run(const device* target, const detail::located_grid& range,
           std::span<const detail::kernel_argument> arguments) const;

  std::shared_ptr<source::kernel_state> state_;
};

/// Source that compiles. A kernel is built for a device at its first call there.
class program {
 public:
  /// These throw build_error, with the compiler's log.
  static program from_source(std::string_view text, const program_options& options = {});
  static program from_file(const std::filesystem::path& file, const program_options& options = {});

  /// A template's has no arguments.
  std::vector<std::string> kernel_names() const;

  /// The compiler's warnings.
  std::string log() const;

  /// A template is instantiated by naming it, as in `rsqrt<double, 4>`.
  ferry::kernel kernel(std::string_view name) const;

 private:
  explicit program(std::shared_ptr<source::program_state> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<source::program_state> state_;
};

}  // namespace ferry
