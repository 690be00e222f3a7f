#include "frontend/opencl_c/library_builtins.hpp"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "frontend/clang/describe_signature.hpp"
#include "frontend/clang/opencl_builtins.hpp"

namespace ferry::frontend {
namespace {

/// As both languages spell it, with no address space. Empty unless the library has builtins for the type.
std::string portable_spelling(const clang::ASTContext& ast, clang::QualType type) {
  if (type->isVoidType()) return "void";
  const clang::QualType element = type->isPointerType() ? type->getPointeeType() : type;
  const module::value_type value = describe_value(ast, element.getCanonicalType());
  const bool is_half = value.kind == module::value_kind::real && value.lane_size() == 2;
  if (value.kind == module::value_kind::unknown || value.kind == module::value_kind::record ||
      element->isAtomicType() || (is_half && (!type->isPointerType() || value.lanes > 1))) {
    return {};
  }
  return type->isPointerType() ? value.name + "*" : value.name;
}

class wrapped_builtins final : public clang::PragmaHandler {
 public:
  explicit wrapped_builtins(unit& source) : PragmaHandler("ferry_entries"), source_(source) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    preprocessor.DiscardUntilEndOfDirective();
    generated_code code(source_.clang().getSema());
    builtins.define(source_, code);
    code.enter(introducer.Loc);
  }

  opencl_builtins builtins;

 private:
  unit& source_;
};

}  // namespace

std::optional<std::string> library_builtins::define(generated_code& code, const clang::FunctionDecl& builtin,
                                                    const std::string& symbol) {
  const std::string result = portable_spelling(code.context(), builtin.getReturnType());
  if (result.empty() || builtin.getName().contains("_group")) return std::nullopt;
  std::vector<std::string> in_c;
  std::vector<std::string> in_cpp;
  std::vector<std::string> arguments;
  for (const auto [k, type] : llvm::enumerate(builtin.getType()->castAs<clang::FunctionProtoType>()->param_types())) {
    const std::string spelled = portable_spelling(code.context(), type);
    if (spelled.empty()) return std::nullopt;
    arguments.push_back(fmt::format("ferry_{}", k));
    in_c.push_back(code.name_of(type) + " " + arguments.back());
    in_cpp.push_back(spelled + " " + arguments.back());
  }
  wrappers_ += fmt::format("extern \"C\" {} {}_wrapper({}) {{ return {}({}); }}\n", result, symbol,
                           fmt::join(in_cpp, ", "), builtin.getName().str(), fmt::join(arguments, ", "));
  return fmt::format("{0} {1}_wrapper({2});\n{0} {1}({2}) {{ return {1}_wrapper({3}); }}\n",
                     code.name_of(builtin.getReturnType()), symbol, fmt::join(in_c, ", "), fmt::join(arguments, ", "));
}

void library_builtins::link(llvm::Module& module) const {
  if (wrappers_.empty()) return;
  // Under this name, its lines do not count as the user's.
  unit library({"-x", "clcpp", "-cl-std=clc++2021", "-fno-convergent-functions", "-w"},
               {std::string("/") + generated_code::file, wrappers_ + ";;\n#pragma ferry_entries\n"},
               {opencl_cpp_prelude(/*with_library=*/true)});
  wrapped_builtins used(library);
  library.clang().getPreprocessor().AddPragmaHandler(&used);
  library.start(&used.builtins);
  if (!library.parse()) library.reject();
  llvm::Module& wrappers = library.generate();
  used.builtins.link(wrappers);
  if (llvm::Linker::linkModules(module, llvm::CloneModule(wrappers)))
    throw std::logic_error("the library of builtins did not link");
}

}  // namespace ferry::frontend
