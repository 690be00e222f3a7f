#include "link/merge_units.hpp"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Linker/IRMover.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/optimizer.hpp"
#include "compiler/lower/contract_as_host.hpp"
#include "compiler/stdlib/known_calls.hpp"
#include "link/checked.hpp"

namespace ferry::link {
namespace {

using compiler::items_of;

constexpr llvm::StringLiteral unreadable = "cannot read an object's bitcode; rebuild it with this version of Ferry";

/// Its functions are parsed only once they are needed.
struct opened_unit {
  const chosen_unit* chosen;
  std::unique_ptr<llvm::Module> code;
  compiler::loop_description description;
  llvm::SetVector<llvm::GlobalValue*> needed;
  llvm::DenseSet<llvm::GlobalValue*> undefined;  ///< needed, but defined in no unit

  llvm::GlobalVariable& list(llvm::StringRef name) const { return *code->getNamedGlobal(name); }
};

opened_unit open_unit(llvm::LLVMContext& context, const chosen_unit& chosen) {
  opened_unit unit{&chosen, checked(llvm::getLazyBitcodeModule({chosen.bitcode, "unit"}, context, true), unreadable)};
  llvm::StringRef text;
  llvm::getConstantStringInfo(&unit.list(compiler::file_description), text);
  unit.description = compiler::parse_description(text);
  return unit;
}

/// A device has its own, whatever the program puts in their place on the host.
bool is_allocator(llvm::StringRef name) {
  return name.starts_with("_Znw") || name.starts_with("_Zna") || name.starts_with("_Zdl") || name.starts_with("_Zda") ||
         llvm::is_contained<llvm::StringRef>({"malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign"},
                                             name);
}

/// Follows references from unit to unit, and takes for each name the definition that the linker did.
class definition_search {
 public:
  definition_search(std::vector<opened_unit>& units, const std::vector<std::string>& wrapped) {
    for (opened_unit& unit : units) {
      owners_[unit.code.get()] = &unit;
      for (llvm::GlobalValue& each : unit.code->global_values()) {
        if (each.isDeclaration() || each.isDiscardableIfUnused() || llvm::isa<llvm::GlobalIFunc>(each) ||
            each.hasAppendingLinkage() || is_allocator(each.getName()) || llvm::is_contained(wrapped, each.getName()))
          continue;
        llvm::GlobalValue*& known = definitions_[each.getName()];
        if (known == nullptr || (known->isWeakForLinker() && !each.isWeakForLinker())) known = &each;
      }
    }
  }

  /// Whether anything that was added calls through a pointer.
  bool calls_indirectly() const { return calls_indirectly_; }

  void add(llvm::GlobalValue& root) {
    for (std::vector<llvm::GlobalValue*> pending{&root}; !pending.empty();) {
      llvm::GlobalValue* next = definition_of(*pending.back());
      if (next == nullptr) owners_[pending.back()->getParent()]->undefined.insert(pending.back());
      pending.pop_back();
      if (next == nullptr || !owners_[next->getParent()]->needed.insert(next)) continue;
      if (auto* function = llvm::dyn_cast<llvm::Function>(next)) load(*function);
      compiler::for_each_reference(*next, [&](llvm::GlobalValue& named) { pending.push_back(&named); });
    }
  }

 private:
  /// An inline definition is taken where it is first met, since only that unit is sure to have pinned what it uses.
  llvm::GlobalValue* definition_of(llvm::GlobalValue& named) {
    if (named.hasLocalLinkage()) return &named;
    if (llvm::GlobalValue* known = definitions_.lookup(named.getName())) return known;
    if (named.isDeclaration() || !named.isDiscardableIfUnused()) return nullptr;
    return definitions_[named.getName()] = &named;
  }

  void load(llvm::Function& function) {
    checked(function.materialize(), unreadable);
    for (llvm::CallBase* call : compiler::all_of_kind<llvm::CallBase>(function)) {
      calls_indirectly_ |= call->isIndirectCall();
      if (llvm::isa<llvm::InstrProfInstBase>(call)) call->eraseFromParent();
    }
  }

  llvm::DenseMap<const llvm::Module*, opened_unit*> owners_;
  llvm::StringMap<llvm::GlobalValue*> definitions_;
  bool calls_indirectly_ = false;
};

/// On the host, each file rounds an inline function by its own flags. So files that differ keep their own copies.
void part_inline_functions(opened_unit& unit) {
  const std::vector<llvm::Constant*> listed = items_of(unit.list(compiler::pinned_list));
  const llvm::DenseSet<llvm::Constant*> pinned(listed.begin(), listed.end());
  for (llvm::Function& each : *unit.code) {
    if (each.hasLinkOnceODRLinkage() && !pinned.contains(&each) && each.getName() != compiler::on_device_function &&
        each.getName() != compiler::checks_access_function)
      each.setName(fmt::format("{}.rounding{}", each.getName().str(), unit.description.contraction));
  }
}

/// A loop's own flags would otherwise decide which of its helpers' products are fused.
void settle_contraction(llvm::Module& code) {
  compiler::optimizer passes;
  for (llvm::Function& function : code) {
    if (function.isDeclaration()) continue;
    passes.promote_variables(function);
    compiler::contract_as_host(function, function);
    for (llvm::Instruction& at : llvm::instructions(function)) {
      if (llvm::isa<llvm::FPMathOperator>(at)) at.setHasAllowContract(false);
    }
  }
}

/// Moving may rename a static function, so its symbol goes with it as metadata.
constexpr llvm::StringLiteral symbol_metadata = "ferry.symbol";

/// Types are found by name, and two files may each have a static of one name.
void rename_statics(opened_unit& unit) {
  std::map<std::string, int>& types = unit.description.globals;
  std::map<std::string, int> renamed;
  for (llvm::GlobalVariable& variable : unit.code->globals()) {
    const auto known = types.find(compiler::global_key(variable.getName()));
    if (known == types.end()) continue;
    if (variable.hasLocalLinkage()) variable.setName(compiler::exported_name(variable, unit.chosen->id));
    // A declaration may lack an array's length, so it counts only if no unit has the definition.
    if (unit.needed.contains(&variable) || unit.undefined.contains(&variable))
      renamed[compiler::global_key(variable.getName())] = known->second;
  }
  types = std::move(renamed);
}

class unit_mover {
 public:
  explicit unit_mover(llvm::LLVMContext& context)
      : program_{std::make_unique<llvm::Module>("ferry.link", context)}, mover_(*program_.code) {}

  void move(opened_unit& unit) {
    checked(unit.code->materializeMetadata(), unreadable);
    for (llvm::Constant* item : items_of(unit.list(compiler::pinned_list))) {
      auto& global = llvm::cast<llvm::GlobalObject>(*item);
      if (!global.hasLocalLinkage()) {
        pinned_names_.insert(global.getName());
      } else if (unit.needed.contains(&global)) {
        llvm::LLVMContext& context = global.getContext();
        llvm::MDString* symbol = llvm::MDString::get(context, compiler::exported_name(global, unit.chosen->id));
        global.setMetadata(symbol_metadata, llvm::MDNode::get(context, symbol));
      }
    }
    for (llvm::GlobalValue* global : unit.needed) {
      // Under -fsemantic-interposition, the module's flag says so, and that does not move.
      if (global->isInterposable() && global->hasExternalLinkage())
        global->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
    }
    rename_statics(unit);
    if (unit.chosen->need != compiler::unit_need::nothing) {
      lists_.push_back(fmt::format("{}.{}", compiler::request_list.data(), unit.chosen->id));
      unit.list(compiler::request_list).setName(lists_.back());
    }
    compiler::append(program_.surroundings, unit.description);

    // Flags that differ would not merge. The first unit's are kept, since they say how the program is protected.
    for (llvm::NamedMDNode& each : llvm::make_early_inc_range(unit.code->named_metadata())) {
      if (&each != unit.code->getModuleFlagsMetadata() || program_.code->getModuleFlagsMetadata() != nullptr)
        each.eraseFromParent();
    }
    unit.code->setModuleInlineAsm("");
    checked(mover_.move(std::move(unit.code), unit.needed.getArrayRef(), nullptr, false),
            "cannot merge the objects' code");
  }

  merged_program finish() && {
    llvm::Module& code = *program_.code;
    if (code.getSemanticInterposition()) {
      code.setModuleFlag(
          llvm::Module::Error, "SemanticInterposition",
          llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(code.getContext()), 0)));
    }
    for (llvm::GlobalObject& each : code.global_objects()) {
      if (const llvm::MDNode* symbol = each.getMetadata(symbol_metadata))
        program_.pinned[&each] = llvm::cast<llvm::MDString>(symbol->getOperand(0))->getString();
      if (!each.hasLocalLinkage() && pinned_names_.contains(each.getName())) program_.pinned[&each] = each.getName();
    }
    for (const std::string& name : lists_) take_requests(*code.getNamedGlobal(name));
    return std::move(program_);
  }

 private:
  void take_requests(llvm::GlobalVariable& list) {
    for (const llvm::Constant* request : items_of(list)) {
      const std::vector<llvm::Constant*> items = items_of(*request);
      program_.loops.push_back({llvm::cast<llvm::GlobalVariable>(items.front()), {items.begin() + 1, items.end()}});
    }
    list.eraseFromParent();
  }

  merged_program program_;
  llvm::IRMover mover_;
  llvm::StringSet<> pinned_names_;
  std::vector<std::string> lists_;
};

}  // namespace

merged_program merge_units(llvm::LLVMContext& context, const std::vector<chosen_unit>& chosen,
                           const std::vector<std::string>& wrapped) {
  std::vector<opened_unit> units;
  units.reserve(chosen.size());
  for (const chosen_unit& each : chosen) units.push_back(open_unit(context, each));
  const int first_contraction = units.front().description.contraction;
  for (opened_unit& unit : units) {
    if (unit.description.contraction != first_contraction) part_inline_functions(unit);
  }

  definition_search search(units, wrapped);
  for (opened_unit& unit : units) {
    if (unit.chosen->need != compiler::unit_need::nothing) search.add(unit.list(compiler::request_list));
  }
  if (search.calls_indirectly()) {
    for (opened_unit& unit : units) search.add(unit.list(compiler::target_list));
  }
  std::erase_if(units, [](const opened_unit& unit) { return unit.needed.empty(); });

  unit_mover mover(context);
  for (opened_unit& unit : units) mover.move(unit);
  merged_program program = std::move(mover).finish();
  for (const llvm::GlobalValue& each : program.code->global_values()) each.removeDeadConstantUsers();
  const auto differs = [&](const opened_unit& unit) {
    return unit.description.contraction != units.front().description.contraction;
  };
  if (llvm::any_of(units, differs)) settle_contraction(*program.code);
  return program;
}

}  // namespace ferry::link
