#include "frontend/translate/c_memory.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/GlobalVariable.h>

namespace ferry::frontend {
namespace {

const c_type offset_type = c_type::integer(64, false);

/// In a small array, a sum of narrow terms is right even if it wraps on the way, so they need no casts.
c_expression sum_of(const c_offset& index, bool is_small) {
  const auto number = [](std::int64_t value) { return integer_literal(llvm::APInt(64, value, true), offset_type); };
  is_small &= llvm::all_of(index.terms, [](const auto& term) { return implicitly(term.first).type.bits <= 32; });
  std::optional<c_expression> sum;
  for (const auto& [value, factor] : index.terms) {
    const bool is_alone = index.terms.size() == 1 && (index.constant == 0 || !implicitly(value).type.is_unsigned());
    const bool needs_no_cast = is_small || (factor == 1 && (sum || is_alone));
    c_expression term = needs_no_cast ? implicitly(value) : value;
    const std::int64_t shown = sum ? std::abs(factor) : factor;
    if (shown != 1) term = infix(term, "*", implicitly(number(shown)), offset_type);
    sum = sum ? infix(*sum, factor < 0 ? "-" : "+", term, offset_type) : term;
  }
  if (!sum) return implicitly(number(index.constant));
  if (index.constant == 0) return *sum;
  return infix(*sum, index.constant < 0 ? "-" : "+", implicitly(number(std::abs(index.constant))), offset_type);
}

/// Takes the whole multiples of `stride` out of the offset, and gives them as a subscript.
std::string take_index(c_offset& offset, std::int64_t stride, bool is_small) {
  c_offset index{.constant = static_cast<std::int64_t>(module::floor_quotient(offset.constant, stride))};
  offset.constant -= index.constant * stride;
  std::erase_if(offset.terms, [&](const auto& term) {
    if (term.second % stride == 0) index.terms.emplace_back(term.first, term.second / stride);
    return term.second % stride == 0;
  });
  return "[" + sum_of(index, is_small).text + "]";
}

/// A kernel takes no bool, and a half is only stored.
c_type lane_type(const module::value_type& type) {
  const auto bits = static_cast<unsigned>(8 * type.lane_size());
  if (type.kind == module::value_kind::real && bits > 16) return {type.kind, bits};
  return c_type::integer(bits, type.kind != module::value_kind::signed_integer);
}

/// With `pointer_words`, a lane of the language's own vector is reached through a pointer that has them.
std::optional<c_expression> part_of(const std::string& whole, const module::value_type& type, c_offset offset,
                                    c_type wanted, const c_types& types, const std::string& pointer_words) {
  if (type.kind == module::value_kind::record) {
    for (const auto [part, name] : llvm::zip(type.members, c_types::member_names(type))) {
      if (offset.constant < part.offset || offset.constant >= part.end()) continue;
      offset.constant -= part.offset;
      std::string text = fmt::format("{}.{}", whole, name);
      std::int64_t stride = part.end() - part.offset;
      for (const std::int64_t size : part.sizes) text += take_index(offset, stride /= size, true);
      return part_of(text, part.type, offset, wanted, types, pointer_words);
    }
    return std::nullopt;
  }
  const std::int64_t size = type.lane_size();
  if (type.kind == module::value_kind::unknown || 8 * size != wanted.bits || !offset.terms.empty() ||
      offset.constant % size != 0 || offset.constant / size >= type.lanes) {
    return std::nullopt;
  }
  if (type.lanes == 1) return c_expression{whole, lane_type(type)};
  const std::string lane = types.lane(type, offset.constant / size);
  if (pointer_words.empty() || lane.ends_with(']')) return c_expression{whole + lane, lane_type(type)};
  return c_expression{
      fmt::format("(({}{}*)&{})[{}]", pointer_words, lane_type(type).name(), whole, offset.constant / size),
      lane_type(type)};
}

}  // namespace

std::string c_object::bytes(const c_target& target) const {
  return fmt::format("({}uchar*){}{}", target.space(space), is_indexed ? "" : "&", name);
}

c_expression place_in(const c_object& object, const c_offset& offset, c_type wanted, bool is_aligned,
                      bool needs_address, const c_types& types, c_target& target) {
  const module::value_type& element = object.element;
  const bool is_small = object.space == module::address_space::local;
  c_offset rest = offset;
  const std::string whole = object.is_indexed ? object.name + take_index(rest, element.size, is_small) : object.name;
  // OpenCL C takes no address of a lane, and its compilers store one by rewriting the vector, over other items' lanes.
  const bool avoids_lanes = needs_address && !target.space(object.space).empty();
  const std::string pointer_words =
      avoids_lanes ? (object.is_volatile ? "volatile " : "") + target.space(object.space) : "";
  if (auto part = part_of(whole, element, rest, wanted, types, pointer_words)) return *part;

  // A pointer that moves in a loop has become a count of bytes.
  const c_expression bytes = sum_of(offset, false);
  if (object.is_indexed && is_aligned && element.lanes == 1) {
    const std::string divided =
        fmt::format("{}[{} / {}]", object.name, with_sign(bytes, false).inside(binding::product), element.size);
    if (const auto part = part_of(divided, element, {}, wanted, types, ""); part && element.members.empty())
      return *part;
  }
  return {fmt::format("*({}{}{}*)({} + {})", object.is_volatile ? "volatile " : "", target.space(object.space),
                      target.aliasing(wanted), object.bytes(target), bytes.inside(binding::product)),
          wanted, binding::prefix};
}

module::value_type element_for(const llvm::Type* declared, const std::vector<compiler::memory_access>& accesses,
                               bool is_unsigned) {
  const auto uses = [&](const llvm::Type* type) {
    return llvm::count_if(accesses, [&](const compiler::memory_access& each) { return each.type == type; });
  };
  while (declared != nullptr && declared->isArrayTy()) declared = declared->getArrayElementType();
  const llvm::Type* chosen = declared != nullptr && uses(declared) > 0 ? declared : nullptr;
  if (chosen == nullptr && !accesses.empty())
    chosen = std::ranges::max(accesses, {}, [&](const compiler::memory_access& each) { return uses(each.type); }).type;
  const c_type type = chosen != nullptr ? c_type::of(*chosen, is_unsigned) : c_type::integer(8, true);
  return {.name = type.name(), .kind = type.kind, .size = type.bits / 8, .alignment = type.bits / 8};
}

std::string initialiser_of(llvm::GlobalVariable& table, const module::value_type& element, const c_target& target) {
  const llvm::DataLayout& layout = table.getDataLayout();
  const c_type type = lane_type(element);
  llvm::LLVMContext& context = table.getContext();
  llvm::Type* loaded = !type.is_real()   ? llvm::Type::getIntNTy(context, type.bits)
                       : type.bits == 32 ? llvm::Type::getFloatTy(context)
                                         : llvm::Type::getDoubleTy(context);
  std::string text = "{";
  std::size_t line_start = 0;
  for (std::uint64_t offset = 0; offset < layout.getTypeAllocSize(table.getValueType()); offset += element.size) {
    const llvm::Constant* value =
        llvm::ConstantFoldLoadFromConst(table.getInitializer(), loaded, llvm::APInt(64, offset), layout);
    std::string number = "0";
    if (const auto* integer = llvm::dyn_cast_or_null<llvm::ConstantInt>(value))
      number = implicitly(integer_literal(integer->getValue(), type)).text;
    if (const auto* real = llvm::dyn_cast_or_null<llvm::ConstantFP>(value)) {
      // An initialiser must be constant, so NaN and infinity are written as quotients and not as calls.
      number = real->isNaN()        ? "0.0f / 0.0f"
               : real->isInfinity() ? real->isNegative() ? "-1.0f / 0.0f" : "1.0f / 0.0f"
                                    : target.real_literal(*real).text;
    }
    constexpr std::size_t widest_line = 70;
    if (offset > 0) text += ',';
    if (text.size() - line_start > widest_line) line_start = (text += "\n   ").size();
    text += (offset > 0 ? " " : "") + number;
  }
  return text + "}";
}

}  // namespace ferry::frontend
