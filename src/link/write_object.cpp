#include "link/write_object.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "link/checked.hpp"
#include "plugin/host_passes.hpp"

namespace ferry::link {
namespace {

/// Each function names its own processor and features.
std::unique_ptr<llvm::TargetMachine> machine_for(const std::string& triple) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw std::runtime_error("cannot finish loops for " + triple + ": " + problem);
  llvm::TargetOptions options;
  options.UseInitArray = options.FunctionSections = options.DataSections = true;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(triple, "", "", options, llvm::Reloc::PIC_));
}

void optimize(llvm::Module& code, llvm::TargetMachine& machine, llvm::StringRef pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  checked(builder.parsePassPipeline(passes, pipeline), "cannot optimise the host's code");
  passes.run(code, modules);
}

}  // namespace

void write_object(llvm::Module& code, const std::string& path) {
  const std::unique_ptr<llvm::TargetMachine> machine = machine_for(code.getTargetTriple());
  compiler::drop_type_tests(code);
  optimize(code, *machine, "globaldce");
  std::string faults;
  if (llvm::raw_string_ostream out(faults); llvm::verifyModule(code, &out))
    throw std::logic_error("the finished loops' code is invalid: " + faults);
  optimize(code, *machine, "default<O2>");
  compiler::describe_host_code(code);

  const std::string action = "cannot write " + path;
  std::error_code problem;
  llvm::raw_fd_ostream out(path, problem);
  checked(llvm::errorCodeToError(problem), action);
  {
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile))
      throw std::logic_error("the target writes no objects");
    passes.run(code);
  }
  out.close();
  problem = out.error();
  out.clear_error();
  checked(llvm::errorCodeToError(problem), action);
}

}  // namespace ferry::link
