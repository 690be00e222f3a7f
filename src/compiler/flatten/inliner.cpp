#include "compiler/flatten/inliner.hpp"

#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <stdexcept>
#include <string_view>

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/stdlib/known_calls.hpp"

namespace ferry::embedded {
extern const std::string_view device_library_bitcode;
}

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral recursive_attribute = "ferry.recursive";

/// The others promise things, such as that a reference can always be read, which fail when only parts of data travel.
llvm::AttributeList only_by_value(llvm::LLVMContext& context, llvm::AttributeList attributes, unsigned parameters) {
  llvm::AttributeList kept;
  for (unsigned k = 0; k < parameters; ++k) {
    if (!attributes.hasParamAttr(k, llvm::Attribute::ByVal)) continue;
    kept = kept.addParamAttributes(context, k, llvm::AttrBuilder(context, attributes.getParamAttrs(k)));
  }
  return kept;
}

/// `#pragma unroll`, whose constant indices let a local array live in registers.
bool asks_for_unrolling(llvm::MDNode* loop) {
  return llvm::any_of(std::array{"llvm.loop.unroll.enable", "llvm.loop.unroll.full", "llvm.loop.unroll.count"},
                      [&](const char* hint) { return llvm::findOptionMDForLoopID(loop, hint) != nullptr; });
}

/// UndefinedBehaviorSanitizer tests for overflow. Without the promise that there is none, a loop's length is unknown.
void drop_overflow_checks(llvm::Function& function) {
  for (llvm::WithOverflowInst* checked : all_of_kind<llvm::WithOverflowInst>(function)) {
    if (!checked->hasMetadata(llvm::LLVMContext::MD_nosanitize)) continue;
    llvm::IRBuilder<> builder(checked);
    llvm::BinaryOperator* plain =
        builder.Insert(llvm::BinaryOperator::Create(checked->getBinaryOp(), checked->getLHS(), checked->getRHS()));
    plain->setHasNoSignedWrap(checked->isSigned());
    replace(*checked, builder.CreateInsertValue(llvm::Constant::getNullValue(checked->getType()), plain, 0));
  }
}

bool reads_varargs(llvm::Function& function) {
  return function.isVarArg() && !all_of_kind<llvm::VAStartInst>(function).empty();
}

/// libstdc++'s uniform_int_distribution calls itself once for each word of the engine that its range needs.
bool has_shallow_recursion(const llvm::Function& function) {
  return function.getName().starts_with("_ZNSt24uniform_int_distribution");
}

void link_device_library(llvm::Module& host) {
  const llvm::MemoryBufferRef bitcode(embedded::device_library_bitcode, "ferry device library");
  auto library = llvm::parseBitcodeFile(bitcode, host.getContext());
  if (!library) throw std::logic_error(llvm::toString(library.takeError()));
  while (!(*library)->named_metadata_empty()) (*library)->eraseNamedMetadata(&*(*library)->named_metadata_begin());
  (*library)->setTargetTriple(host.getTargetTriple());
  (*library)->setDataLayout(host.getDataLayout());
  if (llvm::Linker::linkModules(host, std::move(*library))) throw std::logic_error("the device library did not link");
}

llvm::Function* from_device_library(llvm::Function& declaration) {
  llvm::Module& host = *declaration.getParent();
  const std::string name = "ferry_device_" + declaration.getName().str();
  if (declaration.getName().starts_with("_Z")) return nullptr;  // it has only C functions, and takes time to link
  if (host.getFunction("ferry_device_memcmp") == nullptr) link_device_library(host);
  return host.getFunction(name);
}

}  // namespace

llvm::Function* inliner::copy_for_device(llvm::Function& original) {
  llvm::ValueToValueMapTy map;
  llvm::Function* copy = llvm::CloneFunction(&original, map);
  llvm::LLVMContext& context = copy->getContext();
  copy->setLinkage(llvm::GlobalValue::InternalLinkage);
  copy->setComdat(nullptr);
  copy->setAttributes(only_by_value(context, copy->getAttributes(), copy->arg_size()));
  drop_overflow_checks(*copy);
  for (llvm::Instruction& at : llvm::instructions(*copy)) {
    at.dropDbgRecords();
    llvm::MDNode* loop = at.getMetadata(llvm::LLVMContext::MD_loop);
    at.dropUnknownNonDebugMetadata({llvm::LLVMContext::MD_range});
    if (asks_for_unrolling(loop)) at.setMetadata(llvm::LLVMContext::MD_loop, loop);
    auto* call = llvm::dyn_cast<llvm::CallBase>(&at);
    if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::not_intrinsic &&
        !call->getCalledOperand()->getName().starts_with("ferry.")) {
      call->setAttributes(only_by_value(context, call->getAttributes(), call->arg_size()));
    }
  }
  remove_unwinding(*copy);
  rewrite_known_calls(*copy, original.getName());
  passes_.promote_variables(*copy);
  return copy;
}

llvm::Function* inliner::definition_of(const llvm::CallBase& call) {
  auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  if (callee == nullptr || callee->isIntrinsic() || callee->getName().starts_with("ferry.")) return nullptr;
  if (math_function(call) || is_recursive(call)) return nullptr;
  if (callee->isDeclaration()) callee = from_device_library(*callee);
  if (callee == nullptr || callee->isInterposable() || reads_varargs(*callee)) return nullptr;
  return callee->getFunctionType() == call.getFunctionType() ? callee : nullptr;
}

bool inliner::inline_calls(llvm::Function& function) {
  struct frame {
    llvm::Function* callee;
    int caller;
  };
  std::vector<frame> frames;
  std::vector<std::pair<llvm::CallBase*, int>> pending;
  for (llvm::Instruction& at : llvm::instructions(function)) {
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&at)) pending.emplace_back(call, none);
  }

  std::size_t size = function.getInstructionCount();
  while (!pending.empty()) {
    const auto [call, caller] = pending.back();
    pending.pop_back();
    llvm::Function* callee = definition_of(*call);
    if (callee == nullptr) continue;
    int depth = 0;
    for (int outer = caller; outer != none; outer = frames[outer].caller) {
      depth += frames[outer].callee == callee ? 1 : 0;
    }
    constexpr int deepest_shallow = 3;
    if (depth == deepest_shallow) {
      replace_by_failure(*call, "a distribution's range needs more than three words of its engine");
      continue;
    }
    if (depth > 0 && !has_shallow_recursion(*callee)) {
      call->addFnAttr(llvm::Attribute::get(function.getContext(), recursive_attribute));
      continue;
    }

    if (!copies_.contains(callee)) copies_[callee] = copy_for_device(*callee);
    size += copies_[callee]->getInstructionCount();
    if (size > largest_body) {
      throw refusal(*call, fmt::format("with its helpers inlined, the body exceeds the limit of {} instructions; split "
                                       "it into several loops, or call large helpers from fewer places",
                                       largest_body));
    }
    call->setCalledFunction(copies_[callee]);
    llvm::InlineFunctionInfo inlined;
    const llvm::InlineResult result = llvm::InlineFunction(*call, inlined, false, nullptr, /*InsertLifetime=*/false);
    if (!result.isSuccess()) throw std::logic_error(result.getFailureReason());
    frames.push_back({callee, caller});
    for (llvm::CallBase* inner : inlined.InlinedCallSites) pending.emplace_back(inner, frames.size() - 1);
  }
  return !frames.empty();
}

bool is_recursive(const llvm::CallBase& call) { return call.hasFnAttr(recursive_attribute); }

}  // namespace ferry::compiler
