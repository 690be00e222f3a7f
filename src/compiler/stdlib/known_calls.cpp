#include "compiler/stdlib/known_calls.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/local_arrays.hpp"
#include "compiler/ir/math_functions.hpp"
#include "compiler/ir/pauses.hpp"
#include "compiler/stdlib/openmp_calls.hpp"
#include "compiler/stdlib/x86_intrinsics.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral barrier_function = "ferry.barrier";
constexpr llvm::StringLiteral stream_function = "ferry.stream";

bool is_only_a_note(const llvm::CallBase& call, llvm::StringRef name) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
  if (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()) return call.getType()->isVoidTy();
  return name.starts_with("llvm.instrprof.") || name.starts_with("llvm.prefetch") || name == "llvm.ubsantrap" ||
         name.starts_with("__ubsan_handle_") || name.starts_with("__sanitizer_annotate_") ||
         name == "__asan_handle_no_return" || name.starts_with("_ZTH");  // See skip_thread_initialisers.
}

/// A device takes a thread_local as initialised long ago. Run for each iteration, its initialiser would hide that the
/// body depends on what the thread did before.
void skip_thread_initialisers(llvm::Function& function) {
  for (llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(function)) {
    const auto* guard = llvm::dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(load->getPointerOperand()));
    if (guard != nullptr && guard->isThreadLocal() &&
        (guard->getName().starts_with("__tls_guard") || guard->getName().starts_with("_ZGV")))
      replace(*load, llvm::ConstantInt::get(load->getType(), 1));
  }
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

/// Turns an intrinsic with two results back into the C function, which the device library has.
llvm::Value* call_with_two_results(llvm::CallBase& call) {
  llvm::StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front("llvm.")) return nullptr;
  name = name.split('.').first;
  if (name != "frexp" && name != "modf" && name != "sincos") return nullptr;
  llvm::Type* real = call.getArgOperand(0)->getType();
  if (!real->isFloatTy() && !real->isDoubleTy()) return nullptr;

  llvm::IRBuilder<> builder(&call.getFunction()->getEntryBlock().front());
  const bool returns_first = name != "sincos";
  std::vector<llvm::Value*> arguments{call.getArgOperand(0)};
  std::vector<llvm::Type*> types{real};
  for (llvm::Type* result : call.getType()->subtypes().drop_front(returns_first ? 1 : 0)) {
    arguments.push_back(builder.CreateAlloca(result));
    types.push_back(builder.getPtrTy());
  }
  builder.SetInsertPoint(&call);
  auto* signature = llvm::FunctionType::get(returns_first ? real : builder.getVoidTy(), types, false);
  llvm::Value* first = builder.CreateCall(
      call.getModule()->getOrInsertFunction(name.str() + (real->isFloatTy() ? "f" : ""), signature), arguments);
  if (!returns_first) first = builder.CreateLoad(real, arguments[1]);
  llvm::Value* pair = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), first, 0);
  return builder.CreateInsertValue(pair, builder.CreateLoad(call.getType()->subtypes()[1], arguments.back()), 1);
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

/// A load of `stdout` or `stderr` would pass for a captured pointer. It becomes a call with the stream's number.
bool name_streams(llvm::Function& function) {
  bool changed = false;
  for (llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(function)) {
    const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(load->getPointerOperand());
    if (global == nullptr || !global->isDeclaration() || !load->getType()->isPointerTy()) continue;
    if (global->getName() != "stdout" && global->getName() != "stderr") continue;
    llvm::IRBuilder<> builder(load);
    llvm::CallInst* stream = builder.CreateCall(
        function.getParent()->getOrInsertFunction(stream_function, load->getType(), builder.getInt64Ty()),
        builder.getInt64(global->getName() == "stdout" ? STDOUT_FILENO : STDERR_FILENO));
    llvm::Function* declared = stream->getCalledFunction();
    declared->setDoesNotAccessMemory();
    declared->setDoesNotThrow();
    declared->setWillReturn();
    declared->setSpeculatable();
    declared->addRetAttr(llvm::Attribute::NonNull);
    replace(*load, stream);
    changed = true;
  }
  return changed;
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
  if (llvm::Value* pair = call_with_two_results(call)) return pair;
  if (llvm::Value* portable = portable_form_of_x86(call)) return portable;
  return constant_logarithm(call, name);
}

}  // namespace

bool rewrite_known_calls(llvm::Function& function, llvm::StringRef name) {
  skip_thread_initialisers(function);
  bool changed = name_streams(function);
  changed |= serialize_regions(function);
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& at : llvm::make_early_inc_range(block)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
      if (call == nullptr || call->getCalledFunction() == nullptr) continue;
      const llvm::StringRef callee = call->getCalledFunction()->getName();
      if (end_block_if_failure(*call)) {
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
    if (!is_library_check(*call)) continue;
    call->eraseFromParent();
    changed = true;
  }
  return changed;
}

llvm::Value* stream_number(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName() == stream_function ? call->getArgOperand(0) : nullptr;
}

bool is_barrier(const llvm::Instruction& at) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&at);
  return call != nullptr && llvm::is_contained({barrier_function, yield_function}, call->getCalledOperand()->getName());
}

}  // namespace ferry::compiler
