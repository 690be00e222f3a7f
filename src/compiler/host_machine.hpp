#pragma once

// Optimises a module for the host's processor, and turns it into an object file.

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>
#include <string>

namespace ferry::compiler {

/// Its members throw std::runtime_error. The module must outlive it.
class host_machine {
 public:
  explicit host_machine(llvm::Module& code);

  /// The pipeline is written as `opt -passes` takes it.
  void optimize(llvm::StringRef pipeline);

  /// The code is independent of its position.
  void write_object(const std::string& path);

 private:
  llvm::Module& code_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace ferry::compiler
