#include "compiler/ir/optimizer.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

#include <llvm/Transforms/Utils/Local.h>
#include <stdexcept>

#include "compiler/ir/array_steps.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/llvm_versions.hpp"

namespace ferry::compiler {

struct optimizer::managers {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
};

optimizer::optimizer(loop_form form) : form_(form), managers_(std::make_unique<managers>()) {
  // No type-based alias analysis: a body then gets the same device code at every -O level.
  managers_->functions.registerPass([] {
    llvm::AAManager aliasing;
    aliasing.registerFunctionAnalysis<llvm::BasicAA>();
    return aliasing;
  });
  auto& [loops, functions, components, modules, builder] = *managers_;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
}

optimizer::~optimizer() = default;

void optimizer::run(llvm::Function& function, llvm::StringRef pipeline) {
  llvm::FunctionPassManager passes;
  if (llvm::Error problem = managers_->builder.parsePassPipeline(passes, pipeline)) {
    throw std::logic_error(llvm::toString(std::move(problem)));
  }
  std::optional<array_steps> steps;
  if (simplifies_array_steps) steps.emplace(function);
  passes.run(function, managers_->functions);
  managers_->functions.clear();
  if (steps) steps->restore();
}

void optimizer::promote_variables(llvm::Function& function) { run(function, "sroa<preserve-cfg>,lower-expect"); }

void optimizer::drop_dead_branches(llvm::Function& function) {
  run(function, "sroa<modify-cfg>,sccp");
  llvm::removeUnreachableBlocks(function);
}

void optimizer::drop_dead_code(llvm::Function& function) { run(function, "adce"); }

void optimizer::simplify(llvm::Function& function) {
  run(function,
      "sroa<modify-cfg>,early-cse,sccp,lower-constant-intrinsics,simplifycfg,instcombine<no-verify-fixpoint>,"
      "simplifycfg");
}

// Not LICM, which reorders the steps of an address and so can hide which array it indexes.
void optimizer::optimize(llvm::Function& function) {
  const std::string steps = "gvn<no-pre;no-load-pre>,sroa<modify-cfg>,instcombine<no-verify-fixpoint>,adce,simplifycfg";
  run(function, form_ == loop_form::optimized ? "loop(loop-rotate)," + steps : steps);
}

void optimizer::unroll_loops_round(llvm::Function& function, llvm::ArrayRef<llvm::Instruction*> instructions) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Instruction* at : instructions) {
    llvm::Loop* loop = loops.getLoopFor(at->getParent());
    if (loop == nullptr) continue;
    llvm::LLVMContext& context = function.getContext();
    llvm::MDNode* wish = llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.full"));
    loop->setLoopID(llvm::makePostTransformationMetadata(context, loop->getLoopID(), {"llvm.loop.unroll."}, {wish}));
  }
  unroll(function);
}

bool optimizer::unroll_marked_loops(llvm::Function& function) {
  return form_ == loop_form::optimized && unroll(function);
}

bool optimizer::unroll(llvm::Function& function) {
  const auto is_marked = [](const llvm::BasicBlock& block) {
    return block.getTerminator()->hasMetadata(llvm::LLVMContext::MD_loop);
  };
  if (llvm::none_of(function, is_marked)) return false;
  const unsigned before = function.getInstructionCount();
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::createFunctionToLoopPassAdaptor(llvm::LoopFullUnrollPass(2, /*OnlyWhenForced=*/true)));
  passes.run(function, managers_->functions);
  managers_->functions.clear();
  return function.getInstructionCount() != before;
}

void optimizer::remove_tail_recursion(llvm::Function& function) { run(function, "tailcallelim"); }

void optimizer::scalarize_vectors(llvm::Function& function) {
  llvm::ScalarizerPass scalarizer;
  scalarizer.setScalarizeLoadStore(true);
  scalarizer.setScalarizeVariableInsertExtract(true);
  scalarizer.run(function, managers_->functions);
  managers_->functions.clear();
  run(function, "instsimplify,dce");
}

// Not SROA, which turns a choice of offsets back into a choice of pointers.
void optimizer::tidy(llvm::Function& function) { run(function, "early-cse,mem2reg,adce,simplifycfg"); }

void optimizer::regularize_loops(llvm::Function& function) { run(function, "early-cse,lower-switch,loop-simplify"); }

void optimizer::finish(llvm::Function& function) {
  run(function, "early-cse,adce,simplifycfg");
  // These are what is left of branches that cannot be taken.
  for (llvm::AssumeInst* note : all_of_kind<llvm::AssumeInst>(function)) note->eraseFromParent();
  const llvm::DominatorTree dominators(function);
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&function);
  if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, llvm::LoopInfo(dominators))) {
    run(function, "lower-switch,fix-irreducible");
  }
}

}  // namespace ferry::compiler
