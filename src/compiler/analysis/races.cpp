#include "compiler/analysis/races.hpp"

#include <fmt/format.h>

#include <map>

#include "compiler/analysis/hazard.hpp"
#include "compiler/analysis/linear_form.hpp"
#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

using module::operation;

llvm::DenseSet<const llvm::Value*> inputs_of(const llvm::Value* value) {
  llvm::DenseSet<const llvm::Value*> inputs;
  for (std::vector<const llvm::Value*> pending{value}; !pending.empty();) {
    const llvm::Value* next = pending.back();
    pending.pop_back();
    if (!inputs.insert(next).second) continue;
    if (const auto* made = llvm::dyn_cast<llvm::Instruction>(next)) llvm::append_range(pending, made->operand_values());
  }
  return inputs;
}

/// Whether the condition has a term such as `i == 0`, which lets one index of the dimension through.
bool pins(const module::expression& nodes, int condition, int dimension) {
  if (condition == none) return false;
  const auto [a, b, c] = nodes[condition].operands;
  if (nodes[condition].op == operation::bit_and) return pins(nodes, a, dimension) || pins(nodes, b, dimension);
  if (nodes[condition].op == operation::bit_xor && nodes[a].op == operation::bit_xor) {
    return pins(nodes, nodes[a].operands[0], dimension);  // a double negation
  }
  const auto moves = [&](int side) {
    const auto form = linear_form_of(nodes, side);
    return form && form->strides[dimension] != 0;
  };
  if (nodes[condition].op == operation::equal) return moves(a) || moves(b);
  const bool below_one =
      nodes[condition].op == operation::signed_less && nodes[b] == module::node{operation::constant, nodes[b].width, 1};
  return below_one && moves(a);
}

class race_check {
 public:
  race_check(loop_code& loop, const std::vector<traced_access>& accesses) : loop_(loop) {
    for (const traced_access& each : accesses) {
      if (!each.in->runs_for_each_index || each.code.at->isAtomic()) continue;
      if (auto form = linear_form_of(described(each).nodes, described(each).offset)) {
        by_shape_[{each.buffer, form->terms, form->strides}].push_back({&each, form->constant});
      }
    }
    for (const llvm::Argument& parameter : loop.hooks().front().function->args()) {
      if (parameter.getType()->isIntegerTy()) indices_.push_back(&parameter);
    }
  }

  void run() {
    for (const auto& [shape, members] : by_shape_) {
      for (const placed& write : members) {
        if (!write.access->code.writes()) continue;
        for (int dimension = 0; std::cmp_less(dimension, indices_.size()); ++dimension) {
          const std::int64_t stride = std::get<2>(shape)[dimension];
          if (stride != 0) {
            check_neighbours(write, members, dimension, stride);
          } else {
            check_shared_place(write, members, dimension);
          }
        }
      }
    }
  }

 private:
  struct placed {
    const traced_access* access;
    std::int64_t constant;
  };

  const module::access& described(const traced_access& access) const {
    return loop_.result().buffers[access.buffer].accesses[access.number];
  }

  /// Many iterations store to one place. That is fine only if they all store one value.
  void check_shared_place(const placed& write, const std::vector<placed>& members, int dimension) {
    const module::access& store = described(*write.access);
    if (const auto range = literal_range(dimension); range && range->high <= range->low) return;
    // Shared updates of elements become atomic. A variable that all iterations update is a reduction, unless
    // it is a thread's own in OpenMP, which the call finds out.
    if (store.part_of.commutes() && (!is_variable(*write.access) || loop_.description().is_offered)) return;
    if (module::contains(store.nodes, store.offset, operation::index, dimension)) return;
    if (pins(store.nodes, store.condition, dimension)) return;
    // An inner loop over all places may pick out the iteration's own.
    const auto condition_has = [&](operation op, int value) {
      return module::contains(store.nodes, store.condition, op, value);
    };
    if (module::contains(store.nodes, store.offset, operation::counter) &&
        (!store.condition_is_complete || condition_has(operation::index, dimension) ||
         condition_has(operation::unknown, none))) {
      return;
    }

    const auto inputs = inputs_of(write.access->code.stored);
    bool is_read = false;
    bool accumulates = false;
    for (const placed& other : members) {
      if (other.access->code.writes() || other.constant != write.constant) continue;
      is_read = true;
      accumulates |= inputs.contains(other.access->code.at);
    }
    const bool varies = inputs.contains(indices_[dimension]);
    if (accumulates || (varies && is_read)) {
      if (!store.condition_is_complete || !condition_has(operation::index, dimension) ||
          condition_has(operation::unknown, none)) {
        return refuse(*write.access, dimension, describe(hazard{store, store}));
      }
      // The condition may let only one index through. These distances also see through `i % 2` and its like.
      for (const std::int64_t distance : {1, 2, 12})
        refuse_if_proved({store, store, dimension, distance}, *write.access->code.at, true);
    }
    if (varies && store.condition == none && store.condition_is_complete) {
      refuse(
          *write.access, dimension,
          fmt::format("iterations race: each writes its own value to the same '{}'; declare it inside the body, give "
                      "each iteration its own element, or use ferry::parallel_reduce",
                      store.name));
    }
  }

  bool is_variable(const traced_access& access) const {
    const source_entry& entry = loop_.source(source_number(*access.code.origin()).value_or(0));
    const auto offset = access.code.constant_offset();
    return offset && !entry.has_elements && !entry.is_raw() && !array_at(loop_.description(), entry.type, *offset);
  }

  void refuse(const traced_access& write, int dimension, std::string reason) {
    if (!loop_.description().is_generated) throw refusal(*write.code.at, std::move(reason));
    loop_.result().races.push_back({dimension, described(write).site, std::move(reason)});
  }

  void check_neighbours(const placed& write, const std::vector<placed>& members, int dimension, std::int64_t stride) {
    const module::access& store = described(*write.access);
    for (const placed& read : members) {
      const module::access& load = described(*read.access);
      const std::int64_t apart = write.constant - read.constant;
      if (read.access->code.writes() || apart == 0 || apart % stride != 0) continue;
      if (store.part_of.commutes() && load.part_of.commutes()) continue;
      const auto is_sure = [](const module::access& each) {
        return each.condition_is_complete && each.is_decisive && each.decisive_if == each.condition;
      };
      if (!is_sure(store) || !is_sure(load)) continue;
      if (module::contains(load.nodes, load.offset, operation::counter)) continue;
      // A loop is taken to have two iterations, and no more.
      refuse_if_proved({store, load, dimension, apart / stride}, *write.access->code.at, std::abs(apart / stride) == 1);
    }
  }

  std::optional<module::interval> literal_range(std::size_t dimension) const {
    const auto& literal = loop_.description().literal_bounds;
    const auto known = literal.find(static_cast<int>(dimension));
    if (known == literal.end()) return std::nullopt;
    return module::interval{known->second[0], module::wide{known->second[1]} - 1};
  }

  void refuse_if_proved(const hazard& suspect, const llvm::Instruction& at, bool may_suppose_length) {
    if (loop_.description().is_generated || (!may_suppose_length && !literal_range(suspect.dimension))) return;
    constexpr module::interval some_range{1 << 19, 1 << 20};
    module::box indices;
    for (std::size_t k = 0; k < indices_.size(); ++k) indices[k] = literal_range(k).value_or(some_range);
    if (is_proved(suspect, indices)) throw refusal(at, describe(suspect));
  }

  loop_code& loop_;
  std::vector<const llvm::Argument*> indices_;
  std::map<std::tuple<int, linear_form::term_map, linear_form::stride_array>, std::vector<placed>> by_shape_;
};

}  // namespace

void check_races(loop_code& loop, const std::vector<traced_access>& accesses) { race_check(loop, accesses).run(); }

}  // namespace ferry::compiler
