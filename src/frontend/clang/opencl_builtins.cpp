#include "frontend/clang/opencl_builtins.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/Module.h>

#include "frontend/clang/describe_signature.hpp"

namespace ferry::embedded {
extern const std::string_view language_builtins;
extern const std::string_view basics_builtins;
extern const std::string_view reals_builtins;
extern const std::string_view integers_builtins;
extern const std::string_view conversions_builtins;
extern const std::string_view vectors_builtins;
extern const std::string_view groups_builtins;
}  // namespace ferry::embedded

namespace ferry::frontend {
namespace {

using clang::QualType;
using llvm::StringRef;

const std::string& library() {
  using namespace embedded;
  static const std::string text = fmt::format("{}{}{}{}{}{}", basics_builtins, reals_builtins, integers_builtins,
                                              conversions_builtins, vectors_builtins, groups_builtins);
  return text;
}

/// A function of the library, and its template arguments after the first.
struct implementation {
  std::string name;
  std::string settings;
};

implementation implementation_of(const clang::FunctionDecl& builtin) {
  StringRef name = builtin.getName();
  const std::string mode = name.drop_back().ends_with("_rt") ? fmt::format("'{}'", name.back()) : "0";
  if (name.starts_with("convert_")) return {"convert", fmt::format(", {}, {}", name.contains("_sat"), mode)};
  for (const std::string verb : {"vload", "vstore"}) {
    if (!name.starts_with(verb)) continue;
    if (!name.contains("_half")) return {verb};
    return {verb + "_half", fmt::format(", {}, {}", name.contains("a_half"), mode)};
  }
  if (name == "async_work_group_strided_copy") {
    const bool gathers =
        builtin.getParamDecl(0)->getType()->getPointeeType().getAddressSpace() == clang::LangAS::opencl_local;
    return {name.str(), fmt::format(", {}", gathers)};
  }
  if (name.consume_front("half_")) return {"native_" + name.str()};
  if (name.consume_front("atom_")) return {"atomic_" + name.str()};
  name.consume_back("_explicit");
  return {name.str()};
}

const clang::NamedDecl* member_of(const clang::Decl* scope, StringRef name) {
  const auto found = llvm::cast<clang::DeclContext>(scope)->lookup(&scope->getASTContext().Idents.get(name));
  return found.empty() ? nullptr : found.front();
}

QualType lane_of(QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector != nullptr ? vector->getElementType() : type;
}

std::string parameter_type(generated_code& code, QualType type, bool is_by_lane) {
  if (!type->isPointerType()) return code.name_of(type);
  const QualType element = type->getPointeeType().getAtomicUnqualifiedType();
  if (element->isEventT()) return code.name_of_pointer_to(code.context().VoidTy);
  if (element->isHalfType()) return code.name_of_pointer_to(code.context().UnsignedShortTy);
  return code.name_of_pointer_to(is_by_lane ? lane_of(element) : element);
}

/// The text that defines a builtin by calling Ferry's library, or nothing if the library lacks that builtin.
std::optional<std::string> definition(generated_code& code, const clang::FunctionDecl& builtin,
                                      const std::string& symbol) {
  const auto [name, settings] = implementation_of(builtin);
  const clang::NamedDecl* all = member_of(code.context().getTranslationUnitDecl(), "ferry_cl");
  const bool is_by_lane = member_of(member_of(all, "lane"), name) != nullptr;
  const auto is_half = [](QualType type) { return lane_of(type)->isHalfType(); };
  const QualType result = builtin.getReturnType();
  if ((!is_by_lane && member_of(member_of(all, "whole"), name) == nullptr) || is_half(result) ||
      llvm::any_of(builtin.getType()->castAs<clang::FunctionProtoType>()->param_types(), is_half)) {
    return std::nullopt;
  }

  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const auto [k, parameter] : llvm::enumerate(builtin.parameters())) {
    const QualType type = parameter->getType();
    parameters.push_back(fmt::format("{} ferry_{}", parameter_type(code, type, is_by_lane), k));
    arguments.push_back(fmt::format("ferry_{}", k));
    if (is_by_lane && type->isPointerType()) arguments.back() += " + ferry_lane";
    if (is_by_lane && type->isVectorType()) arguments.back() += "[ferry_lane]";
  }

  const std::string type = code.name_of(result);
  std::string value =
      fmt::format("::ferry_cl::{}::{}<{}{}>({})", is_by_lane ? "lane" : "whole", name,
                  is_by_lane ? code.name_of(lane_of(result)) : type, settings, fmt::join(arguments, ", "));
  if (is_by_lane) {
    // In a vector, true is -1.
    const bool is_negated = result->isVectorType() && (name.starts_with("is") || name == "signbit");
    value = fmt::format("::ferry_cl::from_lanes<{}>([&](auto ferry_lane) {{ return {}{}; }})", type,
                        is_negated ? "-" : "", value);
  }
  return fmt::format("extern \"C\" {} {}({}) {{ return {}; }}\n", type, symbol, fmt::join(parameters, ", "), value);
}

}  // namespace

source_text opencl_cpp_prelude(bool with_library) {
  return {"/<ferry builtins>",
          fmt::format("#pragma clang system_header\n{}{}", embedded::language_builtins, with_library ? library() : "")};
}

bool is_builtin_name(StringRef name) {
  const StringRef text = library();
  return text.contains(("\nR " + name + "(").str()) || text.contains(("ARY(" + name + ")").str());
}

opencl_builtins::opencl_builtins()
    : opencl_builtins(definition,
                      "Ferry's C++ for OpenCL lacks this form of the builtin '{}'; write the kernel in OpenCL C") {}

void opencl_builtins::DeclarationMarkedUsed(const clang::Decl* used) {
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(used);
  if (function != nullptr && function->isImplicit() && function->getIdentifier() != nullptr &&
      function->getBuiltinID() == 0)
    used_.push_back(function);
}

void opencl_builtins::define(unit& source, generated_code& code) {
  for (const clang::FunctionDecl* builtin : used_) {
    const std::string symbol = source.require(*builtin);
    if (definitions_.contains(symbol)) continue;
    const std::string own = fmt::format("ferry_builtin_{}", definitions_.size());
    if (const auto text = definer_(code, *builtin, own)) {
      code.add(*text);
      definitions_[symbol] = own;
    } else {
      missing_.insert(symbol);
    }
  }
}

void opencl_builtins::link(llvm::Module& module) const {
  for (const auto& [symbol, own] : definitions_)
    module.getFunction(symbol)->replaceAllUsesWith(module.getFunction(own));
}

}  // namespace ferry::frontend
