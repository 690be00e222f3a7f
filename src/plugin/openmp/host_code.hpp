#pragma once

// Small helpers for the code that is written round OpenMP's loops.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <vector>

namespace ferry::compiler {

inline llvm::Value* byte_at(llvm::IRBuilder<>& ir, llvm::Value* object, std::int64_t offset) {
  return ir.CreateConstInBoundsGEP1_64(ir.getInt8Ty(), object, offset);
}

/// It is made at the function's entry, so that a loop does not make it again.
inline llvm::AllocaInst* new_variable(llvm::IRBuilder<>& ir, llvm::Type* type) {
  return llvm::IRBuilder<>(&ir.GetInsertBlock()->getParent()->front().front()).CreateAlloca(type);
}

/// Room for a struct of the runtime's.
template <class Record>
llvm::Type* words_for(llvm::IRBuilder<>& ir) {
  return llvm::ArrayType::get(ir.getInt64Ty(), sizeof(Record) / sizeof(std::uint64_t));
}

/// Calls a function of the runtime's or of libomp's, none of which throws.
inline llvm::CallInst* call_by_name(llvm::IRBuilder<>& ir, llvm::StringRef name, llvm::Type* result,
                                    llvm::ArrayRef<llvm::Value*> arguments) {
  std::vector<llvm::Type*> parameters;
  for (const llvm::Value* each : arguments) parameters.push_back(each->getType());
  llvm::CallInst* call = ir.CreateCall(
      ir.GetInsertBlock()->getModule()->getOrInsertFunction(name, llvm::FunctionType::get(result, parameters, false)),
      arguments);
  call->setDoesNotThrow();
  return call;
}

}  // namespace ferry::compiler
