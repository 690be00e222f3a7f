#include "compiler/stdlib/openmp_calls.hpp"

#include <llvm/IR/IRBuilder.h>

#include <array>
#include <initializer_list>

#include "compiler/ir/instructions.hpp"

namespace ferry::compiler {
namespace {

bool starts_with_any(llvm::StringRef name, std::initializer_list<llvm::StringRef> starts) {
  return llvm::any_of(starts, [&](llvm::StringRef start) { return name.starts_with(start); });
}

/// What the call returns to a thread that is alone, if it does nothing else.
std::optional<int> answer_when_alone(llvm::StringRef name) {
  if (starts_with_any(name, {"__kmpc_reduce", "__kmpc_single"})) return 1;
  // The plugin's own calls are among these: a loop inside a body is offered to no device.
  if (starts_with_any(name,
                      {"ferry_openmp_", "__kmpc_global_thread_num", "__kmpc_push_num_threads", "__kmpc_push_proc_bind",
                       "__kmpc_serialized_parallel", "__kmpc_end_serialized_parallel", "__kmpc_for_static_fini",
                       "__kmpc_dispatch_deinit", "__kmpc_barrier", "__kmpc_end_reduce", "__kmpc_end_single"}))
    return 0;
  return std::nullopt;
}

class region_serializer {
 public:
  explicit region_serializer(llvm::Function& function) : function_(function), ir_(function.getContext()) {}

  bool rewrite(llvm::CallInst& call, llvm::StringRef name) {
    ir_.SetInsertPoint(&call);
    llvm::Value* result = nullptr;
    if (name == "__kmpc_fork_call") {
      call_microtask(call);
    } else if (name.starts_with("__kmpc_for_static_init_")) {
      take_all_iterations(call);
    } else if (name.starts_with("__kmpc_dispatch_init_")) {
      keep_chunk(call);
    } else if (name.starts_with("__kmpc_dispatch_next_")) {
      result = take_chunk(call, name.contains('8') ? ir_.getInt64Ty() : ir_.getInt32Ty());
    } else if (const std::optional<int> answer = answer_when_alone(name)) {
      if (!call.getType()->isVoidTy()) result = llvm::ConstantInt::get(call.getType(), *answer);
    } else {
      return false;
    }
    if (result != nullptr) call.replaceAllUsesWith(result);
    call.eraseFromParent();
    return true;
  }

 private:
  llvm::Value* variable(llvm::Type* type) { return llvm::IRBuilder<>(&function_.front().front()).CreateAlloca(type); }

  /// `fork_call(place, count, microtask, shared...)` calls `microtask(&thread, &thread, shared...)`.
  void call_microtask(llvm::CallInst& fork) {
    llvm::Value* thread = variable(ir_.getInt32Ty());
    ir_.CreateStore(ir_.getInt32(0), thread);
    std::vector<llvm::Value*> arguments{thread, thread};
    llvm::append_range(arguments, llvm::drop_begin(fork.args(), 3));
    std::vector<llvm::Type*> parameters;
    parameters.reserve(arguments.size());
    for (const llvm::Value* each : arguments) parameters.push_back(each->getType());
    ir_.CreateCall(llvm::FunctionType::get(ir_.getVoidTy(), parameters, false), fork.getArgOperand(2), arguments);
  }

  /// Of `static_init(place, thread, schedule, &is_last, &lower, &upper, &stride, step, chunk)`. The bounds stay.
  void take_all_iterations(llvm::CallInst& start) {
    llvm::Value* step = start.getArgOperand(7);
    llvm::Value* lower = ir_.CreateLoad(step->getType(), start.getArgOperand(4));
    llvm::Value* upper = ir_.CreateLoad(step->getType(), start.getArgOperand(5));
    ir_.CreateStore(ir_.getInt32(1), start.getArgOperand(3));
    ir_.CreateStore(ir_.CreateAdd(ir_.CreateSub(upper, lower), step), start.getArgOperand(6));
  }

  /// Of `dispatch_init(place, thread, schedule, lower, upper, step, chunk)`.
  void keep_chunk(llvm::CallInst& start) {
    ir_.CreateStore(ir_.getInt32(1), chunk().is_left);
    for (const auto [k, kept] : llvm::enumerate(chunk().bounds))
      ir_.CreateStore(ir_.CreateZExt(start.getArgOperand(3 + k), ir_.getInt64Ty()), kept);
  }

  /// Of `dispatch_next(place, thread, &is_last, &lower, &upper, &step)`, which returns whether it gave a chunk.
  llvm::Value* take_chunk(llvm::CallInst& next, llvm::Type* index) {
    ir_.CreateStore(ir_.getInt32(1), next.getArgOperand(2));
    for (const auto [k, kept] : llvm::enumerate(chunk().bounds))
      ir_.CreateStore(ir_.CreateTrunc(ir_.CreateLoad(ir_.getInt64Ty(), kept), index), next.getArgOperand(3 + k));
    llvm::Value* was_left = ir_.CreateLoad(ir_.getInt32Ty(), chunk().is_left);
    ir_.CreateStore(ir_.getInt32(0), chunk().is_left);
    return was_left;
  }

  struct only_chunk {
    llvm::Value* is_left = nullptr;
    std::array<llvm::Value*, 3> bounds{};  ///< lower, upper and step
  };

  /// One serves a function, since a loop inside another has a region, and so a function, of its own.
  const only_chunk& chunk() {
    if (chunk_.is_left == nullptr) {
      chunk_.is_left = variable(ir_.getInt32Ty());
      for (llvm::Value*& each : chunk_.bounds) each = variable(ir_.getInt64Ty());
    }
    return chunk_;
  }

  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  only_chunk chunk_;
};

}  // namespace

bool serialize_regions(llvm::Function& function) {
  region_serializer serializer(function);
  bool changed = false;
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    const llvm::StringRef name = call->getCalledOperand()->getName();
    if (starts_with_any(name, {"__kmpc_", "ferry_openmp_"})) {
      changed |= serializer.rewrite(*call, name);
    } else if (llvm::is_contained({"omp_get_level", "omp_get_num_teams", "omp_get_num_threads"}, name)) {
      // An offer asks these. They can then go with it, and any that the program itself needs is still refused.
      call->setDoesNotAccessMemory();
      call->addFnAttr(llvm::Attribute::WillReturn);
      call->setDoesNotThrow();
    }
  }
  return changed;
}

}  // namespace ferry::compiler
