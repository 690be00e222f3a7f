#include "compiler/lower/known_calls.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "compiler/instructions.hpp"
#include "compiler/local_arrays.hpp"
#include "compiler/math_functions.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral fail_function = "ferry.fail";
constexpr llvm::StringLiteral catch_function = "ferry.catch";
constexpr llvm::StringLiteral barrier_function = "ferry.barrier";
constexpr llvm::StringLiteral library_check = "an assertion of the standard library failed";
constexpr llvm::StringLiteral reason_attribute = "ferry.reason";

llvm::CallInst* insert_mark(llvm::Instruction& before, llvm::StringRef name) {
  llvm::IRBuilder<> builder(&before);
  llvm::CallInst* mark = builder.CreateCall(before.getModule()->getOrInsertFunction(name, builder.getVoidTy()));
  mark->setOnlyAccessesInaccessibleMemory();
  mark->setDoesNotThrow();
  mark->setCannotMerge();
  return mark;
}

void insert_failure(llvm::Instruction& before, const std::string& reason) {
  llvm::CallInst* mark = insert_mark(before, fail_function);
  mark->setDoesNotReturn();
  mark->addFnAttr(llvm::Attribute::get(before.getContext(), reason_attribute, reason));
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

std::optional<std::string> why_it_fails(const llvm::CallBase& call, llvm::StringRef name) {
  if (name == "__cxa_allocate_exception") return "the body threw an exception" + thrown_text(call);
  if (name == "__assert_fail") return "assertion failed: " + text_of(call.getArgOperand(0));
  if (name.contains("__glibcxx_assert_fail")) return library_check.str() + ": " + text_of(call.getArgOperand(3));
  if (name.starts_with("_ZSt24__throw_out_of_range_fmt") || name.starts_with("_ZN5ferry6detail18throw_out_of_range")) {
    return "an index was out of range";
  }
  if (name.starts_with("_ZSt") && name.contains("__throw_")) {
    const std::string plain = llvm::demangle(name);
    return "the body threw std::" + llvm::StringRef(plain).split("__throw_").second.split('(').first.str();
  }
  if (name.contains("16_Error_formatter5_S_at")) return library_check.str();
  if (name == "abort" || name == "_ZSt9terminatev" || name == "llvm.trap") return "the body aborted";
  return std::nullopt;
}

bool is_only_a_note(const llvm::CallBase& call, llvm::StringRef name) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
  if (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()) return call.getType()->isVoidTy();
  return name.starts_with("llvm.instrprof.") || name.starts_with("llvm.prefetch") || name == "llvm.ubsantrap" ||
         name.starts_with("__ubsan_handle_") || name.starts_with("__sanitizer_annotate_") ||
         name == "__asan_handle_no_return";
}

/// libstdc++ adds floats with a loop of compare-and-swap, which is quadratic when a GPU's threads meet on one address.
llvm::Value* floating_atomic(llvm::CallBase& call, llvm::StringRef name) {
  if (!name.consume_front("_ZNSt13__atomic_impl15__") || !call.getType()->isFloatingPointTy()) return nullptr;
  const bool returns_old = name.starts_with("fetch_add_flt") || name.starts_with("fetch_sub_flt");
  if (!returns_old && !name.starts_with("add_fetch_flt") && !name.starts_with("sub_fetch_flt")) return nullptr;
  llvm::IRBuilder<> builder(&call);
  llvm::Value* step = call.getArgOperand(1);
  if (name.take_front(9).contains("sub")) step = builder.CreateFNeg(step);
  llvm::Value* old = builder.CreateAtomicRMW(llvm::AtomicRMWInst::FAdd, call.getArgOperand(0), step, {},
                                             llvm::AtomicOrdering::SequentiallyConsistent);
  return returns_old ? old : builder.CreateFAdd(old, step);
}

llvm::Value* memory_function(llvm::CallBase& call, llvm::StringRef name) {
  if (name.consume_back("_chk")) name.consume_front("__");
  if (name != "memcpy" && name != "memmove" && name != "memset") return nullptr;
  llvm::IRBuilder<> builder(&call);
  llvm::Value* to = call.getArgOperand(0);
  llvm::Value* from = call.getArgOperand(1);
  if (name == "memset") {
    builder.CreateMemSet(to, builder.CreateTrunc(from, builder.getInt8Ty()), call.getArgOperand(2), {});
  } else {
    builder.CreateMemMove(to, {}, from, {}, call.getArgOperand(2));
  }
  return to;
}

/// Back to the C function, which the device library has.
llvm::Value* frexp_call(llvm::CallBase& call) {
  llvm::Type* real = call.getIntrinsicID() == llvm::Intrinsic::frexp ? call.getArgOperand(0)->getType() : nullptr;
  if (real == nullptr || !(real->isFloatTy() || real->isDoubleTy())) return nullptr;
  llvm::IRBuilder<> builder(&call.getFunction()->getEntryBlock().front());
  llvm::Value* exponent = builder.CreateAlloca(builder.getInt32Ty());
  builder.SetInsertPoint(&call);
  const llvm::FunctionCallee function =
      call.getModule()->getOrInsertFunction(real->isFloatTy() ? "frexpf" : "frexp", real, real, builder.getPtrTy());
  llvm::Value* fraction = builder.CreateCall(function, {call.getArgOperand(0), exponent});
  llvm::Value* pair = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), fraction, 0);
  return builder.CreateInsertValue(pair, builder.CreateLoad(builder.getInt32Ty(), exponent), 1);
}

/// <random> takes logarithms of constants in long double, which LLVM does not fold.
llvm::Value* constant_logarithm(llvm::CallBase& call, llvm::StringRef name) {
  if (name != "logl" && !name.starts_with("llvm.log.f80")) return nullptr;
  const auto* argument = llvm::dyn_cast<llvm::ConstantFP>(call.getArgOperand(0));
  if (argument == nullptr || !argument->getValueAPF().isFiniteNonZero() || argument->isNegative()) return nullptr;
  std::array<char, 64> text{};
  argument->getValueAPF().convertToHexString(text.data(), 0, false, llvm::RoundingMode::NearestTiesToEven);
  const long double logarithm = std::log(std::strtold(text.data(), nullptr));
  return llvm::ConstantFP::get(call.getType(), fmt::format("{:a}", logarithm));
}

/// It may touch any memory, and is convergent so that no pass copies it into branches.
llvm::Value* barrier(llvm::CallBase& call) {
  llvm::IRBuilder<> builder(&call);
  llvm::FunctionCallee function = call.getModule()->getOrInsertFunction(barrier_function, builder.getVoidTy());
  auto* declared = llvm::cast<llvm::Function>(function.getCallee());
  declared->setConvergent();
  declared->setDoesNotThrow();
  return builder.CreateCall(function);
}

llvm::Value* replacement(llvm::CallBase& call, llvm::StringRef name, llvm::StringRef caller) {
  if (name == on_device_function) return llvm::ConstantInt::get(call.getType(), 1);
  if (name.starts_with("_ZN5ferry6detail15wait_at_barrier")) return barrier(call);
  if (name.starts_with("llvm.threadlocal") && is_local_array(*call.getArgOperand(0))) return call.getArgOperand(0);
  if (name == checks_access_function) return llvm::ConstantInt::get(call.getType(), 0);
  // With no depth to spend, std::sort goes straight to heap sort, and its recursive call is dead.
  if (name.starts_with("_ZSt4__lg") && caller.starts_with("_ZSt6__sortI")) {
    return llvm::ConstantInt::get(call.getType(), 0);
  }
  if (llvm::Value* atomic = floating_atomic(call, name)) return atomic;
  if (llvm::Value* destination = memory_function(call, name)) return destination;
  if (llvm::Value* pair = frexp_call(call)) return pair;
  return constant_logarithm(call, name);
}

bool swallows_exceptions(llvm::Function& function) {
  const auto calls = [&](llvm::StringRef name) {
    return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& at) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&at);
      return call != nullptr && call->getCalledOperand()->getName() == name;
    });
  };
  return calls("__cxa_begin_catch") && !calls("__cxa_rethrow");
}

}  // namespace

bool rewrite_known_calls(llvm::Function& function, llvm::StringRef name) {
  bool changed = false;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& at : llvm::make_early_inc_range(block)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
      if (call == nullptr || call->getCalledFunction() == nullptr) continue;
      const llvm::StringRef callee = call->getCalledFunction()->getName();
      if (const auto reason = why_it_fails(*call, callee)) {
        insert_failure(*call, *reason);
        llvm::changeToUnreachable(call);
        changed = true;
        break;
      }
      if (is_only_a_note(*call, callee)) {
        call->eraseFromParent();
      } else if (llvm::Value* value = replacement(*call, callee, name)) {
        call->replaceAllUsesWith(value);
        call->eraseFromParent();
        changed = true;
      } else if (math_function(*call)) {
        call->setDoesNotAccessMemory();  // there is no errno on a device
        call->addFnAttr(llvm::Attribute::WillReturn);
        call->setDoesNotThrow();
      }
    }
  }
  if (changed) llvm::removeUnreachableBlocks(function);
  return changed;
}

bool drop_library_checks_if_barriers(llvm::Function& function) {
  const std::vector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(function);
  if (llvm::none_of(calls, [](const llvm::CallInst* call) { return is_barrier(*call); })) return false;
  bool changed = false;
  for (llvm::CallInst* call : calls) {
    if (!failure_reason(*call).value_or("").starts_with(library_check)) continue;
    call->eraseFromParent();
    changed = true;
  }
  return changed;
}

void remove_unwinding(llvm::Function& function) {
  if (!function.hasPersonalityFn()) return;
  const bool swallows = swallows_exceptions(function);
  for (llvm::BasicBlock& block : function) {
    auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(block.getTerminator());
    if (invoke == nullptr) continue;
    if (swallows && invoke->getLandingPadInst()->getNumClauses() > 0) insert_mark(*invoke, catch_function);
    llvm::changeToCall(invoke);
  }
  llvm::removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

void replace_by_failure(llvm::CallBase& call, const std::string& reason) {
  insert_failure(call, reason);
  replace(call, llvm::PoisonValue::get(call.getType()));
}

std::optional<std::string> failure_reason(const llvm::CallBase& call) {
  if (call.getCalledOperand()->getName() != fail_function) return std::nullopt;
  return call.getFnAttr(reason_attribute).getValueAsString().str();
}

bool is_barrier(const llvm::CallBase& call) { return call.getCalledOperand()->getName() == barrier_function; }

bool is_catch_mark(const llvm::CallBase& call) { return call.getCalledOperand()->getName() == catch_function; }

}  // namespace ferry::compiler
