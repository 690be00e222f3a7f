#include "compiler/host_machine.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>

#include <stdexcept>
#include <system_error>

namespace ferry::compiler {

host_machine::host_machine(llvm::Module& code) : code_(code) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  const auto& triple = code.getTargetTriple();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr)
    throw std::runtime_error("cannot make code for " + llvm::Triple(triple).str() + ": " + problem);
  llvm::TargetOptions options;
  options.UseInitArray = options.FunctionSections = options.DataSections = true;
  // Each function names its own processor and features.
  machine_.reset(target->createTargetMachine(triple, "", "", options, llvm::Reloc::PIC_));
}

void host_machine::optimize(llvm::StringRef pipeline) {
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;  // as Clang has it from -O2 on
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine_.get(), tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  if (llvm::Error problem = builder.parsePassPipeline(passes, pipeline))
    throw std::runtime_error("cannot optimise the host's code: " + llvm::toString(std::move(problem)));
  passes.run(code_, modules);
}

void host_machine::write_object(const std::string& path) {
  std::error_code problem;
  llvm::raw_fd_ostream out(path, problem);
  if (problem) throw std::system_error(problem, "cannot write " + path);
  {
    llvm::legacy::PassManager passes;
    if (machine_->addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile))
      throw std::runtime_error("the target writes no objects");
    passes.run(code_);
  }
  out.close();
  problem = out.error();
  out.clear_error();
  if (problem) throw std::system_error(problem, "cannot write " + path);
}

}  // namespace ferry::compiler
