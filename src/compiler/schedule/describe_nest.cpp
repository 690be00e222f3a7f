#include "compiler/schedule/describe_nest.hpp"

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/linear_form.hpp"
#include "compiler/ir/failures.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/schedule/count_loops.hpp"
#include "compiler/schedule/nest_statements.hpp"
#include "compiler/schedule/prepare_nest.hpp"

namespace ferry::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Loop;
using module::statement_kind;

/// The branches that were taken, in their order.
using path = std::vector<int>;
/// The paths by which a trip reaches some place. No two can be taken at once.
using paths = std::vector<path>;

struct edge {
  BasicBlock* from;
  BasicBlock* to;
  paths taken;
};

class nest_reader {
 public:
  nest_reader(loop_code& loop, llvm::Function& function, module::nest& made)
      : statements_(made.statements),
        nest_(made),
        maker_(loop, function, made),
        loops_(maker_.analysis().loops()),
        counted_(count_loops(loops_, maker_.analysis().evolution())),
        order_(&function) {
    statements_.push_back({.kind = statement_kind::loop});
    loop_statements_[nullptr] = module::nest::root;
    for (const llvm::Argument& index : llvm::drop_begin(function.args())) find(index, nullptr);
    read_body(nullptr);
    nest_.tables = maker_.tables();
  }

 private:
  int add(module::statement made, const Loop* in) {
    const int number = static_cast<int>(statements_.size());
    statements_.push_back(std::move(made));
    statements_[loop_statements_.at(in)].body.push_back(number);
    return number;
  }

  /// The statement that holds a value for a user in this loop.
  int find(const llvm::Value& value, const Loop* user) {
    const auto* made = llvm::dyn_cast<llvm::Instruction>(&value);
    if (made == nullptr || scalar_number(value)) {
      if (!numbers_.contains(&value)) numbers_[&value] = add(maker_.leaf(value), nullptr);
      return numbers_[&value];
    }
    int number = numbers_.at(&value);
    for (const Loop* home = loops_.getLoopFor(made->getParent()); home != nullptr && !home->contains(user);
         home = home->getParentLoop())
      number = after_loop(number, *home);
    return number;
  }

  /// The value that a statement had on the last trip.
  int after_loop(int inside, const Loop& loop) {
    const int owner = loop_statements_.at(&loop);
    if (const auto known = results_.find({owner, inside}); known != results_.end()) return known->second;
    const std::vector<int>& body = statements_[owner].body;
    const auto passes_it_on = [&](int each) {
      return statements_[each].kind == statement_kind::carried && statements_[each].operands[1] == inside;
    };
    const module::register_kind type = statements_[inside].type;
    const auto known = llvm::find_if(body, passes_it_on);
    const int carried =
        known != body.end() ? *known : add({statement_kind::carried, type, {}, {constant(false), inside}}, &loop);
    const int result = add({statement_kind::result, type, {}, {carried}}, loop.getParentLoop());
    std::vector<int>& outer = statements_[loop_statements_.at(loop.getParentLoop())].body;
    std::rotate(std::next(llvm::find(outer, owner)), std::prev(outer.end()), outer.end());
    return results_[{owner, inside}] = result;
  }

  int constant(bool truth) {
    return find(*llvm::ConstantInt::getBool((*order_.begin())->getContext(), truth), nullptr);
  }

  int negated(int condition, const Loop* in) {
    if (statements_[condition].kind == statement_kind::negation) return statements_[condition].operands[0];
    const auto key = std::pair(loop_statements_.at(in), condition);
    if (!negations_.contains(key)) negations_[key] = add(module::negation_of(condition), in);
    return negations_[key];
  }

  bool are_opposite(int a, int b) const {
    const auto denies = [&](int denier, int other) {
      return statements_[denier].kind == statement_kind::negation && statements_[denier].operands[0] == other;
    };
    return denies(a, b) || denies(b, a);
  }

  /// Two paths that differ only in their last branch are one.
  paths merged(paths all) const {
    for (std::size_t k = 0; k < all.size(); ++k) {
      const auto twin = std::find_if(all.begin(), all.begin() + k, [&](const path& other) {
        return !other.empty() && other.size() == all[k].size() && are_opposite(other.back(), all[k].back()) &&
               std::equal(other.begin(), std::prev(other.end()), all[k].begin());
      });
      if (twin == all.begin() + k) continue;
      twin->pop_back();
      all.erase(all.begin() + k);
      return merged(std::move(all));
    }
    return all;
  }

  int all_of(llvm::ArrayRef<int> terms, const Loop* in) {
    if (terms.empty()) return constant(true);
    int all = terms.front();
    for (const int next : terms.drop_front()) all = add(module::both_of(all, next), in);
    return all;
  }

  /// What the paths have in common, and one term for the rest.
  path guard_for(const paths& all, const Loop* in) {
    if (all.empty()) return {constant(false)};
    path common = all.front();
    for (const path& each : all) common.erase(std::ranges::mismatch(common, each).in1, common.end());
    if (all.size() == 1) return common;
    int any = none;
    for (const path& each : all) {
      const int taken = all_of(llvm::ArrayRef(each).drop_front(common.size()), in);
      any = any == none ? taken : add(module::either_of(any, taken), in);
    }
    common.push_back(any);
    return common;
  }

  static paths extended(paths all, int term) {
    for (path& each : all) each.push_back(term);
    return all;
  }

  paths paths_of(llvm::ArrayRef<edge> edges, const Loop* in) {
    paths all;
    for (const edge& each : edges) llvm::append_range(all, each.taken);
    all = merged(std::move(all));
    constexpr std::size_t most_paths = 8;
    return all.size() > most_paths ? paths{guard_for(all, in)} : all;
  }

  /// The edge with the longest guard needs no test, since it is taken if the others are not.
  void read_phis(BasicBlock& block, llvm::ArrayRef<edge> arrivals, const Loop* in) {
    if (block.phis().empty()) return;
    std::vector<std::pair<path, BasicBlock*>> choices;
    for (const edge& each : arrivals) choices.emplace_back(guard_for(each.taken, in), each.from);
    path common = choices.front().first;
    for (const auto& [guard, from] : choices) common.erase(std::ranges::mismatch(common, guard).in1, common.end());
    std::ranges::sort(choices, std::greater(), [](const auto& each) { return each.first.size(); });
    std::vector<int> tests{none};
    for (const auto& [guard, from] : llvm::drop_begin(choices))
      tests.push_back(all_of(llvm::ArrayRef(guard).drop_front(common.size()), in));
    for (const llvm::PHINode& phi : block.phis()) {
      int chosen = none;
      for (const auto [choice, test] : llvm::zip(choices, tests)) {
        const int value = find(*phi.getIncomingValueForBlock(choice.second), in);
        chosen = chosen == none || chosen == value
                     ? value
                     : add(module::select_of(register_kind_of(phi.getType()), test, value, chosen), in);
      }
      numbers_[&phi] = chosen;
    }
  }

  void read_instructions(BasicBlock& block, const paths& reached, const Loop* in) {
    std::optional<path> guard;
    for (llvm::Instruction& at : block) {
      if (at.isTerminator() || source_number(at) || scalar_number(at) ||
          llvm::isa<llvm::PHINode, llvm::GetElementPtrInst, llvm::AllocaInst>(at))
        continue;
      if (!guard) guard = guard_for(reached, in);
      module::statement made = maker_.statement_for(at, [&](const llvm::Value& value) { return find(value, in); });
      made.guard = *guard;
      const int number = numbers_[&at] = add(std::move(made), in);
      if (const int node = maker_.index_part(at); node != none) nest_.index_parts.push_back({number, node});
    }
  }

  std::vector<edge> edges_from(BasicBlock& block, const paths& reached, const Loop* in) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (branch == nullptr) return {};
    if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1))
      return {{&block, branch->getSuccessor(0), reached}};
    const int condition = find(*branch->getCondition(), in);
    return {{&block, branch->getSuccessor(0), extended(reached, condition)},
            {&block, branch->getSuccessor(1), extended(reached, negated(condition, in))}};
  }

  /// Returns the edges that end a trip. A failure is no edge, but a statement where the edge would be.
  std::vector<edge> read_body(const Loop* in) {
    llvm::DenseMap<const BasicBlock*, std::vector<edge>> arrivals;
    std::vector<edge> ends;
    for (BasicBlock* block : order_) {
      const bool is_first = in != nullptr ? block == in->getHeader() : block->isEntryBlock();
      if (!is_first && !arrivals.contains(block)) continue;
      const std::vector<edge> arrived = arrivals.lookup(block);
      const paths reached = is_first ? paths{{}} : paths_of(arrived, in);
      std::vector<edge> leaving;
      if (const Loop* inner = loops_.getLoopFor(block); inner != in) {
        leaving = read_loop(*inner, reached);
      } else {
        if (!is_first) read_phis(*block, arrived, in);
        read_instructions(*block, reached, in);
        leaving = edges_from(*block, reached, in);
      }
      for (edge& each : leaving) {
        if (llvm::Instruction* end = immediate_failure(*each.to)) {
          ++failing_edges_;
          if (end->isTerminator()) continue;
          module::statement failure = maker_.statement_for(*end, {});
          failure.guard = guard_for(each.taken, in);
          add(std::move(failure), in);
        } else if (in != nullptr && (each.to == in->getHeader() || !in->contains(each.to))) {
          ends.push_back(std::move(each));
        } else {
          arrivals[each.to].push_back(std::move(each));
        }
      }
    }
    return ends;
  }

  int read_induction(const llvm::PHINode& phi, const induction& steps, int counter, const Loop& loop) {
    const int start = find(*phi.getIncomingValueForBlock(loop.getLoopPreheader()), &loop);
    const std::string type = steps.is_signed ? signed_type(phi.getType()) : register_type(phi.getType());
    const std::string sum = masked(phi.getType(), fmt::format("({0})$0 + ({0})$1 * ({0})$2", type));
    module::statement made{statement_kind::induction,
                           register_kind_of(phi.getType()),
                           fmt::format("$r = {};", sum),
                           {start, find(*steps.step, &loop), counter}};
    if (steps.last != nullptr) made.operands.push_back(find(*steps.last, &loop));
    return add(std::move(made), &loop);
  }

  /// Returns the edges that leave it, with their paths in the loop round it.
  std::vector<edge> read_loop(const Loop& loop, const paths& reached) {
    const Loop* outer = loop.getParentLoop();
    const counted_trips& known = counted_.at(&loop);
    const path guard = guard_for(reached, outer);
    const int owner = loop_statements_[&loop] = static_cast<int>(statements_.size());
    statements_.push_back({.kind = statement_kind::loop, .guard = guard, .number = maker_.number_of(&loop)});
    const int trips = known.trips != nullptr ? find(*known.trips, outer) : none;
    nest_.loops[maker_.number_of(&loop)].is_counted = trips != none;

    const int counter = trips != none ? add({statement_kind::counter, statements_[trips].type}, &loop) : none;
    for (const llvm::PHINode& phi : loop.getHeader()->phis()) {
      if (const auto steps = known.inductions.find(&phi); steps != known.inductions.end()) {
        numbers_[&phi] = read_induction(phi, steps->second, counter, loop);
      } else {
        const int first = find(*phi.getIncomingValueForBlock(loop.getLoopPreheader()), outer);
        numbers_[&phi] = add({statement_kind::carried, register_kind_of(phi.getType()), {}, {first, none}}, &loop);
      }
    }
    const int failing_edges_before = failing_edges_;
    std::vector<edge> exits = read_body(&loop);
    for (const llvm::PHINode& phi : loop.getHeader()->phis()) {
      if (known.inductions.contains(&phi)) continue;
      const int next = find(*phi.getIncomingValueForBlock(loop.getLoopLatch()), &loop);
      statements_[numbers_.at(&phi)].operands[1] = next;
    }

    const auto as_boolean = [&](llvm::ArrayRef<edge> edges) {
      return all_of(guard_for(paths_of(edges, &loop), &loop), &loop);
    };
    const bool may_fail = failing_edges_ > failing_edges_before;
    const int failed = trips != none && may_fail ? negated(as_boolean(exits), &loop) : none;
    const auto back = llvm::find_if(exits, [&](const edge& each) { return each.to == loop.getHeader(); });
    std::vector<int> operands{trips != none ? trips : as_boolean(*back)};
    if (failed != none) operands.push_back(failed);
    statements_[owner].operands = std::move(operands);
    exits.erase(back);
    statements_[loop_statements_.at(outer)].body.push_back(owner);

    // Each exit denies those before it, so that their paths merge again where they join.
    paths others = reached;
    for (edge& each : exits) {
      if (failed != none) {
        each.taken = extended(reached, negated(has_ever(failed, loop), outer));
      } else if (&each == &exits.back() && !may_fail) {
        each.taken = others;
      } else {
        const int is_taken = after_loop(as_boolean(each), loop);
        each.taken = extended(others, is_taken);
        others = extended(others, negated(is_taken, outer));
      }
    }
    return exits;
  }

  /// Trips that run side by side can fold this, whereas they have no last value.
  int has_ever(int condition, const Loop& loop) {
    const int so_far = add({statement_kind::carried, module::register_kind::u32, {}, {constant(false), none}}, &loop);
    const int next = add(module::either_of(so_far, condition), &loop);
    statements_[so_far].operands[1] = next;
    return after_loop(next, loop);
  }

  std::vector<module::statement>& statements_;
  module::nest& nest_;
  statement_maker maker_;
  llvm::LoopInfo& loops_;
  const llvm::DenseMap<const Loop*, counted_trips> counted_;
  llvm::ReversePostOrderTraversal<llvm::Function*> order_;
  llvm::DenseMap<const llvm::Value*, int> numbers_;
  std::map<const Loop*, int> loop_statements_;
  std::map<std::pair<int, int>, int> results_;    ///< by the loop's statement, and the one inside it
  std::map<std::pair<int, int>, int> negations_;  ///< likewise
  int failing_edges_ = 0;
};

/// Whether neighbouring iterations may be far apart in memory, as in column-major data.
bool has_scattered_access(const module::module& code, int last_index) {
  return llvm::any_of(code.buffers, [&](const module::buffer& buffer) {
    return llvm::any_of(buffer.accesses, [&](const module::access& each) {
      const auto form = linear_form_of(each.nodes, each.offset);
      return form && module::contains(each.nodes, each.offset, module::operation::index, last_index) &&
             (form->strides[last_index] == 0 ||
              (last_index > 0 && std::abs(form->strides[last_index]) > module::cache_line));
    });
  });
}

bool has_inner_loops(const llvm::Function& function) {
  llvm::SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  return !back_edges.empty();
}

bool may_gain(const module::module& code, llvm::Function& function) {
  const auto is_slow = [](const llvm::Instruction& at) {
    return llvm::isa<llvm::AtomicRMWInst>(at) || (at.isIntDivRem() && !llvm::isSafeToSpeculativelyExecute(&at));
  };
  return has_inner_loops(function) || llvm::any_of(llvm::instructions(function), is_slow) ||
         has_scattered_access(code, static_cast<int>(function.arg_size()) - 2);
}

}  // namespace

const llvm::Function* describe_nest(loop_code& loop, optimizer& passes) {
  module::module& code = loop.result();
  llvm::Function& hook = *loop.hooks().front().function;
  if (!may_gain(code, hook)) return nullptr;
  // Atomics that only some calls have must not ask more of every device.
  const std::vector<std::string> needs = code.hooks.needs;
  llvm::Function* copy = nullptr;
  try {
    constexpr unsigned most_instructions = 5000;
    if (hook.getInstructionCount() > most_instructions) throw unschedulable("the body is too long");
    llvm::ValueToValueMapTy copied;
    copy = llvm::CloneFunction(&hook, copied);
    for (const int source : prepare_nest(*copy, passes))
      code.nest.unwritten_buffers.push_back(loop.publish_buffer(source));
    const nest_reader reader(loop, *copy, code.nest);
  } catch (const unschedulable& reason) {
    code.nest = {.obstacle = has_inner_loops(hook) ? reason.what() : ""};
  } catch (const refusal&) {
    code.nest = {.obstacle = "it has an operation that only the plain kernel knows"};
  }
  code.hooks.needs = needs;
  return copy;
}

}  // namespace ferry::compiler
