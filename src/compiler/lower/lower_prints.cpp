#include "compiler/lower/lower_prints.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/stdlib/known_calls.hpp"

namespace ferry::compiler {
namespace {

constexpr llvm::StringLiteral print_function = "ferry.print";
constexpr llvm::StringLiteral last_print_function = "ferry.print_last";

class print_lowering {
 public:
  print_lowering(module::module& code, llvm::CallInst& call) : code_(code), call_(call), ir_(&call) {
    words_.push_back(ir_.getInt64(code.prints.size()));
  }

  void add_format(llvm::StringRef text) { add('s', literal(text)); }

  void add_stream(llvm::Value* stream) { add('o', text_word(stream)); }

  void add_bytes(llvm::Value* start, llvm::Value* count) {
    keeps_zeros_ = true;
    add('b', text_word(start));
    add('l', count);
  }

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

  void finish(bool is_last) {
    if (is_last) kinds_[kinds_.find('s')] = 'S';
    code_.prints.push_back(kinds_);
    llvm::CallInst* record =
        ir_.CreateCall(call_.getModule()->getOrInsertFunction(is_last ? last_print_function : print_function,
                                                              llvm::FunctionType::get(ir_.getVoidTy(), true)),
                       words_);
    record->setOnlyAccessesInaccessibleMemory();
    record->setDoesNotThrow();
    record->setCannotMerge();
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
    if (llvm::Value* number = stream_number(*pointer)) return number;
    if (llvm::StringRef text; llvm::getConstantStringInfo(pointer, text, !keeps_zeros_)) return literal(text);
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
  bool keeps_zeros_ = false;  ///< A literal does not end at its first NUL.
  std::vector<llvm::Value*> words_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> merged_;
};

enum class print_form { formatted, line, text, letter, bytes, flush };

struct printing_function {
  llvm::StringLiteral name;
  print_form form;
  int stream;      ///< Which argument it is, if there is one.
  unsigned first;  ///< The first argument that says what to print.
};

/// The C library's headers and LLVM turn printf and fprintf into the others.
constexpr printing_function printing_functions[] = {
    {"printf", print_form::formatted, module::none, 0},
    {"__printf_chk", print_form::formatted, module::none, 1},
    {"puts", print_form::line, module::none, 0},
    {"putchar", print_form::letter, module::none, 0},
    {"fprintf", print_form::formatted, 0, 1},
    {"__fprintf_chk", print_form::formatted, 0, 2},
    {"fputs", print_form::text, 1, 0},
    {"fputc", print_form::letter, 1, 0},
    {"putc", print_form::letter, 1, 0},
    {"fwrite", print_form::bytes, 3, 0},
    {"fflush", print_form::flush, 0, 0},
};

bool is_standard_stream(const llvm::Value& stream) {
  llvm::SmallVector<const llvm::Value*> choices;
  llvm::getUnderlyingObjects(&stream, choices, nullptr, 0);
  return llvm::all_of(choices, [](const llvm::Value* each) { return stream_number(*each) != nullptr; });
}

/// Returns the call's result. No count of characters is known before the host has formatted them.
llvm::Value* lower_print(print_lowering& print, llvm::CallInst& call, const printing_function& callee) {
  llvm::IRBuilder<> builder(&call);
  if (callee.stream != module::none) print.add_stream(call.getArgOperand(callee.stream));
  llvm::Value* first = call.getArgOperand(callee.first);
  if (callee.form == print_form::formatted) {
    for (llvm::Value* given : llvm::drop_begin(call.args(), callee.first)) print.add_argument(given);
  } else if (callee.form == print_form::bytes) {
    print.add_format("%s");
    print.add_bytes(first, builder.CreateMul(call.getArgOperand(1), call.getArgOperand(2)));
    return builder.CreateSelect(builder.CreateIsNull(call.getArgOperand(1)), builder.getInt64(0),
                                call.getArgOperand(2));
  } else {
    print.add_format(callee.form == print_form::letter ? "%c" : callee.form == print_form::line ? "%s\n" : "%s");
    print.add_argument(first);
    if (callee.form == print_form::letter) return builder.CreateAnd(first, 0xff);
  }
  return llvm::Constant::getNullValue(call.getType());
}

/// The blocks after which the iteration can only fail. One in a loop is left out, since it may print any amount.
llvm::DenseSet<const llvm::BasicBlock*> last_blocks(llvm::Function& function) {
  const llvm::DenseSet<const llvm::BasicBlock*> going_on = blocks_that_can_return(function);
  llvm::DenseSet<const llvm::BasicBlock*> found;
  for (auto part = llvm::scc_begin(&function); !part.isAtEnd(); ++part) {
    if (!part.hasCycle() && !going_on.contains(part->front())) found.insert(part->front());
  }
  return found;
}

/// Once the prints are gone, a stream has no use but in a choice between streams, or in a call that is refused later.
void drop_streams(llvm::Function& function) {
  llvm::SetVector<llvm::Instruction*> streams;
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    if (stream_number(*call) != nullptr) streams.insert(call);
  }
  for (std::size_t k = 0; k < streams.size(); ++k) {
    for (llvm::User* user : streams[k]->users()) {
      auto* at = llvm::cast<llvm::Instruction>(user);
      if (llvm::isa<llvm::PHINode, llvm::SelectInst>(at)) {
        streams.insert(at);
      } else if (!llvm::isa<llvm::CallInst>(at)) {
        throw refusal(*at,
                      "a device can only print to stdout and stderr, and not store or compare them; keep a flag that "
                      "says which is meant");
      }
    }
  }
  for (llvm::Instruction* each : streams) replace(*each, llvm::PoisonValue::get(each->getType()));
}

}  // namespace

void lower_prints(loop_code& loop, llvm::Function& function) {
  const llvm::DenseSet<const llvm::BasicBlock*> last = last_blocks(function);
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    const auto* callee =
        std::ranges::find(printing_functions, call->getCalledOperand()->getName(), &printing_function::name);
    if (callee == std::end(printing_functions) || call->arg_size() <= callee->first ||
        std::cmp_less_equal(call->arg_size(), callee->stream))
      continue;
    const llvm::Value* stream = callee->stream != module::none ? call->getArgOperand(callee->stream) : nullptr;
    const bool flushes = callee->form == print_form::flush;
    // Any other file is refused later.
    if (stream != nullptr && !is_standard_stream(*stream) && !(flushes && llvm::isa<llvm::ConstantPointerNull>(stream)))
      continue;
    if (flushes) {
      replace(*call, llvm::Constant::getNullValue(call->getType()));  // The host flushes after it has printed.
      continue;
    }
    print_lowering print(loop.result(), *call);
    llvm::Value* result = lower_print(print, *call, *callee);
    print.finish(last.contains(call->getParent()));
    replace(*call, result);
  }
  drop_streams(function);
}

bool is_print(const llvm::CallBase& call) {
  return call.getCalledOperand()->getName() == print_function || is_last_print(call);
}

bool is_last_print(const llvm::CallBase& call) { return call.getCalledOperand()->getName() == last_print_function; }

}  // namespace ferry::compiler
