// The plugin's LLVM half. Before any optimisation, it replaces each call of ferry_embed_loop by the loop's module.
// After all of it, it lists the globals and the loops that are left, and notes the pointers that escape.

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/TargetParser/Triple.h>

#include <array>
#include <bit>
#include <optional>

#include "compiler/compile_loop.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"
#include "module/dump.hpp"
#include "plugin/atomic_host_copy.hpp"
#include "plugin/escapes.hpp"
#include "plugin/host_copy.hpp"
#include "plugin/image_lists.hpp"

namespace ferry::compiler {
namespace {

// The arguments of ferry_embed_loop.
constexpr unsigned description_argument = 0;
constexpr unsigned traits_argument = 1;
constexpr unsigned on_host_argument = 2;
constexpr unsigned first_hook_argument = 3;

void report(const llvm::CallBase& marker, const llvm::DILocation* location, const std::string& message) {
  const std::string text = "ferry: " + message;
  marker.getContext().diagnose(llvm::DiagnosticInfoUnsupported(*marker.getFunction(), text, llvm::DebugLoc(location)));
}

/// The plugin was built with the same struct as the loop's constant was, so it only has to copy the bytes.
module::loop_traits read_traits(llvm::GlobalVariable& constant) {
  llvm::Type* byte = llvm::Type::getInt8Ty(constant.getContext());
  std::array<std::uint8_t, sizeof(module::loop_traits)> bytes{};
  for (std::size_t k = 0; k < bytes.size(); ++k) {
    // Padding folds to no number.
    const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(
        llvm::ConstantFoldLoadFromConst(constant.getInitializer(), byte, llvm::APInt(64, k), constant.getDataLayout()));
    if (number != nullptr) bytes[k] = static_cast<std::uint8_t>(number->getZExtValue());
  }
  return std::bit_cast<module::loop_traits>(bytes);
}

struct described_loop : compiled_loop {
  loop_description description;
};

std::optional<described_loop> compile(loop_compiler& compiler, llvm::CallBase& marker) {
  llvm::StringRef text;
  if (!llvm::getConstantStringInfo(marker.getArgOperand(description_argument), text) || text.empty()) {
    report(marker, nullptr, "the plugin was loaded with -fpass-plugin but not with -fplugin; build with `ferry c++`");
    return std::nullopt;
  }
  loop_description description = parse_description(text);
  description.traits = read_traits(*llvm::cast<llvm::GlobalVariable>(marker.getArgOperand(traits_argument)));
  description.runs_natively = true;
  std::vector<llvm::Function*> hooks;
  for (llvm::Value* hook : llvm::drop_begin(marker.args(), first_hook_argument)) {
    hooks.push_back(llvm::cast<llvm::Function>(hook));
  }
  try {
    return described_loop{compiler.compile(description, hooks), description};
  } catch (const refusal& refused) {
    const llvm::DILocation* frame = users_frame(description, refused.location());
    report(marker, frame != nullptr ? frame : place_of_body(description, *hooks.front()),
           refused.what() + call_chain(description, frame));
  } catch (const module::dump_error& unwritable) {
    report(marker, place_of_body(description, *hooks.front()), unwritable.what());
  } catch (const std::exception& fault) {
    report(marker, place_of_body(description, *hooks.front()),
           std::string("internal error, please report it: ") + fault.what());
  }
  return std::nullopt;
}

llvm::GlobalVariable* add_global(llvm::Module& host, llvm::Constant* value, bool is_constant, llvm::StringRef name) {
  auto* global =
      new llvm::GlobalVariable(host, value->getType(), is_constant, llvm::GlobalValue::PrivateLinkage, value, name);
  global->setAlignment(host.getDataLayout().getABITypeAlign(value->getType()));
  return global;
}

/// A ferry::detail::embedded_module.
llvm::Constant* embed(described_loop& loop, llvm::Module& host, llvm::Function* on_host) {
  llvm::PointerType* pointer = llvm::PointerType::getUnqual(host.getContext());
  llvm::Constant* null = llvm::ConstantPointerNull::get(pointer);

  llvm::Function* unchecked = on_host != nullptr ? copy_without_access_checks(*on_host) : nullptr;
  if (on_host != nullptr && !loop.code.atomic_hooks.empty()) {
    if (llvm::Function* atomic =
            copy_with_atomic_updates(unchecked != nullptr ? *unchecked : *on_host, loop.description, loop.updates)) {
      loop.code.atomic_host_code = static_cast<int>(loop.globals.size());
      loop.globals.push_back(atomic);
    }
  }

  llvm::GlobalVariable* text = add_global(
      host, llvm::ConstantDataArray::getString(host.getContext(), module::serialize(loop.code)), true, "ferry.module");
  text->setSection("ferry_modules");  // so that tools can find every module in a binary
  const std::vector<llvm::Constant*> addresses(loop.globals.begin(), loop.globals.end());
  llvm::Constant* table = llvm::ConstantArray::get(llvm::ArrayType::get(pointer, addresses.size()), addresses);
  llvm::Constant* image = llvm::ConstantStruct::getAnon(
      {text, add_global(host, table, true, "ferry.globals"), unchecked != nullptr ? unchecked : null, null});
  llvm::GlobalVariable* embedded = add_global(host, image, false, "ferry.loop");
  embedded->addAttribute(loop_attribute);
  return embedded;
}

struct embed_loops_pass : llvm::PassInfoMixin<embed_loops_pass> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& host, llvm::ModuleAnalysisManager& /*analyses*/) {
    llvm::Function* marker_function = host.getFunction("ferry_embed_loop");
    if (marker_function == nullptr) return llvm::PreservedAnalyses::all();
    std::vector<llvm::CallBase*> markers;
    for (llvm::Function& function : host) {
      for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
        if (call->getCalledFunction() == marker_function) markers.push_back(call);
      }
    }

    std::vector<std::optional<described_loop>> loops;
    {
      loop_compiler compiler(host);
      for (llvm::CallBase* marker : markers) loops.push_back(compile(compiler, *marker));
    }
    for (const auto [marker, loop] : llvm::zip(markers, loops)) {
      auto* description = llvm::dyn_cast<llvm::GlobalVariable>(marker->getArgOperand(description_argument));
      auto* on_host = llvm::dyn_cast<llvm::Function>(marker->getArgOperand(on_host_argument));
      replace(*marker, loop ? embed(*loop, host, on_host) : llvm::Constant::getNullValue(marker->getType()));
      if (description != nullptr && description->use_empty()) description->eraseFromParent();
    }
    return llvm::PreservedAnalyses::none();
  }
};

/// Only whole-program optimisation would take them out, and no code can be generated for them.
struct drop_type_tests_pass : llvm::PassInfoMixin<drop_type_tests_pass> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& host, llvm::ModuleAnalysisManager& /*analyses*/) {
    for (const char* name : {"llvm.type.test", "llvm.public.type.test"}) {
      llvm::Function* test = host.getFunction(name);
      if (test == nullptr) continue;
      for (llvm::User* call : llvm::make_early_inc_range(test->users())) {
        if (!call->hasOneUse() || !llvm::isa<llvm::AssumeInst>(call->user_back())) continue;  // a sanitizer's
        llvm::cast<llvm::Instruction>(call->user_back())->eraseFromParent();
        llvm::cast<llvm::Instruction>(call)->eraseFromParent();
      }
    }
    return llvm::PreservedAnalyses::none();
  }
};

/// It runs last, so that it hinders no optimisation and sees only the calls that were not inlined.
struct describe_host_code_pass : llvm::PassInfoMixin<describe_host_code_pass> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& host, llvm::ModuleAnalysisManager& /*analyses*/) {
    // Bitcode that Ferry made may be compiled again.
    constexpr llvm::StringLiteral done = "ferry.described";
    if (!llvm::Triple(host.getTargetTriple()).isOSLinux() || host.getNamedMetadata(done) != nullptr)
      return llvm::PreservedAnalyses::all();
    host.getOrInsertNamedMetadata(done)->addOperand(llvm::MDNode::get(host.getContext(), {}));
    note_escapes(host);
    list_globals(host);
    list_loops(host);
    return llvm::PreservedAnalyses::none();
  }
};

}  // namespace
}  // namespace ferry::compiler

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ferry", FERRY_VERSION, [](llvm::PassBuilder& builder) {
            builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
              passes.addPass(ferry::compiler::embed_loops_pass());
              passes.addPass(ferry::compiler::drop_type_tests_pass());
            });
            builder.registerOptimizerLastEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
              passes.addPass(ferry::compiler::describe_host_code_pass());
            });
          }};
}
