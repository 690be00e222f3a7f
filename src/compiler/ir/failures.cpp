#include "compiler/ir/failures.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir/instructions.hpp"
#include "module/compile_request.hpp"
#include "module/ending.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral fail_function = "ferry.fail";
constexpr llvm::StringLiteral exit_function = "ferry.exit";  // A failure that has a status.
constexpr llvm::StringLiteral catch_function = "ferry.catch";
constexpr llvm::StringLiteral reason_attribute = "ferry.reason";
constexpr llvm::StringLiteral check_attribute = "ferry.check";
constexpr llvm::StringLiteral ending_attribute = "ferry.ending";
constexpr llvm::StringLiteral library_attribute = "ferry.library_check";

llvm::CallInst* insert_mark(llvm::Instruction& before, llvm::StringRef name, llvm::Value* argument = nullptr) {
  llvm::IRBuilder<> builder(&before);
  llvm::Module& host = *before.getModule();
  llvm::CallInst* mark =
      argument != nullptr
          ? builder.CreateCall(host.getOrInsertFunction(name, builder.getVoidTy(), argument->getType()), argument)
          : builder.CreateCall(host.getOrInsertFunction(name, builder.getVoidTy()));
  mark->setOnlyAccessesInaccessibleMemory();
  mark->setDoesNotThrow();
  mark->setCannotMerge();
  return mark;
}

void insert_cause(llvm::Instruction& before, const failure_cause& cause) {
  llvm::CallInst* mark = insert_mark(before, cause.status != nullptr ? exit_function : fail_function, cause.status);
  mark->setDoesNotReturn();
  llvm::LLVMContext& context = before.getContext();
  mark->addFnAttr(llvm::Attribute::get(context, reason_attribute, cause.reason));
  if (cause.check != module::none)
    mark->addFnAttr(llvm::Attribute::get(context, check_attribute, std::to_string(cause.check)));
  if (cause.ending != module::none)
    mark->addFnAttr(llvm::Attribute::get(context, ending_attribute, std::to_string(cause.ending)));
  if (cause.is_library_check) mark->addFnAttr(llvm::Attribute::get(context, library_attribute));
}

std::string text_of(const llvm::Value* pointer) {
  llvm::StringRef text;
  return llvm::getConstantStringInfo(pointer, text) ? text.str() : std::string();
}

/// The first string literal that goes into the exception, which is most often its message.
std::string thrown_text(const llvm::CallBase& allocation) {
  for (const llvm::User* user : allocation.users()) {
    const auto* constructor = llvm::dyn_cast<llvm::CallBase>(user);
    if (constructor == nullptr || constructor->arg_size() != 2) continue;
    if (const std::string text = text_of(constructor->getArgOperand(1)); !text.empty()) return ": " + text;
  }
  return {};
}

std::optional<std::string> reason_of_throw_or_abort(const llvm::CallBase& call, llvm::StringRef name) {
  if (name == "__cxa_allocate_exception") return "the body threw an exception" + thrown_text(call);
  if (name == "__assert_fail") return "assertion failed: " + text_of(call.getArgOperand(0));
  if (name.starts_with("_ZSt24__throw_out_of_range_fmt") || name.starts_with("_ZN5ferry6detail18throw_out_of_range")) {
    return "an index was out of range";
  }
  if (name.starts_with("_ZSt") && name.contains("__throw_")) {
    const std::string plain = llvm::demangle(name);
    return "the body threw std::" + llvm::StringRef(plain).split("__throw_").second.split('(').first.str();
  }
  if (name == "_ZSt9terminatev" || name == "llvm.trap") return "the body aborted";
  return std::nullopt;
}

std::optional<failure_cause> why_it_ends_process(const llvm::CallBase& call, llvm::StringRef name) {
  using enum module::ending;
  if (!call.getCalledFunction()->isDeclaration()) return std::nullopt;  // A program may have its own of that name.
  const auto ends = [&](module::ending how, llvm::Value* status) {
    return failure_cause{.reason = "the body called " + name.str(), .ending = static_cast<int>(how), .status = status};
  };
  if (name == "abort") return ends(abort, nullptr);
  if (call.arg_size() != 1 || !call.getArgOperand(0)->getType()->isIntegerTy(32)) return std::nullopt;
  if (name == "exit") return ends(exit, call.getArgOperand(0));
  if (name == "quick_exit") return ends(quick_exit, call.getArgOperand(0));
  if (name == "_Exit" || name == "_exit") return ends(immediate_exit, call.getArgOperand(0));
  return std::nullopt;
}

std::optional<failure_cause> why_it_fails(const llvm::CallBase& call, llvm::StringRef name) {
  constexpr llvm::StringLiteral in_library = "an assertion of the standard library failed";
  if (name.contains("__glibcxx_assert_fail"))
    return failure_cause{.reason = in_library.str() + ": " + text_of(call.getArgOperand(3)), .is_library_check = true};
  if (name.contains("16_Error_formatter5_S_at"))
    return failure_cause{.reason = in_library.str(), .is_library_check = true};
  if (std::string_view(name) == module::failed_check_function && call.arg_size() == 1) {
    if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0)))
      return failure_cause{.check = static_cast<int>(number->getSExtValue())};
  }
  if (const auto reason = reason_of_throw_or_abort(call, name)) return failure_cause{*reason};
  return why_it_ends_process(call, name);
}

/// A throw fails as soon as its exception is allocated, and what follows that is dropped.
llvm::Instruction& start_of(llvm::InvokeInst& invoke) {
  if (invoke.getCalledOperand()->getName() != "__cxa_throw") return invoke;
  auto* allocation = llvm::dyn_cast<llvm::CallBase>(invoke.getArgOperand(0));
  return allocation != nullptr ? *allocation : invoke;
}

}  // namespace

bool end_block_if_failure(llvm::CallInst& call) {
  const std::optional<failure_cause> cause = why_it_fails(call, call.getCalledFunction()->getName());
  if (!cause) return false;
  insert_cause(call, *cause);
  llvm::changeToUnreachable(&call);
  return true;
}

void insert_failure(llvm::Instruction& at, const std::string& reason) { insert_cause(at, {reason}); }

void fail_if(llvm::Value* condition, llvm::Instruction& at, const std::string& reason) {
  llvm::Instruction* end = llvm::SplitBlockAndInsertIfThen(condition, &at, /*Unreachable=*/true);
  end->setDebugLoc(at.getDebugLoc());
  insert_failure(*end, reason);
}

void replace_by_failure(llvm::Instruction& at, const std::string& reason) {
  insert_failure(at, reason);
  replace(at, llvm::PoisonValue::get(at.getType()));
}

void remove_unwinding(llvm::Function& function) {
  if (!function.hasPersonalityFn()) return;
  const llvm::DenseSet<const llvm::BasicBlock*> going_on = blocks_that_can_return(function);
  for (llvm::InvokeInst* invoke : all_of_kind<llvm::InvokeInst>(function)) {
    if (going_on.contains(invoke->getUnwindDest())) insert_mark(start_of(*invoke), catch_function);
    llvm::changeToCall(invoke);
  }
  llvm::removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

llvm::DenseSet<const llvm::BasicBlock*> blocks_that_can_return(const llvm::Function& function) {
  llvm::df_iterator_default_set<const llvm::BasicBlock*> seen;
  llvm::DenseSet<const llvm::BasicBlock*> found;
  for (const llvm::BasicBlock& last : function) {
    if (!llvm::isa<llvm::ReturnInst>(last.getTerminator())) continue;
    for (const llvm::BasicBlock* earlier : llvm::inverse_depth_first_ext(&last, seen)) found.insert(earlier);
  }
  return found;
}

std::optional<failure_cause> failure_reason(const llvm::CallBase& call) {
  const llvm::StringRef name = call.getCalledOperand()->getName();
  if (name != fail_function && name != exit_function) return std::nullopt;
  failure_cause cause{.reason = call.getFnAttr(reason_attribute).getValueAsString().str(),
                      .is_library_check = call.hasFnAttr(library_attribute)};
  if (call.hasFnAttr(check_attribute))
    cause.check = std::stoi(call.getFnAttr(check_attribute).getValueAsString().str());
  if (call.hasFnAttr(ending_attribute))
    cause.ending = std::stoi(call.getFnAttr(ending_attribute).getValueAsString().str());
  if (name == exit_function) cause.status = call.getArgOperand(0);
  return cause;
}

bool is_library_check(const llvm::CallBase& call) {
  return failure_reason(call).value_or(failure_cause{}).is_library_check;
}

bool is_catch_mark(const llvm::CallBase& call) { return call.getCalledOperand()->getName() == catch_function; }

}  // namespace ferry::compiler
