#include "compiler/analysis/buffers.hpp"

#include <fmt/format.h>

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>

#include "compiler/analysis/footprint.hpp"
#include "compiler/analysis/value_flow.hpp"
#include "compiler/ir/refusal.hpp"
#include "compiler/lower/follow_links.hpp"
#include "compiler/lower/lower_pointers.hpp"

namespace ferry::compiler {
namespace {

void keep_fields(const memory_access& code, llvm::ArrayRef<byte_range> fields, byte_range written,
                 const std::string& name) {
  if (!code.writes() || llvm::none_of(fields, [&](byte_range field) { return field.overlaps(written); })) return;
  throw refusal(*code.at,
                fmt::format("the body changes a pointer or a container's size in '{}', which a device cannot do "
                            "for the host; store an index, and resize before or after the loop",
                            name));
}

void describe_fixed_place(const loop_code& loop, int source, const memory_access& code, std::int64_t offset,
                          module::access& described) {
  const source_entry& entry = loop.source(source);
  const byte_range bytes{offset, offset + code.size()};
  described.name = loop.name_of(source, loop.part_of(source, offset));
  if (!entry.is_raw() && (bytes.begin < 0 || bytes.end > entry.path.size)) {
    throw refusal(*code.at, fmt::format("the body reaches outside the object '{}'; capture it by its real type, or "
                                        "capture the whole array",
                                        entry.path.name));
  }
  keep_fields(code, pointer_fields(loop.description(), entry.type), bytes, described.name);
}

void describe_indexed_place(loop_code& loop, int source, const memory_access& code, module::access& described) {
  const source_entry& entry = loop.source(source);
  const auto start = indexed_array(code);
  const auto array = start ? array_at(loop.description(), entry.type, *start) : std::nullopt;
  // Behind a pointer, an array of one element may stand for as many as were allocated.
  if (array && (!entry.is_raw() || array->found->count > 1)) {
    described.name = loop.name_of(source, *array);
    described.member = array->range();
    described.member_site = loop.publish_member_site(*code.at, source, array->begin);
    described.element_size = loop.description().types[array->found->element].size;
    if (loop.result().changes_links) keep_fields(code, loop.followed_fields(source), described.member, described.name);
    return;
  }
  if (entry.type == none) return;
  const type& object = loop.description().types[entry.type];
  if (!entry.is_raw() && object.kind == type_kind::plain && object.size == code.size() &&
      module::is_linear(described.nodes, described.offset)) {
    throw refusal(*code.at, fmt::format("the body indexes past the single value '{}'; capture a std::span of the array "
                                        "that it lies in",
                                        entry.path.name));
  }
}

/// The nearest array whose elements go into an offset.
std::string index_source_of(const loop_code& loop, llvm::Value* offset) {
  llvm::SetVector<llvm::Value*> inputs;
  inputs.insert(offset);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    auto* made = llvm::dyn_cast<llvm::Instruction>(inputs[k]);
    if (made == nullptr) continue;
    const auto load = as_access(*made);
    if (const auto source = load ? source_number(*load->origin()) : std::nullopt) return loop.source(*source).path.name;
    inputs.insert(made->value_op_begin(), made->value_op_end());
  }
  return {};
}

using access_describer = std::function<void(const memory_access&, module::access&)>;

module::access describe(loop_code& loop, const access_describer& locate, int source, const memory_access& code) {
  const source_entry& entry = loop.source(source);
  module::access described{.name = entry.path.name,
                           .site = loop.publish_site(*code.at),
                           .reads = code.reads(),
                           .writes = code.writes(),
                           .size = code.size(),
                           .is_atomic = code.at->isAtomic()};
  described.stores_no_pointer = !may_store_pointer(code);
  locate(code, described);
  if (entry.is_linked()) return described;
  if (!is_bounded(described)) described.index_source = index_source_of(loop, code.offset());
  if (entry.has_elements) {
    described.element_size = loop.description().types[entry.type].size;
    return described;
  }

  if (const auto offset = code.constant_offset()) {
    describe_fixed_place(loop, source, code, *offset, described);
  } else {
    describe_indexed_place(loop, source, code, described);
  }
  return described;
}

}  // namespace

std::optional<module::node> leaf_of(loop_code& loop, const llvm::Value& value) {
  // A work-item's further parameters, its local and group numbers, count as unknown.
  if (const auto* index = llvm::dyn_cast<llvm::Argument>(&value); index != nullptr && index->getArgNo() <= 3) {
    return module::node{.op = module::operation::index, .value = index->getArgNo() - 1};
  }
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value)) {
    const auto source = source_number(*llvm::getUnderlyingObject(load->getPointerOperand()));
    if (!source || !load->hasMetadata(llvm::LLVMContext::MD_invariant_load)) return std::nullopt;
    return module::node{.op = module::operation::unknown, .value = loop.publish_buffer(*source)};
  }
  const auto scalar = scalar_number(value);
  if (!scalar) return std::nullopt;
  return module::node{.op = module::operation::scalar, .value = loop.publish_scalar(*scalar)};
}

std::vector<traced_access> find_buffers(loop_code& loop) {
  std::vector<traced_access> traced;
  for (const hook& each : loop.hooks()) {
    footprint_analysis footprints(*each.function, [&](const llvm::Value& value) { return leaf_of(loop, value); });
    value_flow flow(*each.function, footprints);
    const access_describer locate = [&](const memory_access& code, module::access& described) {
      loop.result().has_free_order ? flow.describe(code, described) : footprints.describe(code, described);
    };
    for (const memory_access& code : all_accesses(*each.function)) {
      const auto source = source_number(*code.origin());
      if (!source) continue;
      const source_entry& entry = loop.source(*source);
      module::access described = describe(loop, locate, *source, code);
      described.condition_is_complete &= each.runs_for_each_index;
      described.is_in_iteration = each.runs_for_each_index;
      // A pointer that may lead to a constant or elsewhere writes only elsewhere.
      const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(entry.global);
      if (variable != nullptr && variable->isConstant()) described.writes = false;

      const int number = loop.publish_buffer(*source);
      traced.push_back({code, &each, number, none, described.part_of});
      if (described.is_update() && described.is_atomic) continue;
      module::buffer& buffer = loop.result().buffers[number];
      if (entry.path.extent == module::extent_kind::argument) {
        buffer.alignment = static_cast<int>(loop.description().types[entry.type].alignment);
      }
      if (described.writes) buffer.use = module::role::may_write;
      auto known =
          llvm::find_if(buffer.accesses, [&](const module::access& other) { return described.is_same_as(other); });
      if (known == buffer.accesses.end()) known = buffer.accesses.insert(known, std::move(described));
      traced.back().number = static_cast<int>(known - buffer.accesses.begin());
    }
  }
  return traced;
}

}  // namespace ferry::compiler
