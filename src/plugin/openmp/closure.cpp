#include "plugin/openmp/closure.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace ferry::compiler {
namespace {

using openmp::private_object;

/// Takes the next `bytes` of an object that has `size` so far.
std::int64_t take_room(std::int64_t& size, std::uint64_t bytes, llvm::Align alignment) {
  const auto offset = static_cast<std::int64_t>(llvm::alignTo(size, alignment));
  size = offset + static_cast<std::int64_t>(bytes);
  return offset;
}

bool is_whole_variable(const private_pointer& each) {
  return each.pointer == each.object && !each.object->isArrayAllocation();
}

/// A thread's sum or last value may steer its share of the next loop, as in a scan. Its extreme is taken to do so only
/// if the region has another loop, or if the pragma asks for the static shares.
bool keeps_own_fold(const worksharing_loop& loop, const fold& each) {
  if (each.made != fold::kind::extreme) return each.made != fold::kind::clause;
  const llvm::Function& function = *loop.header->getParent();
  const auto starts_loop = [](const llvm::Instruction& at) { return calls_libomp(at, "__kmpc_for_static_init_"); };
  return loop.pragma.names_static_schedule || !function.getName().contains(".omp_outlined") ||
         llvm::count_if(llvm::instructions(function), starts_loop) > 1;
}

}  // namespace

loop_closure::loop_closure(const worksharing_loop& loop, body_variables variables)
    : loop_(loop),
      sizes_(loop.header->getDataLayout()),
      variables_(std::move(variables)),
      description_(parse_description(loop.pragma.types)),
      any_pointer_(description_.root),
      layout_{.rank = loop.rank(), .division = loop.division} {
  description_.traits.recursion_depth = loop.pragma.recursion_depth;
  description_.traits.scratch_bytes = loop.pragma.scratch_bytes;
  for (llvm::Value* each : variables_.values) {
    const named_variable* named = loop.variable_at(*each);
    add_field(*each, named != nullptr ? named->reference : type_of(each->getType()),
              sizes_.getABITypeAlign(each->getType()));
  }
  for (const auto& [place, type] : variables_.copies) {
    const named_variable* named = loop.variable_at(*place);
    add_field(*place,
              named != nullptr && type->isPointerTy() && description_.types[named->type].kind == type_kind::pointer
                  ? named->type
                  : type_of(type),
              std::max(place->getAlign(), sizes_.getABITypeAlign(type)));
  }
  layout_.variables_begin = take_room(root_.size, 0, llvm::Align(alignof(private_object)));
  for (const private_pointer& each : variables_.in_place) add_in_place(each);
  layout_.partials_begin = root_.size;
  for (const private_pointer& each : variables_.partials_in_place) add_in_place(each);
  layout_.partials_end = root_.size;
  add_folds();
  take_room(root_.size, 1, llvm::Align(1));  // An object has at least one byte.
  description_.root = add_type(root_);
}

std::int64_t loop_closure::add_field(const llvm::Value& input, int type, llvm::Align alignment) {
  const named_variable* named = loop_.variable_at(input);
  const std::int64_t offset = take_room(root_.size, description_.types[type].size, alignment);
  alignment_ = std::max(alignment_, alignment);
  root_.fields.push_back({.name = named != nullptr ? named->name : "", .offset = offset, .type = type});
  return offsets_[&input] = offset;
}

void loop_closure::add_in_place(const private_pointer& each) {
  const named_variable* named = loop_.variable_at(*each.pointer);
  int held = none;
  if (!is_whole_variable(each)) {
    held = add_type({.kind = type_kind::container,
                     .size = offsetof(private_object, shift),
                     .holds_pointers = true,
                     .element = add_type({.size = 1}),
                     .extent = module::extent_kind::count,
                     .extent_offset = offsetof(private_object, bytes)});
  } else {
    // Clang gives a reduced section the address of the array that it is cut from, so the sizes may differ.
    const bool has_named_type =
        named != nullptr && description_.types[named->type].size <=
                                static_cast<std::int64_t>(sizes_.getTypeAllocSize(each.object->getAllocatedType()));
    held = add_type({.kind = type_kind::reference,
                     .size = sizeof(void*),
                     .holds_pointers = true,
                     .element = has_named_type ? named->type : type_of(each.object->getAllocatedType())});
  }
  const std::int64_t offset = add_field(*each.pointer, held, llvm::Align(alignof(private_object)));
  root_.fields.push_back(
      {.offset = offset + static_cast<std::int64_t>(offsetof(private_object, shift)), .type = add_type({.size = 8})});
  root_.size = offset + static_cast<std::int64_t>(sizeof(private_object));
}

void loop_closure::add_folds() {
  if (variables_.folds.empty()) return;
  std::int64_t size = 0;
  std::int64_t partial_bytes = 0;
  llvm::Align alignment;
  for (const fold& each : variables_.folds) {
    fold_slots& slots = slots_.emplace_back();
    for (const auto& [place, type] : each.variables) {
      alignment = std::max(alignment, place->getAlign());
      slots.variables.push_back(take_room(size, sizes_.getTypeAllocSize(type), place->getAlign()));
    }
    if (each.made == fold::kind::last || each.made == fold::kind::extreme)
      slots.is_set = take_room(size, 1, llvm::Align(1));
    if (each.made == fold::kind::clause) partial_bytes = size;  // It comes first.
    layout_.keeps_own_folds |= keeps_own_fold(loop_, each) ? 1U : 0U;
  }
  size = take_room(size, 0, alignment);
  description_.traits.kind = module::loop_kind::reduction;
  description_.traits.value_size = size;
  description_.traits.value_alignment = static_cast<std::int64_t>(alignment.value());
  alignment_ = std::max(alignment_, alignment);
  const std::int64_t begin = take_room(root_.size, size, alignment);
  layout_.value_begin = begin;
  description_.partial_results = {begin, begin + partial_bytes};
  root_.fields.push_back({.offset = begin, .type = add_type({.size = size})});
}

/// Describes a type from the IR alone. That is for Clang's own temporaries, such as the iterators of a range-based
/// loop, which the AST half did not describe.
int loop_closure::type_of(llvm::Type* given) {
  if (given->isPointerTy()) return any_pointer_;
  type made{.size = static_cast<std::int64_t>(sizes_.getTypeAllocSize(given))};
  if (auto* record = llvm::dyn_cast<llvm::StructType>(given)) {
    made.kind = type_kind::record;
    for (unsigned k = 0; k < record->getNumElements(); ++k) {
      const int member = type_of(record->getElementType(k));
      made.fields.push_back(
          {.offset = static_cast<std::int64_t>(sizes_.getStructLayout(record)->getElementOffset(k)), .type = member});
      made.holds_pointers |= description_.types[member].holds_pointers;
    }
  } else if (given->isArrayTy() && made.size > 0) {
    made.kind = type_kind::array;
    made.element = type_of(given->getArrayElementType());
    made.count = static_cast<std::int64_t>(given->getArrayNumElements());
    made.holds_pointers = description_.types[made.element].holds_pointers;
  }
  return add_type(std::move(made));
}

int loop_closure::add_type(type made) {
  description_.types.push_back(std::move(made));
  return static_cast<int>(description_.types.size()) - 1;
}

llvm::Value* loop_closure::fill(llvm::IRBuilder<>& ir) const {
  llvm::AllocaInst* closure = new_variable(ir, llvm::ArrayType::get(ir.getInt8Ty(), root_.size));
  closure->setAlignment(alignment_);
  // The threads' closures are compared, gaps and all.
  ir.CreateMemSet(closure, ir.getInt8(0), root_.size, alignment_);
  const auto copy = [&](std::int64_t offset, const thread_variable& from) {
    ir.CreateMemCpy(byte_at(ir, closure, offset), from.place->getAlign(), from.place, from.place->getAlign(),
                    sizes_.getTypeStoreSize(from.type));
  };
  for (llvm::Value* each : variables_.values) ir.CreateStore(each, byte_at(ir, closure, offsets_.at(each)));
  for (const thread_variable& each : variables_.copies) copy(offsets_.at(each.place), each);
  for (const auto& [pointer, object] :
       llvm::concat<const private_pointer>(variables_.in_place, variables_.partials_in_place)) {
    llvm::Value* entry = byte_at(ir, closure, offsets_.at(pointer));
    llvm::Value* bytes = ir.CreateMul(ir.CreateZExt(object->getArraySize(), ir.getInt64Ty()),
                                      ir.getInt64(sizes_.getTypeAllocSize(object->getAllocatedType())));
    ir.CreateStore(object, entry);
    ir.CreateStore(bytes, byte_at(ir, entry, offsetof(private_object, bytes)));
    ir.CreateStore(ir.CreatePtrDiff(ir.getInt8Ty(), pointer, object),
                   byte_at(ir, entry, offsetof(private_object, shift)));
  }
  for (const auto& [each, slots] : llvm::zip(variables_.folds, slots_)) {
    for (const auto& [variable, slot] : llvm::zip(each.variables, slots.variables))
      copy(static_cast<std::int64_t>(layout_.value_begin) + slot, variable);
  }
  return closure;
}

void loop_closure::read(llvm::IRBuilder<>& ir, llvm::Value* closure,
                        llvm::function_ref<void(llvm::Value*, llvm::Value*)> replace) const {
  for (llvm::Value* each : variables_.values)
    replace(each, ir.CreateLoad(each->getType(), byte_at(ir, closure, offsets_.at(each))));
  for (const thread_variable& each : variables_.copies)
    replace(each.place, byte_at(ir, closure, offsets_.at(each.place)));
  for (const private_pointer& each :
       llvm::concat<const private_pointer>(variables_.in_place, variables_.partials_in_place)) {
    llvm::Value* entry = byte_at(ir, closure, offsets_.at(each.pointer));
    llvm::Value* pointer = ir.CreateLoad(ir.getPtrTy(), entry);
    if (each.pointer != each.object)
      pointer =
          ir.CreatePtrAdd(pointer, ir.CreateLoad(ir.getInt64Ty(), byte_at(ir, entry, offsetof(private_object, shift))));
    replace(each.pointer, pointer);
  }
}

}  // namespace ferry::compiler
