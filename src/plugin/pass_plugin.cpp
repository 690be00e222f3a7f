// The plugin's LLVM half. Before any optimisation, it replaces each call of ferry_embed_loop by the loop's module, and
// embeds the file's bitcode for the link step. After all of it, it lists the globals and the loops that are left, and
// notes the pointers that escape.

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include "compiler/ir/instructions.hpp"
#include "plugin/embed_unit.hpp"
#include "plugin/host_copy.hpp"
#include "plugin/host_passes.hpp"
#include "plugin/loop_image.hpp"
#include "plugin/loop_request.hpp"
#include "plugin/openmp/offer_loops.hpp"
#include "plugin/unit.hpp"

namespace ferry::compiler {
namespace {

void report(const llvm::CallBase& marker, const loop_fault& fault) {
  const std::string text = "ferry: " + fault.message;
  marker.getContext().diagnose(
      llvm::DiagnosticInfoUnsupported(*marker.getFunction(), text, llvm::DebugLoc(fault.place)));
}

std::vector<llvm::CallBase*> find_markers(llvm::Module& host) {
  std::vector<llvm::CallBase*> markers;
  llvm::Function* marker_function = host.getFunction("ferry_embed_loop");
  if (marker_function == nullptr) return markers;
  for (llvm::Function& function : host) {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      if (call->getCalledFunction() == marker_function) markers.push_back(call);
    }
  }
  return markers;
}

struct marked_loop {
  llvm::Value* marker;  ///< a call of ferry_embed_loop, or what stands for an OpenMP loop's image
  std::vector<llvm::Constant*> arguments;
  loop_request request;
  loop_outcome outcome;
};

std::vector<marked_loop> compile_loops(llvm::Module& host, llvm::StringRef described_file) {
  if (host.getFunction("ferry_embed_loop") == nullptr && !uses_libomp(host)) return {};
  const loop_description surroundings = parse_description(described_file);
  std::vector<marked_loop> loops;
  const auto add = [&](llvm::Value* marker, const std::vector<llvm::Constant*>& arguments) {
    loops.push_back({marker, arguments, loop_request(arguments, surroundings)});
  };
  if (surroundings.is_offered) {
    for (const offered_loop& each : offer_openmp_loops(host)) add(each.image, each.arguments);
  }
  for (llvm::CallBase* marker : find_markers(host)) {
    std::vector<llvm::Constant*> arguments;
    for (llvm::Value* each : marker->args()) arguments.push_back(llvm::cast<llvm::Constant>(each));
    add(marker, arguments);
  }
  loop_compiler compiler(host);
  for (marked_loop& each : loops) {
    each.outcome = compile_request(compiler, each.request, build_stage::compiling);
    if (each.request.description.is_offered) continue;
    for (const loop_fault& fault : each.outcome.faults) report(*llvm::cast<llvm::CallBase>(each.marker), fault);
  }
  return loops;
}

void replace_marker(llvm::Value& marker, llvm::GlobalVariable* image) {
  marker.replaceAllUsesWith(image != nullptr ? image : llvm::Constant::getNullValue(marker.getType()));
  if (auto* call = llvm::dyn_cast<llvm::Instruction>(&marker)) {
    call->eraseFromParent();
  } else {
    llvm::cast<llvm::GlobalVariable>(marker).eraseFromParent();
  }
}

/// Null for a loop whose refusal is an error.
llvm::GlobalVariable* image_for(llvm::Module& host, const marked_loop& marked) {
  const auto& [loop, faults, needs_other_files, unseen_callee] = marked.outcome;
  if (!faults.empty())
    return marked.request.description.is_offered ? embed_refusal(host, marked.request, faults.front()) : nullptr;
  // On the host, an indirect call may go where the device's does not.
  const bool may_skip_checks = marked.request.on_host != nullptr && !(loop && loop->calls_indirectly);
  llvm::Function* unchecked = may_skip_checks ? copy_without_access_checks(*marked.request.on_host) : nullptr;
  if (loop) return embed_loop(*loop, marked.request, unchecked);
  // The linker must take the callee from its archive even if only the device calls it.
  if (const llvm::Function* callee = host.getFunction(unseen_callee); callee != nullptr && callee->hasExternalLinkage())
    host.appendModuleInlineAsm(
        fmt::format(".globl \"{}\"", llvm::GlobalValue::dropLLVMManglingEscape(unseen_callee).str()));
  return embed_placeholder(host, unchecked);
}

void embed_loops(llvm::Module& host) {
  llvm::GlobalVariable* file = host.getNamedGlobal(file_description);
  llvm::StringRef described_file;
  if (file == nullptr || !llvm::getConstantStringInfo(file, described_file)) {
    for (llvm::CallBase* marker : find_markers(host))
      report(*marker,
             {nullptr, "the plugin was loaded with -fpass-plugin but not with -fplugin; build with `ferry c++`"});
    return;
  }
  llvm::removeFromUsedLists(host, [&](const llvm::Constant* each) { return each == file; });

  std::vector<waiting_loop> waiting;
  llvm::SmallSetVector<llvm::GlobalVariable*, 8> descriptions;
  descriptions.insert(file);
  for (const marked_loop& marked : compile_loops(host, described_file)) {
    llvm::GlobalVariable* image = image_for(host, marked);
    replace_marker(*marked.marker, image);
    if (marked.outcome.needs_other_files) waiting.push_back({image, marked.arguments, marked.outcome.loop.has_value()});
    descriptions.insert(llvm::cast<llvm::GlobalVariable>(marked.arguments.front()));
  }
  if (llvm::Triple(host.getTargetTriple()).isOSBinFormatELF()) embed_unit(host, waiting);
  for (llvm::GlobalVariable* description : descriptions) {
    description->removeDeadConstantUsers();
    if (description->use_empty()) description->eraseFromParent();
  }
}

template <void (*Run)(llvm::Module&)>
struct required_pass : llvm::PassInfoMixin<required_pass<Run>> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& host, llvm::ModuleAnalysisManager& /*analyses*/) {
    Run(host);
    return llvm::PreservedAnalyses::none();
  }
};

void add_passes(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
    passes.addPass(required_pass<embed_loops>());
    passes.addPass(required_pass<drop_type_tests>());
  });
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel, auto... /*phase*/) {
        passes.addPass(required_pass<describe_host_code>());
      });
}

}  // namespace
}  // namespace ferry::compiler

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ferry", FERRY_VERSION, ferry::compiler::add_passes};
}
