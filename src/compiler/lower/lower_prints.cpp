#include "compiler/lower/lower_prints.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral print_function = "ferry.print";

class print_lowering {
 public:
  print_lowering(module::module& code, llvm::CallInst& call) : code_(code), call_(call), ir_(&call) {
    words_.push_back(ir_.getInt64(code.prints.size()));
  }

  void add_format(llvm::StringRef text) { add('s', literal(text)); }

  void add_argument(llvm::Value* given) {
    llvm::Type* type = given->getType();
    if (type->isPointerTy()) {
      add('s', text_word(given));
    } else if (type->isIntegerTy(32) || type->isIntegerTy(64)) {
      add(type->isIntegerTy(32) ? 'i' : 'l', ir_.CreateZExt(given, ir_.getInt64Ty()));
    } else if (auto* widened = llvm::dyn_cast<llvm::FPExtInst>(given); widened && widened->getSrcTy()->isFloatTy()) {
      // So that printing a float needs no fp64.
      add('f', ir_.CreateZExt(ir_.CreateBitCast(widened->getOperand(0), ir_.getInt32Ty()), ir_.getInt64Ty()));
    } else if (type->isDoubleTy()) {
      add('d', ir_.CreateBitCast(given, ir_.getInt64Ty()));
    } else {
      throw refusal(call_, "a device prints only integers, floats, doubles and strings; convert the value to one");
    }
  }

  void finish() {
    code_.prints.push_back(kinds_);
    llvm::CallInst* record = ir_.CreateCall(
        call_.getModule()->getOrInsertFunction(print_function, llvm::FunctionType::get(ir_.getVoidTy(), true)), words_);
    record->setOnlyAccessesInaccessibleMemory();
    record->setDoesNotThrow();
    record->setCannotMerge();
    replace(call_, llvm::Constant::getNullValue(call_.getType()));
  }

 private:
  void add(char kind, llvm::Value* word) {
    kinds_ += kind;
    words_.push_back(word);
  }

  llvm::Value* literal(llvm::StringRef text) {
    code_.texts.push_back(text.str());
    return ir_.getInt64(module::literal_mark + code_.texts.size() - 1);
  }

  llvm::Value* text_word(llvm::Value* pointer) {
    if (llvm::StringRef text; llvm::getConstantStringInfo(pointer, text)) return literal(text);
    if (llvm::Value* known = merged_.lookup(pointer)) return known;
    const llvm::IRBuilderBase::InsertPointGuard back(ir_);
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(pointer)) {
      llvm::Value* if_true = text_word(select->getTrueValue());
      return ir_.CreateSelect(select->getCondition(), if_true, text_word(select->getFalseValue()));
    }
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer)) {
      llvm::PHINode* merged = llvm::IRBuilder<>(phi).CreatePHI(ir_.getInt64Ty(), phi->getNumIncomingValues());
      merged_[phi] = merged;
      for (llvm::BasicBlock* block : phi->blocks()) {
        ir_.SetInsertPoint(block->getTerminator());
        const int earlier = merged->getBasicBlockIndex(block);
        merged->addIncoming(
            earlier >= 0 ? merged->getIncomingValue(earlier) : text_word(phi->getIncomingValueForBlock(block)), block);
      }
      return merged;
    }
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
    const auto is_hosts = [](const llvm::Value* object) {
      return source_number(*object) || llvm::isa<llvm::ConstantPointerNull>(object);
    };
    if (!llvm::all_of(objects, is_hosts))
      throw refusal(call_,
                    "the host does the printing, and cannot see this pointer; print a literal or a captured string");
    return ir_.CreatePtrToInt(pointer, ir_.getInt64Ty());
  }

  module::module& code_;
  llvm::CallInst& call_;
  llvm::IRBuilder<> ir_;
  std::string kinds_;
  std::vector<llvm::Value*> words_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> merged_;
};

}  // namespace

void lower_prints(loop_code& loop, llvm::Function& function) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    // The C library's headers and LLVM turn printf into the others.
    const llvm::StringRef name = call->getCalledOperand()->getName();
    if (!llvm::is_contained({"printf", "__printf_chk", "puts", "putchar"}, name)) continue;
    print_lowering print(loop.result(), *call);
    if (name.starts_with("put")) print.add_format(name == "puts" ? "%s\n" : "%c");
    for (llvm::Value* given : llvm::drop_begin(call->args(), name == "__printf_chk" ? 1 : 0)) print.add_argument(given);
    print.finish();
  }
}

bool is_print(const llvm::CallBase& call) { return call.getCalledOperand()->getName() == print_function; }

}  // namespace ferry::compiler
