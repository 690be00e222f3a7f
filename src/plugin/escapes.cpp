#include "plugin/escapes.hpp"

#include <dlfcn.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <array>

#include "compiler/ir/instructions.hpp"
#include "module/heap_interface.hpp"
#include "plugin/image_lists.hpp"

namespace ferry::compiler {
namespace {

/// These bytes lie before each function that Ferry built, so that a call through a pointer can tell. On x86 they are
/// one `nop`, so disassemblers keep their place.
constexpr std::uint64_t built_signature = 0x79'72'65'46'00'84'1f'0f;
/// Two of them keep a function's entry aligned.
constexpr std::uint64_t signature_bytes = 16;

std::string marker_name(const llvm::GlobalValue& function) {
  return "ferry.built." + llvm::GlobalValue::dropLLVMManglingEscape(function.getName()).str();
}

/// Asks the libraries that the compiler itself runs on, which saves a list of some thousand names.
bool is_in_system_library(const std::string& name) {
  static const std::array libraries{dlopen("libc.so.6", RTLD_LAZY), dlopen("libm.so.6", RTLD_LAZY),
                                    dlopen("libstdc++.so.6", RTLD_LAZY)};
  return llvm::any_of(libraries, [&](void* each) { return each != nullptr && dlsym(each, name.c_str()) != nullptr; });
}

/// Whether a function only loads and stores through its arguments, or reaches the kernel by the heap's wrappers.
bool is_harmless(llvm::StringRef name) {
  // The kernel may get these arguments at any later time, or run on them as a stack.
  static constexpr std::array keepers{"syscall",
                                      "ioctl",
                                      "prctl",
                                      "ptrace",
                                      "vmsplice",
                                      "setvbuf",
                                      "setbuf",
                                      "setbuffer",
                                      "clone",
                                      "sigaltstack",
                                      "pthread_attr_setstack"};
  static constexpr std::array families{"ferry_",        "_ZN5ferry", "_ZNK5ferry", "_ZSt",    "_ZNSt",    "_ZNKSt",
                                       "_ZN9__gnu_cxx", "_Znw",      "_Zna",       "_Zdl",    "_Zda",     "__cxa_",
                                       "_Unwind_",      "__kmpc_",   "omp_",       "_ZN3tbb", "pthread_", "__atomic_",
                                       "__sanitizer_",  "__asan_",   "__lsan_",    "__msan_", "__tsan_",  "__ubsan_"};
  // These have no wrappers, since a child of vfork calls them.
  const bool starts_program = name.starts_with("exec") || name == "fexecve" || name.starts_with("posix_spawn");
  if (llvm::is_contained(keepers, name) || starts_program) return false;
  return llvm::any_of(families, [&](const char* start) { return name.starts_with(start); }) ||
         is_in_system_library(name.str());
}

bool may_be_large_block(const llvm::Value* object) {
  if (llvm::isa<llvm::AllocaInst, llvm::Function, llvm::ConstantData>(object)) return false;
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(object)) return !argument->hasByValAttr();
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(object);
  if (global == nullptr) return true;
  if (global->isConstant()) return false;
  // `extern float table[]` has no size here.
  const std::uint64_t bytes =
      global->getValueType()->isSized() ? global->getDataLayout().getTypeAllocSize(global->getValueType()) : 0;
  return bytes == 0 || bytes >= heap::smallest_large;
}

llvm::SmallSetVector<llvm::Value*, 4> exposed_pointers(llvm::CallBase& call) {
  llvm::SmallSetVector<llvm::Value*, 4> pointers;
  for (unsigned k = 0; k < call.arg_size(); ++k) {
    llvm::Value* pointer = call.getArgOperand(k);
    if (auto* number = llvm::dyn_cast<llvm::PtrToIntOperator>(pointer)) pointer = number->getPointerOperand();
    if (!pointer->getType()->isPointerTy() || pointer->getType()->getPointerAddressSpace() != 0 ||
        call.isByValArgument(k) || call.paramHasAttr(k, llvm::Attribute::StructRet)) {
      continue;
    }
    llvm::SmallVector<const llvm::Value*, 4> objects;
    llvm::getUnderlyingObjects(pointer, objects);
    if (llvm::any_of(objects, may_be_large_block)) pointers.insert(pointer);
  }
  return pointers;
}

llvm::Value* lacks_marker(llvm::IRBuilder<>& ir, llvm::Function& callee) {
  llvm::Module& host = *callee.getParent();
  const std::string name = marker_name(callee);
  return ir.CreateIsNull(host.getOrInsertGlobal(name, ir.getInt8Ty(), [&] {
    return new llvm::GlobalVariable(host, ir.getInt8Ty(), true, llvm::GlobalValue::ExternalWeakLinkage, nullptr, name);
  }));
}

/// The test is inline, so that a virtual call does not cost a second call. The page before foreign code need not be
/// mapped, so at the start of a page it reads the code itself, which is no signature.
llvm::Value* lacks_signature(llvm::IRBuilder<>& ir, llvm::Value* target) {
  constexpr std::uint64_t within_page = 4096 - sizeof(built_signature);
  llvm::Value* is_first = ir.CreateIsNull(ir.CreateAnd(ir.CreatePtrToInt(target, ir.getInt64Ty()), within_page));
  llvm::Value* place =
      ir.CreateSelect(is_first, target, ir.CreatePtrAdd(target, ir.getInt64(-sizeof(built_signature))));
  llvm::LoadInst* found = ir.CreateAlignedLoad(ir.getInt64Ty(), place, llvm::Align(1));
  found->setNoSanitizeMetadata();
  return ir.CreateICmpNE(found, ir.getInt64(built_signature));
}

class escape_notes {
 public:
  explicit escape_notes(llvm::Module& host) : host_(host) {}

  void add_to(llvm::CallBase& call) {
    llvm::Value* target = call.getCalledOperand()->stripPointerCasts();
    if (call.onlyReadsMemory() || !may_be_foreign(*target)) return;
    const auto pointers = exposed_pointers(call);
    if (pointers.empty()) return;

    llvm::IRBuilder<> ir(&call);
    auto* callee = llvm::dyn_cast<llvm::Function>(target);
    if (!call.isInlineAsm()) {
      llvm::Value* is_foreign = callee != nullptr ? lacks_marker(ir, *callee) : lacks_signature(ir, target);
      ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
          is_foreign, &call, false, llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights()));
    }
    for (llvm::Value* pointer : pointers) {
      if (callee != nullptr || call.isInlineAsm()) {
        ir.CreateCall(define_caller(*declare_optional(host_, "ferry_note_escape", 1)), {pointer});
      } else {
        ir.CreateCall(define_caller(*declare_optional(host_, "ferry_note_escape_to", 2)), {target, pointer});
      }
    }
  }

 private:
  bool may_be_foreign(const llvm::Value& target) {
    if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(&target)) {
      const llvm::StringRef text = assembly->getAsmString();
      return text.contains("syscall") || text.contains("svc");
    }
    const auto* callee = llvm::dyn_cast<llvm::Function>(&target);
    if (callee == nullptr) return !llvm::isa<llvm::Constant>(target);  // an alias or an ifunc is defined here
    if (!callee->isDeclarationForLinker() || callee->isIntrinsic()) return false;
    const auto [known, is_new] = harmless_.try_emplace(callee);
    if (is_new) known->second = is_harmless(llvm::GlobalValue::dropLLVMManglingEscape(callee->getName()));
    return !known->second;
  }

  llvm::Module& host_;
  llvm::DenseMap<const llvm::Function*, bool> harmless_;
};

/// Whether other modules may call it without having its body. A weak one may give way to code that Ferry did not build.
bool is_exported_function(const llvm::GlobalValue& symbol) {
  return symbol.getValueType()->isFunctionTy() && !symbol.isDeclarationForLinker() &&
         (symbol.hasExternalLinkage() || symbol.hasWeakODRLinkage());
}

void sign_functions(llvm::Module& host) {
  const std::array words{built_signature, built_signature};
  for (llvm::Function& function : host) {
    if (function.isDeclarationForLinker() || function.hasPrefixData() ||
        function.getAlign().valueOrOne() > signature_bytes)
      continue;
    if (!function.isDiscardableIfUnused() || function.hasAddressTaken())
      function.setPrefixData(llvm::ConstantDataArray::get(host.getContext(), words));
  }
}

/// The markers name a byte of data, since a debugger would show a second name of the function itself.
void add_markers(llvm::Module& host) {
  std::vector<const llvm::GlobalValue*> exported;
  for (const llvm::GlobalValue& symbol : host.global_values()) {
    if (is_exported_function(symbol) && symbol.getName() != "main") exported.push_back(&symbol);
  }
  if (exported.empty()) return;
  llvm::Type* byte = llvm::Type::getInt8Ty(host.getContext());
  auto* place = new llvm::GlobalVariable(host, byte, true, llvm::GlobalValue::PrivateLinkage,
                                         llvm::Constant::getNullValue(byte), "ferry.built");
  for (const llvm::GlobalValue* symbol : exported) {
    llvm::GlobalAlias::create(llvm::GlobalValue::WeakAnyLinkage, marker_name(*symbol), place)
        ->setVisibility(symbol->getVisibility());
  }
}

}  // namespace

void note_escapes(llvm::Module& host) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Function& function : host) {
    if (!function.isDeclarationForLinker()) llvm::append_range(calls, all_of_kind<llvm::CallBase>(function));
  }
  sign_functions(host);
  add_markers(host);
  escape_notes notes(host);
  for (llvm::CallBase* call : calls) notes.add_to(*call);
}

}  // namespace ferry::compiler
