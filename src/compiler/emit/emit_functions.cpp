#include "compiler/emit/emit_functions.hpp"

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>

#include <stdexcept>

#include <llvm/ADT/StringExtras.h>
#include "compiler/analysis/inner_loops.hpp"
#include "compiler/emit/hook_frame.hpp"
#include "compiler/emit/memory.hpp"
#include "compiler/emit/operations.hpp"
#include "compiler/emit/values.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/instructions.hpp"
#include "compiler/ir/markers.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/lower/lower_prints.hpp"
#include "module/spill.hpp"

namespace ferry::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

/// A compare-and-swap's variable holds the old value.
const llvm::Type* variable_type(const Instruction& at) {
  return at.getType()->isStructTy() ? at.getType()->getStructElementType(0) : at.getType();
}

struct written_block {
  module::byte_range statements;  ///< in the body of the function
  bool may_be_copied = true;
};

class function_emitter {
 public:
  function_emitter(loop_code& loop, memory_emitter& memory, const hook& emitted)
      : loop_(loop),
        memory_(memory),
        hook_(emitted),
        text_(loop.result().hooks),
        name_(loop),
        frame_(emitted.name(), &emitted == &loop.hooks().front()),
        inner_(find_inner_loops(loop, emitted)) {
    for (BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(emitted.function)) {
      positions_[block] = blocks_.size();
      blocks_.push_back(block);
    }
  }

  /// Adds the hook to the module's functions.
  void emit() {
    const char* pointer = loop_.description().has_groups() ? "FERRY_LOCAL uchar*" : "uchar*";
    for (const llvm::Argument& parameter : llvm::drop_begin(hook_.function->args())) {
      const llvm::Type* type = parameter.getType();
      frame_.add_parameter(type->isPointerTy() ? pointer : register_type(type), name_(&parameter));
    }
    for (BasicBlock* block : blocks_) {
      if (!block->isEntryBlock()) body_ += label(block) + ":;\n";
      written_.push_back({.statements = {.begin = std::ssize(body_)}});
      begin_strip(block);
      for (Instruction& at : *block) statement(at);
      written_.back().statements.end = std::ssize(body_);
    }
    text_.functions += frame_.head();
    for (const auto& [header, inner] : inner_) note_blocks(header, text_.loops[inner.number]);
    text_.functions += body_ + frame_.tail();
  }

 private:
  void line(const std::string& text) { body_ += "  " + text + "\n"; }

  void declare(const Instruction& at, const std::string& variable) {
    if (is_kept(at)) {
      frame_.add_kept_variable(variable, name_(&at));
    } else {
      frame_.add_variable(variable);
    }
  }

  std::string label(const BasicBlock* block) {
    const auto inner = inner_.find(block);
    return inner != inner_.end() ? fmt::format("loop{}", inner->second.number)
                                 : fmt::format("block{}", positions_[block]);
  }

  /// Tells the runtime what to copy if it unrolls the loop. The body must be the next thing to be added to the text.
  void note_blocks(const BasicBlock* header, module::inner_loop& described) {
    const std::size_t first = positions_[header];
    std::size_t last = first;
    for (const BasicBlock* before : llvm::predecessors(header)) last = std::max(last, positions_.lookup(before));
    for (std::size_t k = first; k <= last; ++k) {
      if (!written_[k].may_be_copied || (k > first && inner_.contains(blocks_[k]))) return;
    }
    for (std::size_t k = first; k <= last; ++k) described.labels.push_back(label(blocks_[k]));
    const std::int64_t start = std::ssize(text_.functions);
    described.blocks = {start + written_[first].statements.begin, start + written_[last].statements.end};
  }

  /// Gives the value that the latch will test first, and how many back edges are sure to follow.
  void begin_strip(const BasicBlock* header) {
    const auto& [number, counted] = inner_.lookup(header);
    if (!counted) return;
    written_.back().may_be_copied = false;
    const llvm::Type* type = counted->counter->getType();
    const std::string first =
        fmt::format("({}_next + {})", name_(counted->counter), counted->tested == counted->counter ? 0 : 1);
    const std::string limit = name_(counted->limit);
    std::string left = fmt::format("{} - {}", limit, first);
    if (counted->goes_on != llvm::CmpInst::ICMP_NE) {
      const std::string compared = llvm::CmpInst::isSigned(counted->goes_on) ? signed_type(type) : register_type(type);
      left = fmt::format("({0}){1} < ({0}){2} ? {3} : 0", compared, first, limit, left);
    }
    line(fmt::format("FERRY_STRIP({}, {}, {}, {});", number, register_type(type), first, left));
  }

  void note_precision(const Instruction& at) {
    const auto is_double = [](const llvm::Value* value) { return value->getType()->isDoubleTy(); };
    int& site = loop_.result().fp64_site;
    const bool has_line = site != none && loop_.result().sites[site].line > 0;
    if (!has_line && (is_double(&at) || llvm::any_of(at.operands(), is_double))) site = loop_.publish_site(at);
  }

  void statement(Instruction& at) {
    if (source_number(at) || scalar_number(at) || llvm::isa<llvm::GetElementPtrInst>(at)) return;
    note_precision(at);
    if (is_marker(at, marker::spill_push) && !module::spills(text_)) text_.needs.emplace_back(module::spill_need);
    if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&at)) {
      declare(at, memory_.declare(*local, name_));
      return;
    }
    if (at.isTerminator()) {
      terminator(at);
      return;
    }
    if (at.getType()->isVoidTy()) {
      line(effect(at));
      return;
    }
    if (variable_type(at)->isPointerTy() && !llvm::isa<llvm::CallInst>(at)) {
      throw std::logic_error("a pointer was not lowered");
    }
    const std::string type = register_type(variable_type(at));
    declare(at, fmt::format("{} {}", type, name_(&at)));
    if (llvm::isa<llvm::PHINode>(at)) {
      frame_.add_variable(fmt::format("{} {}_next", type, name_(&at)));
      line(fmt::format("{0} = {0}_next;", name_(&at)));
    } else if (const auto access = as_access(at)) {
      line(memory_.statement(*access, name_));
    } else {
      line(fmt::format("{} = {};", name_(&at), expression_for(at, name_)));
    }
  }

  std::string effect(Instruction& at) {
    if (const auto access = as_access(at)) return memory_.statement(*access, name_);
    if (llvm::isa<llvm::FenceInst>(at)) return "FERRY_FENCE();";
    if (const auto pause = as_pause(at)) {
      text_.has_barrier_statements = true;
      written_.back().may_be_copied = false;
      return frame_.add_pause(*pause);
    }
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
    if (call != nullptr && is_print(*call)) {
      const auto words = llvm::map_range(call->args(), [&](const llvm::Use& word) { return name_(word.get()); });
      return fmt::format("{{ const ulong words[] = {{{}}}; {}(words); }}", llvm::join(words, ", "),
                         is_last_print(*call) ? "FERRY_PRINT_LAST" : "FERRY_PRINT");
    }
    const auto reason = call != nullptr ? failure_reason(*call) : std::nullopt;
    if (!reason) return expression_for(at, name_) + ";";
    return failure_statement(loop_, at, *reason, reason->status != nullptr ? name_(reason->status) : "");
  }

  /// Each phi has a second variable that edges write, so that all of a block's phis change at once.
  std::string moves(const BasicBlock* from, const BasicBlock* to) {
    std::string text;
    for (const llvm::PHINode& phi : to->phis()) {
      text += fmt::format("{}_next = {}; ", name_(&phi), name_(phi.getIncomingValueForBlock(from)));
    }
    return text;
  }

  std::string jump(const BasicBlock* from, const BasicBlock* to) {
    std::string text = moves(from, to);
    if (positions_[to] <= positions_[from]) {
      text_.has_back_edges = true;
      const auto inner = inner_.find(to);
      text += inner == inner_.end() ? "FERRY_BACK_EDGE(unlisted, 0); "
                                    : fmt::format("FERRY_BACK_EDGE({}, {}); ", inner->second.number,
                                                  loop_.publish_site(*from->getTerminator()) + 1);
    }
    return text + fmt::format("goto {};", label(to));
  }

  void terminator(const Instruction& at) {
    const BasicBlock* from = at.getParent();
    for (const BasicBlock* to : llvm::successors(from)) {
      if (const auto& [number, counted] = inner_.lookup(to); counted && counted->latch == from) {
        written_.back().may_be_copied = false;
        line(fmt::format("FERRY_STRIP_EDGE({}, {}, {});", number, name_(counted->tested), moves(from, to)));
      }
    }
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&at)) {
      if (branch->isConditional()) {
        line(fmt::format("if ({}) {{ {} }}", name_(branch->getCondition()), jump(from, at.getSuccessor(0))));
      }
      line(jump(from, at.getSuccessor(at.getNumSuccessors() - 1)));
    } else if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&at)) {
      line(fmt::format("switch ({}) {{", name_(choice->getCondition())));
      for (const auto& each : choice->cases()) {
        line(fmt::format("  case {}: {}", name_(each.getCaseValue()), jump(from, each.getCaseSuccessor())));
      }
      line(fmt::format("  default: {}", jump(from, choice->getDefaultDest())));
      line("}");
    } else if (llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(at)) {
      line("FERRY_RETURN;");
    } else {
      throw refusal(at, "a device cannot jump to a computed label; use a switch");
    }
  }

  loop_code& loop_;
  memory_emitter& memory_;
  const hook& hook_;
  module::hook_text& text_;
  value_names name_;
  hook_frame frame_;
  llvm::DenseMap<const BasicBlock*, found_loop> inner_;
  std::vector<BasicBlock*> blocks_;
  llvm::DenseMap<const BasicBlock*, std::size_t> positions_;
  std::vector<written_block> written_;  ///< by position
  std::string body_;
};

}  // namespace

void emit_functions(loop_code& loop) {
  loop.result().steps = loop.result().private_bytes = 0;  // a module may have a second text
  memory_emitter memory(loop);
  for (const hook& each : loop.hooks()) function_emitter(loop, memory, each).emit();
  module::hook_text& made = loop.result().hooks;
  made.preamble = memory.tables();
  made.tables = memory.table_count();
  made.may_leave_own_arrays = memory.may_leave_own_arrays();
}

}  // namespace ferry::compiler
