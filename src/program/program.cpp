// The public faces of kernel source: ferry::program and ferry::kernel.

#include <ferry/error.hpp>
#include <ferry/program.hpp>

#include "program/compile.hpp"
#include "program/kernel_state.hpp"
#include "program/source_file.hpp"

namespace ferry::source {

class program_state {
 public:
  program_state(module::compile_request request, const program_options& options) {
    if (request.language == module::source_language::llvm_ir) {
      throw argument_error(request.path + " is LLVM IR, which Ferry only analyses; give it the source");
    }
    request.option_text = options.options;
    checked = compile(request);
    source_ = std::make_shared<const module::compile_request>(std::move(request));
  }

  std::shared_ptr<kernel_state> kernel(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
    return kernels_.emplace(name, std::make_shared<kernel_state>(source_, name, checking::as_set)).first->second;
  }

  module::compile_reply checked;

 private:
  std::shared_ptr<const module::compile_request> source_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<kernel_state>> kernels_;
};

}  // namespace ferry::source

namespace ferry {
namespace {

std::optional<module::source_language> language_in(const program_options& options) {
  static_assert(static_cast<int>(language::cuda_cpp) == static_cast<int>(module::source_language::cuda_cpp));
  return options.language ? std::optional(static_cast<module::source_language>(*options.language)) : std::nullopt;
}

}  // namespace

std::string_view to_string(role given) noexcept {
  return module::role_name({.reads = given == role::input || given == role::input_output,
                            .writes = given == role::output || given == role::input_output});
}

const std::string& kernel::name() const noexcept { return state_->signature().name; }
const std::vector<parameter>& kernel::parameters() const noexcept { return state_->parameters(); }

void kernel::run(const device* target, const detail::located_grid& range,
                 std::span<const detail::kernel_argument> arguments) const {
  state_->run(target, range, arguments);
}

program program::from_source(std::string_view text, const program_options& options) {
  module::compile_request request{.language = language_in(options).value_or(module::source_language::opencl_c),
                                  .path = "<source>",
                                  .directory = source::current_directory(),
                                  .text = std::string(text.substr(0, module::largest_source + 1))};
  return program(std::make_shared<source::program_state>(std::move(request), options));
}

program program::from_file(const std::filesystem::path& file, const program_options& options) {
  return program(std::make_shared<source::program_state>(source::request_for(file, language_in(options)), options));
}

std::vector<std::string> program::kernel_names() const { return state_->checked.names; }
std::string program::log() const { return state_->checked.log; }
kernel program::kernel(std::string_view name) const { return ferry::kernel(state_->kernel(std::string(name))); }

}  // namespace ferry
