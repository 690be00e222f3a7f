#include "frontend/clang/entry.hpp"

#include <clang/AST/Attr.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/Module.h>

#include "frontend/clang/clang_versions.hpp"
#include "frontend/clang/describe_signature.hpp"

namespace ferry::frontend {

void define_entry(generated_code& code, const clang::FunctionDecl& function, const entry& described) {
  clang::ASTContext& context = code.context();
  const std::string size = code.name_of(context.getSizeType());
  const std::string nothing = code.name_of_pointer_to(context.VoidTy);
  std::vector<std::string> parameters{nothing + " ferry_shape"};
  for (unsigned k = 0; k < entry::indices; ++k) parameters.push_back(fmt::format("{} ferry_i{}", size, k));
  parameters.push_back(
      (described.result ? code.name_of_pointer_to(function.getReturnType().getNonReferenceType()) : nothing) +
      " ferry_result");

  std::string body;
  std::vector<std::string> types;
  std::vector<std::string> arguments;
  if (takes_item(function)) {
    body =
        "::ferry::item ferry_self({ferry_i0, ferry_i1, ferry_i2}, {ferry_i3, ferry_i4, ferry_i5}, {ferry_i6, ferry_i7, "
        "ferry_i8}, *static_cast<::ferry::detail::group_shape*>(ferry_shape), nullptr);\n";
    types.push_back(code.name_of(function.getParamDecl(0)->getType()));
    arguments.push_back(fmt::format("static_cast<{}&&>(ferry_self)", types.back()));
  }
  for (const auto [k, declared, parameter] :
       llvm::enumerate(passed_parameters(function), described.signature.parameters)) {
    const clang::QualType type = declared->getType();
    const std::string name = types.emplace_back(code.name_of(type));
    const std::string address = fmt::format("ferry_address{}", k);
    std::string held = name;
    if (parameter.form == module::passing::pointer || parameter.form == module::passing::object) {
      arguments.push_back(address);
    } else if (parameter.form == module::passing::span) {
      held = code.name_of(context.getPointerType(pointee_of(type)));
      body +=
          fmt::format("{} ferry_span{}({}, ferry_count{});\n", code.name_of(type.getNonReferenceType()), k, address, k);
      arguments.push_back(fmt::format("static_cast<{}&&>(ferry_span{})", name, k));
    } else {
      held = type->isReferenceType() ? code.name_of(context.getPointerType(type->getPointeeType()))
                                     : code.name_of_pointer_to(type);
      arguments.push_back(fmt::format("static_cast<{}&&>(*{})", name, address));
    }
    parameters.push_back(fmt::format("{} {}, {} ferry_count{}", held, address, size, k));
  }

  // A stand-in of the same type, since not every function can be named. Kernels have an ABI of their own.
  code.add(fmt::format("#undef __kernel\nextern \"C\" {}{} ferry_callee_{}({});\n",
                       function.hasAttr<kernel_attribute>() ? "__kernel " : "", code.name_of(function.getReturnType()),
                       described.number, fmt::join(types, ", ")));
  code.add(fmt::format("extern \"C\" void ferry_entry_{0}({1}) {{\n{2}{3}ferry_callee_{0}({4});\n}}\n",
                       described.number, fmt::join(parameters, ", "), body, described.result ? "*ferry_result = " : "",
                       fmt::join(arguments, ", ")));
}

llvm::Function& link_entry(llvm::Module& module, const entry& described) {
  const std::string name = fmt::format("ferry_callee_{}", described.number);
  llvm::Function* stand_in = module.getFunction(called_kernel_prefix + name);
  if (stand_in == nullptr) stand_in = module.getFunction(name);
  stand_in->replaceAllUsesWith(module.getNamedValue(described.symbol));
  return *module.getFunction(fmt::format("ferry_entry_{}", described.number));
}

}  // namespace ferry::frontend
