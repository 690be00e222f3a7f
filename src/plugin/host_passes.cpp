#include "plugin/host_passes.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/TargetParser/Triple.h>

#include "plugin/escapes.hpp"
#include "plugin/image_lists.hpp"
#include "plugin/shifts.hpp"

namespace ferry::compiler {

void drop_type_tests(llvm::Module& host) {
  for (const char* name : {"llvm.type.test", "llvm.public.type.test"}) {
    llvm::Function* test = host.getFunction(name);
    if (test == nullptr) continue;
    for (llvm::User* call : llvm::make_early_inc_range(test->users())) {
      if (!call->hasOneUse() || !llvm::isa<llvm::AssumeInst>(call->user_back())) continue;  // a sanitizer's
      llvm::cast<llvm::Instruction>(call->user_back())->eraseFromParent();
      llvm::cast<llvm::Instruction>(call)->eraseFromParent();
    }
  }
}

void describe_host_code(llvm::Module& host) {
  // Bitcode that Ferry made may be compiled again.
  constexpr llvm::StringLiteral done = "ferry.described";
  if (!llvm::Triple(host.getTargetTriple()).isOSLinux() || host.getNamedMetadata(done) != nullptr) return;
  host.getOrInsertNamedMetadata(done)->addOperand(llvm::MDNode::get(host.getContext(), {}));
  note_shifts(host);
  note_escapes(host);
  list_globals(host);
  list_loops(host);
}

}  // namespace ferry::compiler
