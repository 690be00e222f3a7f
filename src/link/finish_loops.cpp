#include "link/finish_loops.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/WithColor.h>

#include <set>

#include "plugin/host_copy.hpp"
#include "plugin/loop_image.hpp"
#include "plugin/loop_request.hpp"

namespace ferry::link {
namespace {

using llvm::GlobalValue;

/// In Clang's form, so that editors find the line. Loops that share a helper share its faults.
void print_faults(const std::vector<compiler::loop_fault>& faults) {
  std::set<std::string> printed;
  for (const auto& [place, message] : faults) {
    std::string where;
    if (place != nullptr) {
      llvm::raw_string_ostream(where) << place->getFilename() << ':' << place->getLine() << ':' << place->getColumn();
    }
    if (printed.insert(where + message).second)
      llvm::WithColor::error(llvm::errs(), where) << "ferry: " << message << '\n';
  }
}

void make_declaration(llvm::GlobalObject& global) {
  if (auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
    function->deleteBody();
  } else {
    llvm::cast<llvm::GlobalVariable>(global).setInitializer(nullptr);
  }
  global.setLinkage(GlobalValue::ExternalLinkage);
  global.setSection("");
  global.clearMetadata();
}

void drop_aliases(llvm::Module& code) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(code.aliases())) {
    llvm::Constant* meaning = alias.getAliasee();
    if (!alias.isDiscardableIfUnused()) {
      GlobalValue* declared = nullptr;
      if (auto* type = llvm::dyn_cast<llvm::FunctionType>(alias.getValueType())) {
        declared = llvm::Function::Create(type, GlobalValue::ExternalLinkage, "", code);
      } else {
        declared = new llvm::GlobalVariable(code, alias.getValueType(), false, GlobalValue::ExternalLinkage, nullptr);
      }
      declared->takeName(&alias);
      meaning = declared;
    }
    alias.replaceAllUsesWith(meaning);
    alias.eraseFromParent();
  }
}

/// What the objects have is referred to, so that it has the host's address. The rest stays as a private copy.
void refer_to_objects(merged_program& program) {
  drop_aliases(*program.code);
  for (llvm::GlobalObject& each : program.code->global_objects()) {
    each.setComdat(nullptr);
    const bool is_static = each.hasLocalLinkage();
    if (const auto pinned = program.pinned.find(&each); pinned != program.pinned.end()) {
      if (!each.isDeclaration()) make_declaration(each);
      each.setName(pinned->second);
      if (is_static) each.setVisibility(GlobalValue::HiddenVisibility);
    } else if (each.hasLinkOnceLinkage()) {
      each.setLinkage(GlobalValue::InternalLinkage);
    } else if (!is_static && !each.isDeclarationForLinker()) {
      make_declaration(each);
    }
    // The code is position independent, whatever its units were.
    each.setDSOLocal(each.isImplicitDSOLocal());
  }
}

struct compiled_request {
  compiler::loop_request request;
  compiler::loop_outcome outcome;
  llvm::GlobalVariable* image = nullptr;
};

}  // namespace

bool finish_loops(merged_program& program) {
  // A loop in an inline function waits in each file that uses it. Its last hook tells it from other loops.
  std::map<llvm::Constant*, compiled_request> compiled;
  std::vector<compiler::loop_fault> faults;
  {
    compiler::loop_compiler compiler(*program.code);
    for (const merged_loop& loop : program.loops) {
      if (compiled.contains(loop.arguments.back())) continue;
      compiler::loop_request request(loop.arguments, program.surroundings);
      compiler::loop_outcome outcome = compile_request(compiler, request, compiler::build_stage::linking);
      if (!request.description.is_offered) llvm::append_range(faults, outcome.faults);
      compiled.emplace(loop.arguments.back(), compiled_request{std::move(request), std::move(outcome)});
    }
  }
  print_faults(faults);
  if (!faults.empty()) return false;

  std::vector<std::pair<llvm::GlobalVariable*, llvm::GlobalVariable*>> replacements;
  for (const merged_loop& loop : program.loops) {
    auto& [request, outcome, image] = compiled.at(loop.arguments.back());
    if (image == nullptr && outcome.loop) {
      // The loop's own file made this copy without seeing what its helpers do on the host.
      llvm::Function* unchecked = compiler::unchecked_function_of(*loop.image);
      if (unchecked != nullptr && (outcome.loop->calls_indirectly || !compiler::takes_devices_path(*request.on_host)))
        unchecked = nullptr;
      image = embed_loop(*outcome.loop, request, unchecked);
    } else if (image == nullptr) {
      image = embed_refusal(*program.code, request, outcome.faults.front());
    }
    replacements.emplace_back(loop.image, image);
  }

  llvm::StripDebugInfo(*program.code);
  refer_to_objects(program);
  for (const auto [old, image] : replacements) {
    llvm::GlobalAlias* symbol = llvm::GlobalAlias::create(GlobalValue::ExternalLinkage, "", image);
    symbol->setVisibility(GlobalValue::HiddenVisibility);
    symbol->takeName(old);
    old->replaceAllUsesWith(symbol);
    old->eraseFromParent();
  }
  return true;
}

}  // namespace ferry::link
