#include "compiler/lower/by_value.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

#include <map>
#include <set>

#include "compiler/ir/instructions.hpp"
#include "compiler/lower/lower_pointers.hpp"

namespace ferry::compiler {
namespace {

/// OpenCL promises 1,024 bytes for all of a kernel's parameters. Further values are read from a buffer.
constexpr std::size_t most_by_value = 64;

byte_range footprint_of(const loop_code& loop, int source, const memory_access& access) {
  if (const auto offset = access.constant_offset()) return {*offset, *offset + access.size()};
  if (const auto offset = indexed_array(access)) {
    if (const auto array = array_at(loop.description(), loop.source(source).type, *offset)) return array->range();
  }
  return {std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};
}

/// Whether the runtime may read these bytes at the call, even if the body would not have.
bool is_always_there(const loop_code& loop, int source, byte_range bytes) {
  const source_entry& entry = loop.source(source);
  if (entry.has_elements || bytes.begin < 0 || bytes.end > entry.path.size) return false;
  return !entry.is_raw() || loop.description().types[entry.type].kind != type_kind::plain;
}

/// Whether a source is likely to be among the linked data too, as the second node of a list is.
bool may_be_linked(const loop_code& loop, int source) {
  const source_entry& entry = loop.source(source);
  return entry.has_second_name ||
         (entry.is_raw() && entry.path.parent != none && loop.source(entry.path.parent).is_raw());
}

/// The values that the offsets of accesses to sources are computed from, with the limits of the loops that step them.
llvm::DenseSet<const llvm::Value*> inputs_of_offsets(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  llvm::DenseSet<const llvm::Value*> inputs;
  std::vector<const llvm::Value*> pending;
  for (const memory_access& access : all_accesses(function)) {
    if (source_number(*access.origin())) pending.push_back(access.offset());
  }
  while (!pending.empty()) {
    const auto* made = llvm::dyn_cast<llvm::Instruction>(pending.back());
    pending.pop_back();
    if (made == nullptr || !made->getType()->isIntegerTy() || !inputs.insert(made).second) continue;
    llvm::append_range(pending, made->operand_values());
    if (!llvm::isa<llvm::PHINode>(made) || !loops.isLoopHeader(made->getParent())) continue;
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loops.getLoopFor(made->getParent())->getExitingBlocks(exits);
    for (const llvm::BasicBlock* exit : exits) llvm::append_range(pending, exit->getTerminator()->operand_values());
  }
  return inputs;
}

llvm::DenseSet<const llvm::Instruction*> loads_after_writes(llvm::Function& function) {
  llvm::DenseSet<const llvm::Instruction*> late;
  llvm::DenseSet<const llvm::BasicBlock*> entered;
  std::vector<const llvm::Instruction*> pending;
  for (const memory_access& access : all_accesses(function)) {
    if (access.writes() && source_number(*access.origin())) pending.push_back(access.at);
  }
  while (!pending.empty()) {
    const llvm::Instruction* at = pending.back();
    pending.pop_back();
    const llvm::BasicBlock* block = at->getParent();
    while (at != nullptr && late.insert(at).second) at = at->getNextNode();
    for (const llvm::BasicBlock* next : llvm::successors(block)) {
      if (entered.insert(next).second) pending.push_back(&next->front());
    }
  }
  return late;
}

/// A value that was loaded again after each store reaches a loop through phis. Once every load is the one scalar, they
/// would only hide that the loop's limit never changes.
void fold_phis_of_scalars(llvm::Function& function) {
  constexpr std::size_t most_inputs = 256;
  for (llvm::PHINode* phi : all_of_kind<llvm::PHINode>(function)) {
    llvm::SetVector<llvm::Value*> inputs;
    inputs.insert(phi);
    llvm::SmallVector<llvm::Value*, 2> leaves;
    std::size_t seen = 0;
    for (; seen < std::min(inputs.size(), most_inputs) && leaves.size() < 2; ++seen) {
      if (const auto* merge = llvm::dyn_cast<llvm::PHINode>(inputs[seen])) {
        for (llvm::Value* input : merge->incoming_values()) inputs.insert(input);
      } else {
        leaves.push_back(inputs[seen]);
      }
    }
    if (seen == inputs.size() && leaves.size() == 1 && scalar_number(*leaves.front())) replace(*phi, leaves.front());
  }
}

}  // namespace

void pass_scalars_by_value(loop_code& loop) {
  std::map<int, std::vector<byte_range>> written;
  for (const hook& each : loop.hooks()) {
    for (const memory_access& access : all_accesses(*each.function)) {
      const auto source = source_number(*access.origin());
      if (source && access.writes()) written[*source].push_back(footprint_of(loop, *source, access));
    }
  }

  const bool writes_links =
      llvm::any_of(written, [&](const auto& each) { return loop.source(each.first).is_linked(); });
  std::set<std::pair<int, byte_range>> passed;
  for (const hook& each : loop.hooks()) {
    const auto late = loads_after_writes(*each.function);
    const auto in_offsets = inputs_of_offsets(*each.function);
    for (const memory_access& access : all_accesses(*each.function)) {
      const auto source = source_number(*access.origin());
      if (!source || access.writes() || access.at->isAtomic() || !access.constant_offset()) continue;
      if (loop.source(*source).is_linked() ||
          (writes_links && may_be_linked(loop, *source) && late.contains(access.at)))
        continue;
      const byte_range bytes = footprint_of(loop, *source, access);
      // A stride behind a raw pointer, as cv::Mat has, must be a scalar for the footprint to be known. Other data
      // there is left to the kernel, since it may be on the device.
      const bool may_be_absent = !is_always_there(loop, *source, bytes);
      const bool is_stride =
          loop.source(*source).is_raw() && in_offsets.contains(access.at) && !access.at->isVolatile();
      if (may_be_absent && !is_stride) continue;
      if (llvm::any_of(written[*source], [&](const byte_range& other) { return other.overlaps(bytes); })) continue;
      if (passed.size() == most_by_value && !passed.contains({*source, bytes})) continue;
      passed.emplace(*source, bytes);

      llvm::Value* bits =
          loop.value_of(*each.function, {.source = *source,
                                         .offset = bytes.begin,
                                         .size = static_cast<int>(bytes.size()),
                                         .read_after_write = late.contains(access.at),
                                         .may_be_absent = may_be_absent,
                                         .name = loop.name_of(*source, loop.part_of(*source, bytes.begin))});
      replace(*access.at, llvm::IRBuilder<>(access.at).CreateBitCast(bits, access.type));
    }
    gather_parameters(*each.function);
    fold_phis_of_scalars(*each.function);
  }
}

}  // namespace ferry::compiler
