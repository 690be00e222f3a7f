#include <clang/Basic/CharInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/AsmParser/SlotMapping.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Triple.h>

#include "frontend/clang/languages.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/clang/roles.hpp"

namespace ferry::frontend {
namespace {

using llvm::StringRef;
using module::address_space;

/// Before LLVM 12 these two attributes named no type, which the parser now demands. Any type will do here.
std::string with_typed_attributes(StringRef text) {
  std::string result;
  text.consume_front("\xEF\xBB\xBF");
  while (!text.empty()) {
    const StringRef word = text.take_front(text.find_first_of(" ,)\n"));
    result += word;
    if (word == "byval" || word == "sret") result += "(i8)";
    result += text.substr(word.size(), 1);
    text = text.substr(word.size() + 1);
  }
  return result;
}

/// The parameters on a function's `define` line, where a pointer still has its type.
std::vector<StringRef> written_parameters(StringRef text, const llvm::Function& function) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  function.printAsOperand(stream, false);
  name += '(';
  std::size_t at = text.find(name);
  const auto line_up_to = [&](std::size_t end) { return text.slice(text.rfind('\n', end) + 1, end).ltrim(); };
  while (at != StringRef::npos && !line_up_to(at).starts_with("define")) at = text.find(name, at + 1);

  std::vector<StringRef> parameters;
  if (at == StringRef::npos) return parameters;
  std::size_t start = at + name.size();
  for (int depth = 1, k = static_cast<int>(start); depth > 0 && std::cmp_less(k, text.size()); ++k) {
    depth +=
        static_cast<int>(StringRef("([{<").contains(text[k])) - static_cast<int>(StringRef(")]}>").contains(text[k]));
    if (depth == 0 || (depth == 1 && text[k] == ','))
      parameters.push_back(text.slice(std::exchange(start, k + 1), k).trim());
  }
  return parameters;
}

std::string from_metadata(const llvm::Argument& argument, StringRef kind) {
  const llvm::MDNode* list = argument.getParent()->getMetadata(kind);
  if (list == nullptr || argument.getArgNo() >= list->getNumOperands()) return {};
  const auto* entry = llvm::dyn_cast_or_null<llvm::MDString>(list->getOperand(argument.getArgNo()));
  return entry != nullptr ? entry->getString().str() : std::string();
}

std::string type_of(const llvm::Argument& argument, const std::string& written, const llvm::SlotMapping& slots) {
  unsigned length = 0;
  llvm::SMDiagnostic unread;
  llvm::parseTypeAtBeginning(written, length, unread, *argument.getParent()->getParent(), &slots);
  std::string type = StringRef(written).take_front(length).trim().str();
  if (!StringRef(type).ends_with("*")) {
    if (std::string known = from_metadata(argument, "kernel_arg_type");
        !known.empty() && !argument.getType()->isIntOrIntVectorTy() && !argument.getType()->isFPOrFPVectorTy())
      return known;
  }
  for (std::size_t at = 0; (at = type.find(" addrspace(")) != std::string::npos;)
    type.erase(at, type.find(')', at) + 1 - at);
  return type;
}

/// SPIR's numbers. NVPTX and AMDGPU have the same for global and local memory.
address_space space_of(const llvm::Argument& argument) {
  switch (argument.getType()->getPointerAddressSpace()) {
    case 1: return address_space::global;
    case 2:
      return llvm::Triple(argument.getParent()->getParent()->getTargetTriple()).getArchName().starts_with("spir")
                 ? address_space::constant
                 : address_space::unnamed;
    case 3: return address_space::local;
    default: return address_space::unnamed;
  }
}

module::signature describe(const llvm::Function& function, StringRef text, const llvm::SlotMapping& slots) {
  module::signature described{function.getName().str()};
  std::vector<StringRef> written = written_parameters(text, function);
  written.resize(function.arg_size());
  for (const llvm::Argument& argument : function.args()) {
    module::parameter parameter{from_metadata(argument, "kernel_arg_name"),
                                type_of(argument, written[argument.getArgNo()].str(), slots)};
    parameter.element.name = from_metadata(argument, "kernel_arg_base_type");
    if (argument.hasName()) parameter.name = argument.getName();
    if (argument.getType()->isTargetExtTy()) parameter.form = module::passing::object;
    if (argument.getType()->isPointerTy() && !argument.hasByValAttr()) {
      parameter.form = module::passing::pointer;
      parameter.space = space_of(argument);
    }
    described.parameters.push_back(std::move(parameter));
  }
  return described;
}

std::vector<std::string> kernel_names(const llvm::Module& code) {
  std::vector<std::string> kernels;
  std::vector<std::string> all;
  for (const llvm::Function& function : code) {
    if (function.isDeclaration()) continue;
    all.push_back(function.getName().str());
    if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL || function.hasMetadata("kernel_arg_type"))
      kernels.push_back(all.back());
  }
  return kernels.empty() ? all : kernels;
}

}  // namespace

void analyze_llvm_ir(const module::compile_request& request, module::compile_reply& reply) {
  if (request.task > module::compile_task::analyze)
    reject_request(request.path + " is LLVM IR, which Ferry only analyses; give it the source");
  const std::string text = with_typed_attributes(request.text);
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  llvm::SlotMapping slots;
  std::string log;
  llvm::raw_string_ostream stream(log);
  const auto code = llvm::parseAssembly({text, request.path}, problem, context, &slots);
  if (code == nullptr) problem.print(nullptr, stream, false);
  if (code == nullptr || llvm::verifyModule(*code, &stream)) reject_source(request.path + " is not valid LLVM IR", log);

  reply.names = kernel_names(*code);
  compiler::optimizer passes;
  for (const std::string& name : request.kernels.empty() ? reply.names : request.kernels) {
    llvm::Function* function = code->getFunction(name);
    if (function == nullptr || function->isDeclaration()) reject_unknown_kernel(request, name, reply.names);
    module::signature& signature = reply.signatures.emplace_back(describe(*function, text, slots));
    find_roles(with_own_arguments(compiler::copy_for_analysis(*function, passes), function->arg_size()), {}, signature);
  }
}

}  // namespace ferry::frontend
