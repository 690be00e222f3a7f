#include <octave/file-ops.h>

#include <algorithm>
#include <cmath>

#include "context.hpp"
#include "functions.hpp"
#include "launch.hpp"
#include "program/compile.hpp"
#include "program/source_file.hpp"

namespace ferry::ocl {
namespace {

int program_type_id = -1;

struct built_source {
  std::shared_ptr<const module::compile_request> request;
  std::vector<std::string> names;  ///< the file's kernels, and then the instances that were named
  std::size_t kernel_count;
  std::map<std::string, source::kernel_state> kernels;
  int context;
};

class ocl_program final : public octave_base_value {
 public:
  explicit ocl_program(std::shared_ptr<built_source> built = nullptr) : built_(std::move(built)) {}

  int type_id() const override { return program_type_id; }
  std::string type_name() const override { return "ocl program"; }
  std::string class_name() const override { return type_name(); }
  octave_base_value* clone() const override { return new ocl_program(built_); }
  octave_base_value* empty_clone() const override { return new ocl_program; }
  dim_vector dims() const override { return {1, 1}; }
  bool is_defined() const override { return true; }
  bool is_constant() const override { return true; }

  void print(std::ostream& out, bool as_syntax) override {
    print_raw(out, as_syntax);
    newline(out);
  }

  void print_raw(std::ostream& out, bool /*as_syntax*/) const override {
    indent(out);
    out << (is_valid() ? "  ocl program with the kernels:" : "  invalid ocl program");
    for (std::size_t k = 0; k < kernel_count(); ++k) out << ' ' << built_->names[k];
  }

  // A workspace that holds one can still be saved. It comes back invalid.
  bool save_ascii(std::ostream& /*out*/) override { return true; }
  bool load_ascii(std::istream& /*in*/) override { return true; }
  bool save_binary(std::ostream& /*out*/, bool /*as_floats*/) override { return true; }
  bool load_binary(std::istream& /*in*/, bool /*swaps*/, octave::mach_info::float_format /*format*/) override {
    return true;
  }
  bool save_hdf5(octave_hdf5_id /*place*/, const char* /*name*/, bool /*as_floats*/) override { return true; }
  bool load_hdf5(octave_hdf5_id /*place*/, const char* /*name*/) override { return true; }

  using octave_base_value::subsref;
  octave_value subsref(const std::string& type, const std::list<octave_value_list>& indices) override {
    const octave_value_list all = subsref(type, indices, 1);
    return all.empty() ? octave_value() : all(0);
  }

  octave_value_list subsref(const std::string& type, const std::list<octave_value_list>& indices,
                            int results) override {
    if (type[0] == '{') ::error("ocl program: it cannot be indexed with braces; see `help ocl_program`");
    octave_value_list made = guarded(
        [&] { return type[0] == '.' ? field(indices.front()(0).string_value()) : call(indices.front(), results); });
    return indices.size() > 1 && !made.empty() ? made(0).next_subsref(results, type, indices) : made;
  }

 private:
  bool is_valid() const { return built_ != nullptr && built_->context == context_id(); }
  std::size_t kernel_count() const { return is_valid() ? built_->kernel_count : 0; }

  void check_valid() const {
    if (!is_valid()) ::error("ocl program: it is empty, or its context was destroyed; build it again");
  }

  octave_value_list field(const std::string& name) const {
    if (name == "valid") return ovl(is_valid());
    if (name == "num_kernels") return ovl(static_cast<double>(kernel_count()));
    if (name == "kernel_names") {
      Cell names(static_cast<octave_idx_type>(kernel_count()), 1);
      for (int k = 0; k < names.numel(); ++k) names(k) = built_->names[k];
      return ovl(names);
    }
    if (name != "clFinish" && name != "clFlush" && name != "clEnqueueBarrier")
      ::error("ocl program: it has no field '%s'; see `help ocl_program`", name.c_str());
    check_valid();
    if (name == "clFinish") synchronize(context_device());  // the queue is in order, and needs no flush
    return {};
  }

  source::kernel_state& kernel(const octave_value& given, std::size_t& index) const {
    std::vector<std::string>& names = built_->names;
    const double number = given.is_string() ? 0 : given.xdouble_value("ocl program: name a kernel, or give its index");
    if (!given.is_string() &&
        !(number >= 0 && number < static_cast<double>(names.size()) && number == std::floor(number))) {
      ::error("ocl program: there is no kernel %g; give an index below %zu", number, names.size());
    }
    const std::string name = given.is_string() ? given.string_value() : names[static_cast<std::size_t>(number)];
    source::kernel_state& found = built_->kernels.try_emplace(name, built_->request, name).first->second;
    index = std::ranges::find(names, name) - names.begin();
    if (index == names.size()) names.push_back(name);
    return found;
  }

  octave_value_list call(const octave_value_list& given, int results) const {
    check_valid();
    if (given.empty()) ::error("ocl program: no kernel was named; see `help ocl_program`");
    std::size_t index = 0;
    source::kernel_state& chosen = kernel(given(0), index);
    return given.length() == 1 ? ovl(static_cast<double>(index))
                               : launch(chosen, given.slice(1, given.length() - 1), results);
  }

  std::shared_ptr<built_source> built_;
};

octave_value build(const call& given) {
  const bool is_file = given.name == "ocl_program_file";
  given.expect(is_file ? 1 : 0, 2);
  const auto text = [&](int position) {
    return given.has(position)
               ? given[position].xstring_value("%s: argument %d must be a string", given.name.c_str(), position + 1)
               : "";
  };
  module::compile_request request{.path = "<source>", .directory = source::current_directory(), .text = text(0)};
  if (is_file) {
    const std::filesystem::path file = octave::sys::file_ops::tilde_expand(text(0));
    using enum module::source_language;
    const module::source_language named = source::language_by_extension(file).value_or(opencl_c);
    request = source::request_for(file, named == llvm_ir ? opencl_c : named);
  }
  if (request.text.empty()) return new ocl_program;
  request.option_text = text(1);
  for (const char* option : {"-cl-std=CLC++", "-cl-std=clc++"}) {
    if (request.option_text.find(option) != std::string::npos) request.language = module::source_language::opencl_cpp;
  }
  constexpr std::string_view cuda_option = "-x cuda";
  if (const std::size_t at = (" " + request.option_text + " ").find(" " + std::string(cuda_option) + " ");
      at != std::string::npos) {
    request.option_text.erase(at, cuda_option.size());
    request.language = module::source_language::cuda_cpp;
  }
  if (request.text.starts_with("\xEF\xBB\xBF")) request.text.erase(0, 3);
  request.text.insert(0, "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n#line 1\n");
  context_device();
  try {
    const std::vector<std::string> names = source::compile(request).names;
    return new ocl_program(std::make_shared<built_source>(built_source{
        std::make_shared<const module::compile_request>(std::move(request)), names, names.size(), {}, context_id()}));
  } catch (const build_error& failed) {
    octave_stdout << failed.log();
    throw;
  }
}

}  // namespace

void register_program_type(octave::type_info& types) {
  program_type_id = types.register_type("ocl program", "ocl program", octave_value(new ocl_program));
}

void add_program_functions(function_table& all) { all["ocl_program"] = all["ocl_program_file"] = build; }

}  // namespace ferry::ocl
