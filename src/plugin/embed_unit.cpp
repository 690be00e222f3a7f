#include "plugin/embed_unit.hpp"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <array>
#include <bit>

#include "plugin/unit.hpp"

namespace ferry::compiler {
namespace {

bool is_llvms_own(const llvm::Value& global) { return global.getName().starts_with("llvm."); }
bool is_vtable(const llvm::Value& value) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  return variable != nullptr && variable->hasMetadata(llvm::LLVMContext::MD_type);
}

/// Whether the program may hold the address as a value, other than in a global that is `ignored`.
bool is_held(const llvm::Value& address, bool (*ignored)(const llvm::Value&)) {
  return llvm::any_of(address.uses(), [&](const llvm::Use& use) {
    const llvm::User* user = use.getUser();
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(user)) return !call->isCallee(&use);
    if (llvm::isa<llvm::GlobalVariable>(user)) return !is_llvms_own(*user) && !ignored(*user);
    if (llvm::isa<llvm::Function, llvm::BlockAddress>(user)) return false;
    return llvm::isa<llvm::Instruction>(user) || is_held(*user, ignored);
  });
}

std::vector<llvm::GlobalValue*> find_targets(llvm::Module& host) {
  std::vector<llvm::GlobalValue*> targets;
  for (llvm::GlobalObject& each : host.global_objects()) {
    // The loops' own hooks are called only by the runtime.
    if (each.getName().starts_with("ferry.") || each.getName().starts_with("_ZN5ferry6detail")) continue;
    if (llvm::isa<llvm::Function>(each) ? is_held(each, is_vtable) : is_vtable(each)) targets.push_back(&each);
  }
  return targets;
}

/// What only `main` and the constructors of globals use is left out, so that the optimiser keeps a free hand there.
llvm::SetVector<llvm::GlobalValue*> open_to_other_files(llvm::Module& host, llvm::ArrayRef<llvm::GlobalValue*> roots) {
  llvm::SetVector<llvm::GlobalValue*> reached(roots.begin(), roots.end());
  for (llvm::GlobalValue& each : host.global_values()) {
    if (!each.isDiscardableIfUnused() && !is_llvms_own(each) && each.getName() != "main") reached.insert(&each);
  }
  for (std::size_t k = 0; k < reached.size(); ++k)
    for_each_reference(*reached[k], [&](llvm::GlobalValue& named) { reached.insert(&named); });
  return reached;
}

/// Whether the link step must use this very global, since its address or its contents matter. It may copy the rest,
/// such as string literals and functions that are only called.
bool needs_pin(const llvm::GlobalValue& global) {
  if (global.isDeclarationForLinker() || !global.isDiscardableIfUnused()) return false;
  if (llvm::isa<llvm::Function>(global)) return is_held(global, is_llvms_own);
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  return variable != nullptr &&
         !(variable->hasPrivateLinkage() && variable->isConstant() && variable->hasGlobalUnnamedAddr());
}

/// The module's bitcode, with each list as a global. Those are in the module only while it is written.
std::string bitcode_with(llvm::Module& host, llvm::ArrayRef<std::pair<llvm::StringRef, llvm::Constant*>> lists) {
  std::vector<llvm::GlobalVariable*> added;
  for (const auto& [name, items] : lists) {
    added.push_back(
        new llvm::GlobalVariable(host, items->getType(), true, llvm::GlobalValue::InternalLinkage, items, name));
  }
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(host, out);
  for (llvm::GlobalVariable* list : added) list->eraseFromParent();
  for (const llvm::GlobalValue& each : host.global_values()) each.removeDeadConstantUsers();
  return bitcode;
}

void add_unit_section(llvm::Module& host, llvm::StringRef bitcode, std::uint64_t id) {
  llvm::SmallVector<std::uint8_t, 0> bytes;
  llvm::compression::zstd::compress(llvm::arrayRefFromStringRef(bitcode), bytes,
                                    llvm::compression::zstd::BestSpeedCompression);
  const auto header = std::bit_cast<std::array<std::uint8_t, sizeof(unit_header)>>(
      unit_header{.id = id, .stored_bytes = bytes.size(), .bitcode_bytes = bitcode.size()});
  bytes.insert(bytes.begin(), header.begin(), header.end());
  llvm::Constant* value = llvm::ConstantDataArray::get(host.getContext(), bytes);
  auto* unit =
      new llvm::GlobalVariable(host, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value, "ferry.unit");
  unit->setSection(unit_section);
  unit->setAlignment(llvm::Align(1));  // so that `ld -r` puts nothing between two of them
  unit->setMetadata(llvm::LLVMContext::MD_exclude, llvm::MDNode::get(host.getContext(), {}));
  llvm::GlobalValue::SanitizerMetadata untouched;
  untouched.NoAddress = untouched.NoHWAddress = true;
  unit->setSanitizerMetadata(untouched);
  llvm::appendToCompilerUsed(host, unit);
}

/// It is assembly because IR has no way to ask for a section that is kept but not loaded.
void add_note(llvm::Module& host, std::uint64_t id, unit_need need) {
  const unit_note note{.need = need, .id = {static_cast<std::uint32_t>(id), static_cast<std::uint32_t>(id >> 32)}};
  host.appendModuleInlineAsm(
      fmt::format(".pushsection {},\"\",%note\n.balign 4\n.long {}\n.popsection", note_section.data(),
                  fmt::join(std::bit_cast<std::array<std::uint32_t, sizeof(note) / 4>>(note), ",")));
}

/// The names are weak so that the link step's loops replace these, and so that an object may be linked twice.
void pin(llvm::Module& host, llvm::ArrayRef<llvm::GlobalValue*> pinned, const std::vector<waiting_loop>& loops,
         std::uint64_t id) {
  std::vector<llvm::GlobalValue*> kept;
  for (llvm::GlobalValue* global : pinned) {
    if (!global->hasLocalLinkage()) {
      kept.push_back(global);
      continue;
    }
    const bool is_loop = llvm::any_of(loops, [&](const waiting_loop& each) { return each.image == global; });
    llvm::GlobalValue* symbol = is_loop ? global : llvm::GlobalAlias::create("", global);
    symbol->setName(exported_name(*global, id));
    symbol->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
    symbol->setVisibility(llvm::GlobalValue::HiddenVisibility);
    symbol->setThreadLocalMode(global->getThreadLocalMode());
  }
  if (!kept.empty()) llvm::appendToCompilerUsed(host, kept);
}

}  // namespace

void embed_unit(llvm::Module& host, const std::vector<waiting_loop>& loops) {
  const std::vector<llvm::GlobalValue*> targets = find_targets(host);
  std::vector<llvm::GlobalValue*> roots = targets;
  for (const waiting_loop& loop : loops) {
    roots.push_back(loop.image);
    for (llvm::Constant* argument : loop.arguments) {
      if (auto* hook = llvm::dyn_cast<llvm::Function>(argument)) roots.push_back(hook);
    }
  }
  std::vector<llvm::GlobalValue*> pinned;
  llvm::copy_if(open_to_other_files(host, roots), std::back_inserter(pinned),
                [](const llvm::GlobalValue* each) { return needs_pin(*each); });
  for (llvm::GlobalValue* each : pinned) {
    if (!each->hasName()) each->setName("ferry.unnamed");
  }

  unit_need need = unit_need::nothing;
  std::vector<llvm::Constant*> requests;
  for (const waiting_loop& loop : loops) {
    need = std::max(need, loop.has_module ? unit_need::more_targets : unit_need::bodies);
    std::vector<llvm::Constant*> request{loop.image};
    llvm::append_range(request, loop.arguments);
    requests.push_back(as_array(host, request));
  }
  const std::string bitcode =
      bitcode_with(host, {{pinned_list, as_array(host, pinned)},
                          {target_list, as_array(host, targets)},
                          {request_list, llvm::ConstantStruct::getAnon(host.getContext(), requests)}});
  const std::uint64_t id = llvm::xxh3_64bits(bitcode);
  add_unit_section(host, bitcode, id);
  add_note(host, id, need);
  pin(host, pinned, loops, id);
}

}  // namespace ferry::compiler
