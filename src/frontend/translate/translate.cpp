// Each function becomes its module's work-item, with the dialect's macros expanded, and a wrapper that has the user's
// name and parameters.

#include "frontend/translate/translate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frontend/clang/rejection.hpp"
#include "frontend/translate/c_names.hpp"
#include "module/prelude.hpp"
#include "module/spill.hpp"

namespace ferry::frontend {
namespace {

using block = module::argument_block;
using module::address_space;

/// Where the next function's wrapper goes. Wrappers hold the user's names, which must not meet the dialect's macros.
constexpr std::string_view wrapper_mark = "ferry_wrapper_goes_here";

std::string as_printf_format(std::string_view text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    const bool is_plain =
        letter >= ' ' && letter <= '~' && !llvm::StringRef("\"\\?").contains(static_cast<char>(letter));
    escaped += letter == '%' ? "%%"
               : is_plain    ? std::string(1, static_cast<char>(letter))
                             : fmt::format("\\{:03o}", letter);
  }
  return '"' + escaped + "\\n\"";
}

class function_writer {
 public:
  function_writer(const translated_function& function, bool for_cuda, name_scope& globals, c_types& types)
      : described_(function.described),
        code_(function.code),
        for_cuda_(for_cuda),
        name_(globals.add(described_.signature.name)),
        slots_(described_.signature.parameters) {
    for (const module::parameter& slot : slots_) types_.push_back(types(slot.element));
    if (described_.result) types_.push_back(types(*described_.result));
    name_scope locals = globals.inner();
    for (const auto [k, slot] : llvm::enumerate(slots_))
      names_.push_back(locals.add(slot.name.empty() ? fmt::format("argument{}", k + 1) : slot.name));
    for (const auto [k, slot] : llvm::enumerate(slots_))
      sizes_.push_back(is_counted(slot) ? locals.add(names_[k] + "_size") : "");
    if (described_.result) {
      slots_.emplace_back();
      names_.emplace_back("ferry_result");
    }
  }

  /// In the dialect.
  std::string body() const {
    if (!code_.prints.empty())
      reject_request(name_ + " calls printf, which needs Ferry's runtime; remove the call, or put it under a macro");
    if (spills(code_.hooks) || !code_.links.empty()) {
      reject_request(name_ +
                     " is recursive or follows pointers that it finds in data, which needs Ferry's runtime; "
                     "use a loop and indices");
    }
    std::vector<std::pair<std::string, std::string>> macros{{"ferry_work_item", "ferry_body_" + name_}};
    std::vector<std::string> parameters;
    for (const auto [k, buffer] : llvm::enumerate(code_.buffers)) {
      macros.emplace_back(fmt::format("FERRY_SPACE_{}", k), space(slots_[slot_of(buffer.source)].space));
      parameters.push_back(fmt::format("FERRY_SPACE_{0} uchar* buffer{0}", k));
    }
    for (std::size_t k = 0; k < code_.local_arrays.size(); ++k)
      parameters.push_back(fmt::format("FERRY_LOCAL uchar* local{}", k));
    for (std::size_t k = 0; k < code_.scalars.size(); ++k) parameters.push_back(fmt::format("ulong scalar{}", k));
    macros.emplace_back("FERRY_PARAMETERS", parameters.empty() ? "int unused" : llvm::join(parameters, ", "));
    for (int k = 0; k < code_.hooks.tables; ++k) {
      macros.emplace_back(fmt::format("table{}", k), fmt::format("ferry_table{}_{}", k, name_));
    }
    for (const auto [k, failure] : llvm::enumerate(code_.failures)) {
      const module::site& site = code_.sites[failure.site];
      macros.emplace_back(fmt::format("FERRY_FAILURE_{}", k),
                          as_printf_format(fmt::format("{}:{}: {}", site.file, site.line, failure.reason)));
    }

    std::string text;
    for (const auto& [name, value] : macros) text += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
    return fmt::format("{}{}{}\n", text, code_.hooks.text(), wrapper_mark);
  }

  std::string wrapper() const {
    std::vector<std::string> parameters;
    std::string statements = described_.result ? fmt::format("  {} ferry_result;\n", types_.back()) : "";
    std::string shared_end = "0";
    for (const auto [k, slot] : llvm::enumerate(described_.signature.parameters)) {
      if (for_cuda_ && !described_.is_helper && slot.space == address_space::local) {
        // CUDA has one array of a size that the launch gives, so these lie in it one after another.
        if (shared_end == "0") statements += "  extern __shared__ uint4 ferry_shared[];\n";
        statements += fmt::format("  {0}* {1} = ({0}*)(ferry_shared + {2});\n", types_[k], names_[k], shared_end);
        shared_end += fmt::format(" + ({} * {} + 15) / 16",
                                  is_counted(slot) ? sizes_[k] : std::to_string(slot.fixed_count), slot.element.size);
      } else {
        parameters.push_back(declaration(slot, k));
      }
      if (is_counted(slot)) parameters.push_back("ulong " + sizes_[k]);
    }
    statements += local_arrays();
    statements += fmt::format("  ferry_body_{}({});\n", name_, fmt::join(arguments(), ",\n      "));
    if (described_.result) statements += "  return ferry_result;\n";
    return fmt::format("\n// {}\n{} {}({}) {{\n{}}}\n", described_.signature.name, head(), name_,
                       parameters.empty() ? "void" : llvm::join(parameters, ", "), statements);
  }

 private:
  /// Whether a size follows it.
  bool is_counted(const module::parameter& slot) const {
    const bool is_shared = for_cuda_ && !described_.is_helper && slot.space == address_space::local;
    return slot.fixed_count == module::none && (slot.form == module::passing::span || is_shared);
  }

  std::size_t slot_of(int source) const { return block::parameter_at(code_.sources[source].offset); }

  std::string space(address_space where) const {
    const std::string word = module::space_name(where);
    return for_cuda_ || word.empty() ? "" : "__" + word + " ";
  }

  std::string head() const {
    if (described_.is_helper) return (for_cuda_ ? "__device__ " : "") + (described_.result ? types_.back() : "void");
    const auto& group = described_.signature.required_group;
    if (for_cuda_) return "extern \"C\" __global__ void";
    return group[0] == 0
               ? "__kernel void"
               : fmt::format("__kernel __attribute__((reqd_work_group_size({}))) void", fmt::join(group, ", "));
  }

  std::string declaration(const module::parameter& slot, std::size_t k) const {
    if (!slot.is_memory()) return fmt::format("{} {}", types_[k], names_[k]);
    const char* restriction = !slot.is_restricted || (slot.writes && code_.has_barriers) ? ""
                              : for_cuda_                                                ? "__restrict__ "
                                                                                         : "restrict ";
    return fmt::format("{}{}{}* {}{}", space(slot.space), slot.writes ? "" : "const ", types_[k], restriction,
                       names_[k]);
  }

  std::string local_arrays() const {
    if (!code_.local_arrays.empty() && described_.is_helper && !for_cuda_) {
      reject_request(
          fmt::format("{} declares local memory, which in OpenCL C only a kernel may; give it a `local` parameter",
                      described_.signature.name));
    }
    std::string text;
    for (const auto [k, array] : llvm::enumerate(code_.local_arrays)) {
      text += fmt::format("  {} uint4 ferry_local{}[{}];\n", for_cuda_ ? "__shared__" : "__local", k,
                          llvm::divideCeil(array.size, 16));
    }
    return text;
  }

  std::string bytes_of(std::size_t slot) const {
    return fmt::format("({}uchar*){}{}", space(slots_[slot].space), slots_[slot].is_memory() ? "" : "&", names_[slot]);
  }

  /// `cuda` has a # for each axis.
  std::string along(std::int64_t axis, const char* opencl, std::string cuda) const {
    std::ranges::replace(cuda, '#', "xyz"[axis]);
    return for_cuda_ ? cuda : fmt::format("get_{}({})", opencl, axis);
  }

  std::string word_of_block(std::int64_t word) const {
    if (word < block::group) return along(word - block::items, "global_size", "(ulong)gridDim.# * blockDim.#");
    if (word < block::offset) return along(word - block::group, "local_size", "blockDim.#");
    if (word < block::rank) return along(word - block::offset, "global_offset", "0");
    if (word > block::rank) return sizes_[block::parameter_at(word * block::word)];
    return for_cuda_ ? "gridDim.z * blockDim.z > 1 ? 3 : gridDim.y * blockDim.y > 1 ? 2 : 1" : "get_work_dim()";
  }

  std::string value_of(const module::scalar& scalar) const {
    if (code_.sources[scalar.source].kind == module::source_kind::root) {
      return fmt::format(scalar.offset % block::word == 0 ? fmt::runtime("{}") : fmt::runtime("(ulong)({}) >> {}"),
                         word_of_block(scalar.offset / block::word), scalar.offset % block::word * 8);
    }
    const std::size_t slot = slot_of(scalar.source);
    if (scalar.kind == module::scalar_kind::address) return "(ulong)" + bytes_of(slot);
    if (scalar.kind == module::scalar_kind::field)
      return fmt::format("*(ferry_u{}*)({} + {})", scalar.size * 8, bytes_of(slot), scalar.offset);
    // Asked for where a pointer may lead to one of several arrays, and is told apart by its address.
    if (!slots_[slot].is_memory()) return "sizeof " + names_[slot];
    if (slots_[slot].fixed_count != module::none)
      return std::to_string(slots_[slot].fixed_count * slots_[slot].element.size);
    if (is_counted(slots_[slot])) return fmt::format("{} * {}", sizes_[slot], slots_[slot].element.size);
    reject_request(fmt::format("{} needs the size of '{}', which a pointer does not give; make it a std::span",
                               described_.signature.name, names_[slot]));
  }

  std::vector<std::string> arguments() const {
    std::vector<std::string> all;
    all.reserve(code_.buffers.size());
    for (const module::buffer& buffer : code_.buffers) all.push_back(bytes_of(slot_of(buffer.source)));
    for (std::size_t k = 0; k < code_.local_arrays.size(); ++k)
      all.push_back(fmt::format("({}uchar*)ferry_local{}", space(address_space::local), k));
    for (const module::scalar& scalar : code_.scalars) all.push_back(value_of(scalar));
    if (all.empty()) all.emplace_back("0");
    for (const auto& [opencl, cuda] : {std::pair("global_id", "(ulong)blockIdx.# * blockDim.# + threadIdx.#"),
                                       {"local_id", "threadIdx.#"},
                                       {"group_id", "blockIdx.#"}}) {
      all.push_back(fmt::format("{}, {}, {}", along(0, opencl, cuda), along(1, opencl, cuda), along(2, opencl, cuda)));
    }
    for (const auto [k, slot] : llvm::enumerate(slots_)) {
      if (slot.space == address_space::local) all.push_back(bytes_of(k));
    }
    return all;
  }

  const entry& described_;
  const module::module& code_;
  bool for_cuda_;
  std::string name_;
  std::vector<module::parameter> slots_;  ///< the parameters, then any result
  std::vector<std::string> types_;
  std::vector<std::string> names_;
  std::vector<std::string> sizes_;
};

/// Buffers are in any address space here, and there is no runtime to tell of a failure.
constexpr std::string_view stand_alone_macros = R"(
#undef FERRY_AT
#undef FERRY_ALIGNED_AT
#define FERRY_AT(type, number, offset, site) (*(FERRY_SPACE_##number type*)(buffer##number + (long)(offset)))
#define FERRY_ALIGNED_AT(type, number, offset, site, alignment) \
  (*(FERRY_SPACE_##number type*)FERRY_ASSUME_ALIGNED(buffer##number + (long)(offset), alignment))
#define FERRY_SCALAR(number) scalar##number
#define FERRY_FAIL(number) printf(FERRY_FAILURE_##number)
)";

void check_request(const module::compile_request& request, const std::vector<translated_function>& functions,
                   const std::vector<std::string>& known) {
  if (functions.empty()) {
    reject_request(known.empty()
                       ? request.path +
                             " has no kernel and no plain function; name a template's instance, as in -k 'f<float>'"
                       : fmt::format("{} has only templates; name an instance, as in -k '{}<float>'", request.path,
                                     known.front()));
  }
  for (const auto& [name, space] : request.spaces) {
    const auto is_it = [&](const module::parameter& parameter) {
      return parameter.name == name && parameter.space == space;
    };
    if (llvm::none_of(functions, [&](const translated_function& each) {
          return llvm::any_of(each.described.signature.parameters, is_it);
        })) {
      reject_request(
          fmt::format("no function has a parameter '{}' that can be {}; name a pointer that has no address space", name,
                      module::space_name(space)));
    }
  }
}

}  // namespace

std::string translate(const module::compile_request& request, const std::vector<translated_function>& functions,
                      const std::vector<std::string>& known) {
  check_request(request, functions, known);
  const bool for_cuda = request.task == module::compile_task::translate_to_cuda;
  name_scope globals;
  c_types types(for_cuda, globals);
  std::string bodies;
  std::vector<std::string> wrappers;
  std::vector<std::string> needs;
  bool uses_double = false;
  for (const translated_function& function : functions) {
    const function_writer writer(function, for_cuda, globals, types);
    bodies += writer.body();
    wrappers.push_back(writer.wrapper());
    llvm::append_range(needs, function.code.hooks.needs);
    uses_double |= function.code.fp64_site != module::none;
  }

  const std::string prelude = module::prelude({.is_cuda = for_cuda, .is_gpu = for_cuda, .compiles_ptx = for_cuda},
                                              uses_double || types.uses_double(), needs);
  const std::string dialect = fmt::format("{0}{1}{2}\n{3}", prelude, stand_alone_macros, wrapper_mark, bodies);
  const std::string expanded = unit({"-x", "c", "-E", "-P", "-undef", "-w"}, {"<translation>", dialect}).preprocess();

  wrappers.insert(wrappers.begin(), "\n" + types.declarations());
  std::string text = "// Made by `ferry translate`.\n";
  llvm::StringRef rest = expanded;
  for (const std::string& wrapper : wrappers) {
    const auto [before, after] = rest.split(fmt::format("\n{}\n", wrapper_mark));
    text += before.ltrim().str() + '\n' + wrapper + (wrapper.ends_with("}\n") ? "\n" : "");
    rest = after;
  }
  return for_cuda ? text : text + "#pragma OPENCL FP_CONTRACT DEFAULT\n";
}

}  // namespace ferry::frontend
