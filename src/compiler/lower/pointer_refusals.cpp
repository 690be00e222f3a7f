#include "compiler/lower/pointer_refusals.hpp"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>

#include "compiler/ir/refusal.hpp"

namespace ferry::compiler {
namespace {

[[noreturn]] void refuse_untraceable(const loop_code& loop, const origin_analysis& origins, const llvm::Instruction& at,
                                     llvm::Value* culprit) {
  if (auto* load = llvm::dyn_cast_or_null<llvm::LoadInst>(culprit)) {
    llvm::APInt offset(64, 0);
    const llvm::Value* base =
        load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset, true);
    for (const llvm::Value* origin : origins.of(load->getPointerOperand()).origins) {
      const auto source = source_number(*origin);
      if (!source) continue;
      const place part = origin == base ? loop.part_of(*source, offset.getSExtValue()) : place{};
      if (origins.of(load->getPointerOperand()).is_address && !loop.source(*source).has_elements) {
        throw refusal(at,
                      fmt::format("'{}' is reached through a pointer that the body keeps in memory, which Ferry cannot "
                                  "follow; keep a std::span of the data there instead",
                                  loop.name_of(*source, part)));
      }
      if (part.found == nullptr || part.found->kind != type_kind::opaque) {
        refuse_pointer_elements(at, loop.name_of(*source, part));
      }
      throw refusal(at, fmt::format("'{}' {}", loop.name_of(*source, part), part.found->problem));
    }
  }
  if (const auto* table = llvm::dyn_cast_or_null<llvm::GlobalVariable>(culprit)) {
    refuse_pointer_elements(at, llvm::demangle(table->getName()));
  }
  throw refusal(at,
                "this pointer comes from an integer or from data, so its size is unknown; capture a std::span and "
                "store indices into it");
}

}  // namespace

void refuse_pointer_elements(const llvm::Instruction& at, const std::string& name) {
  throw refusal(at, fmt::format("the elements of '{}' hold pointers, which a device cannot follow; keep the data in "
                                "one flat vector of plain values, and link it with indices",
                                name));
}

void refuse_pointer_change(const llvm::Instruction& at, const std::string& name) {
  throw refusal(at, fmt::format("the body changes a pointer or a container's size in '{}', which a device cannot do "
                                "for the host; store an index, and resize before or after the loop",
                                name));
}

void check_access(const loop_code& loop, const origin_analysis& origins, const memory_access& access) {
  const provenance target = origins.of(access.pointer());
  if (target.untraceable != nullptr || target.origins.empty()) {
    refuse_untraceable(loop, origins, *access.at, target.untraceable);
  }
  if (access.type->isPointerTy() && access.reads() && access.writes()) {
    throw refusal(*access.at, "a device has no atomic pointers; use an atomic index");
  }
  for (const llvm::Value* origin : target.origins) {
    const auto source = source_number(*origin);
    if (!source) continue;
    const source_entry& entry = loop.source(*source);
    if (entry.has_elements && loop.description().types[entry.type].holds_pointers) {
      refuse_pointer_elements(*access.at, entry.path.name);
    }
    if (access.writes() && access.type->isPointerTy()) refuse_pointer_change(*access.at, entry.path.name);
  }
}

}  // namespace ferry::compiler
