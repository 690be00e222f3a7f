#include "plugin/image_lists.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <array>
#include <vector>

#include "module/heap_interface.hpp"

namespace ferry::compiler {
namespace {

constexpr std::uint64_t page_bytes = 4096;

/// An entry lives and dies with what it describes, both in a comdat and under --gc-sections.
llvm::GlobalVariable* add_entry(llvm::GlobalVariable& subject, llvm::Constant* value, const std::string& list) {
  // It is not constant, since the loader relocates it.
  auto* entry = new llvm::GlobalVariable(*subject.getParent(), value->getType(), false,
                                         llvm::GlobalValue::PrivateLinkage, value, "ferry.entry");
  entry->setSection("ferry_" + list);
  entry->setAlignment(llvm::Align(alignof(void*)));
  entry->setComdat(subject.getComdat());
  entry->setMetadata(llvm::LLVMContext::MD_associated,
                     llvm::MDNode::get(subject.getContext(), llvm::ValueAsMetadata::get(&subject)));
  return entry;
}

void register_list(llvm::Module& host, llvm::ArrayRef<llvm::GlobalValue*> entries, const std::string& list) {
  if (entries.empty()) return;
  llvm::appendToCompilerUsed(host, entries);
  // The linker defines these, unless it has dropped every entry.
  const auto edge = [&](const char* which) {
    auto* symbol = new llvm::GlobalVariable(host, llvm::Type::getInt8Ty(host.getContext()), false,
                                            llvm::GlobalValue::ExternalWeakLinkage, nullptr, which + list);
    symbol->setVisibility(llvm::GlobalValue::HiddenVisibility);
    return symbol;
  };
  llvm::Value* begin = edge("__start_ferry_");
  llvm::Function* load =
      define_caller(*declare_optional(host, "ferry_register_" + list, 2), {begin, edge("__stop_ferry_")});
  llvm::Function* unload = define_caller(*declare_optional(host, "ferry_unregister_" + list, 1), {begin});
  constexpr int before_the_programs_own = 100;  // whose constructors may run loops
  llvm::appendToGlobalCtors(host, load, before_the_programs_own, load);
  llvm::appendToGlobalDtors(host, unload, before_the_programs_own, unload);
}

bool holds_array(const llvm::Type* type) { return type->isArrayTy() || llvm::any_of(type->subtypes(), holds_array); }

bool is_worth_listing(const llvm::GlobalVariable& global) {
  // The list also tells the heap that a library is the program's own, which matters for one with loops.
  if (global.hasAttribute(loop_attribute)) return true;
  // The linker may put another of a different size in the place of a weak one. Those in a section of the user's are
  // often walked as one array.
  if (global.isDeclarationForLinker() || global.isThreadLocal() || global.hasSection() || global.hasImplicitSection() ||
      llvm::GlobalValue::isInterposableLinkage(global.getLinkage()) || global.getAddressSpace() != 0 ||
      !holds_array(global.getValueType())) {
    return false;
  }
  // String literals are many and share their bytes, so the bounds of their segment must do.
  static constexpr std::array made_up{
      "llvm.", "ferry.", "_ZT", ".str", "str.", "switch.table.", "reltable.", "__func__.", "__PRETTY_FUNCTION__."};
  return llvm::none_of(made_up, [&](const char* start) { return global.getName().starts_with(start); });
}

/// Padding would hide overruns from a sanitizer.
bool is_sanitized(const llvm::Module& host) {
  return llvm::any_of(host, [](const llvm::Function& function) {
    return function.hasFnAttribute(llvm::Attribute::SanitizeAddress) ||
           function.hasFnAttribute(llvm::Attribute::SanitizeHWAddress);
  });
}

llvm::GlobalVariable* padded(llvm::GlobalVariable& global, std::uint64_t more) {
  auto* filler = llvm::ArrayType::get(llvm::Type::getInt8Ty(global.getContext()), more);
  llvm::Constant* value =
      llvm::ConstantStruct::getAnon({global.getInitializer(), llvm::Constant::getNullValue(filler)}, true);
  auto* wider = new llvm::GlobalVariable(*global.getParent(), value->getType(), false, global.getLinkage(), value);
  wider->copyAttributesFrom(&global);
  wider->copyMetadata(&global, 0);
  wider->setComdat(global.getComdat());
  wider->takeName(&global);
  global.replaceAllUsesWith(wider);
  global.eraseFromParent();
  return wider;
}

}  // namespace

llvm::Function* declare_optional(llvm::Module& host, const llvm::Twine& name, unsigned pointers) {
  if (llvm::Function* known = host.getFunction(name.str())) return known;
  const std::vector<llvm::Type*> parameters(pointers, llvm::PointerType::getUnqual(host.getContext()));
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(host.getContext()), parameters, false);
  llvm::Function* function = llvm::Function::Create(type, llvm::GlobalValue::ExternalWeakLinkage, name, host);
  function->setDoesNotThrow();
  return function;
}

llvm::Function* define_caller(llvm::Function& optional, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Module& host = *optional.getParent();
  const std::string name = "ferry.call." + optional.getName().str();
  if (llvm::Function* known = host.getFunction(name)) return known;
  llvm::IRBuilder<> ir(host.getContext());
  llvm::FunctionType* type =
      arguments.empty() ? optional.getFunctionType() : llvm::FunctionType::get(ir.getVoidTy(), false);
  llvm::Function* caller =
      llvm::Function::createWithDefaultAttr(type, llvm::GlobalValue::LinkOnceODRLinkage, 0, name, &host);
  caller->setVisibility(llvm::GlobalValue::HiddenVisibility);
  caller->setComdat(host.getOrInsertComdat(name));
  caller->setDoesNotThrow();

  llvm::BasicBlock* entry = llvm::BasicBlock::Create(host.getContext(), "", caller);
  llvm::BasicBlock* is_there = llvm::BasicBlock::Create(host.getContext(), "", caller);
  llvm::BasicBlock* done = llvm::BasicBlock::Create(host.getContext(), "", caller);
  ir.SetInsertPoint(entry);
  ir.CreateCondBr(ir.CreateIsNotNull(&optional), is_there, done);
  ir.SetInsertPoint(is_there);
  std::vector<llvm::Value*> passed = arguments.vec();
  for (llvm::Argument& own : caller->args()) passed.push_back(&own);
  ir.CreateCall(&optional, passed)->setTailCall();
  ir.CreateRetVoid();
  ir.SetInsertPoint(done);
  ir.CreateRetVoid();
  return caller;
}

void list_globals(llvm::Module& host) {
  std::vector<llvm::GlobalVariable*> globals;
  for (llvm::GlobalVariable& global : host.globals()) {
    if (is_worth_listing(global)) globals.push_back(&global);
  }
  const bool may_pad = !is_sanitized(host);
  std::vector<llvm::GlobalValue*> entries;
  for (llvm::GlobalVariable* global : globals) {
    std::uint64_t bytes = host.getDataLayout().getTypeAllocSize(global->getValueType());
    if (bytes == 0) continue;
    if (bytes >= heap::smallest_large && !global->isConstant()) {
      global->setAlignment(std::max(llvm::Align(page_bytes), global->getAlign().valueOrOne()));
      // The loader may bind the name to another image's copy, which has no padding.
      if (may_pad && global->isDSOLocal()) {
        // The slack keeps a pointer to its end inside it, and the gap keeps the next global from starting there.
        constexpr std::uint64_t slack = 32, gap = 16;
        const std::uint64_t listed = llvm::alignTo(bytes + slack, page_bytes);
        global = padded(*global, listed + gap - bytes);
        bytes = listed;
      }
    }
    global->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::None);  // lld ties no entry to a section that it merges
    llvm::Constant* size = llvm::ConstantInt::get(host.getDataLayout().getIntPtrType(host.getContext()), bytes);
    entries.push_back(add_entry(*global, llvm::ConstantStruct::getAnon({global, size}), "globals"));
  }
  register_list(host, entries, "globals");
}

void list_loops(llvm::Module& host) {
  std::vector<llvm::GlobalValue*> entries;
  for (llvm::GlobalVariable& global : host.globals()) {
    if (global.hasAttribute(loop_attribute)) entries.push_back(add_entry(global, &global, "loops"));
  }
  register_list(host, entries, "loops");

  const auto takes_offers = [](const llvm::Function& each) {
    return each.getName().starts_with("ferry_openmp_offer") ||
           each.getName().starts_with("_ZN5ferry6detail10offer_loop");
  };
  if (entries.empty() || llvm::none_of(host, takes_offers)) return;
  constexpr int usual_priority = 65535;
  llvm::Function* caller = define_caller(*declare_optional(host, "ferry_expect_offers", 0));
  llvm::appendToGlobalCtors(host, caller, usual_priority, caller);
}

}  // namespace ferry::compiler
