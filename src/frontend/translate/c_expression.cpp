#include "frontend/translate/c_expression.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>

namespace ferry::frontend {
namespace {

bool has_own_width(c_type type) { return type.bits >= 8 && std::has_single_bit(type.bits); }

std::shared_ptr<const c_expression> shared(c_expression value) {
  return std::make_shared<const c_expression>(std::move(value));
}

c_expression cast_to(const c_expression& value, c_type type) {
  return {.text = fmt::format("({}){}", type.name(), value.inside(binding::prefix)),
          .type = type,
          .binds = binding::prefix,
          .before_cast = shared(value)};
}

c_expression small_literal(unsigned number) { return integer_literal(llvm::APInt(32, number), {}); }

binding binding_of(llvm::StringRef symbol) {
  return llvm::StringSwitch<binding>(symbol)
      .Cases("*", "/", "%", binding::product)
      .Cases("+", "-", binding::sum)
      .Cases("<<", ">>", binding::shift)
      .Cases("<", "<=", ">", ">=", binding::relation)
      .Cases("==", "!=", binding::equality)
      .Case("&&", binding::both)
      .Case("||", binding::either)
      .Default(binding::bits);
}

}  // namespace

c_type c_type::integer(unsigned bits, bool is_unsigned) {
  if (bits == 1) return {module::value_kind::boolean, 1};
  return {is_unsigned ? module::value_kind::unsigned_integer : module::value_kind::signed_integer, bits};
}

c_type c_type::of(const llvm::Type& type, bool is_unsigned) {
  if (type.isStructTy()) return of(*type.getStructElementType(0), is_unsigned);  // the old value of a swap
  if (type.isIntegerTy()) return integer(type.getIntegerBitWidth(), is_unsigned);
  return {module::value_kind::real, type.getScalarSizeInBits()};
}

std::string c_type::name() const {
  return module::scalar_name(kind, (has_own_width(*this) ? bits : promoted().bits) / 8);
}

c_expression integer_literal(const llvm::APInt& number, c_type type) {
  c_expression made{.type = type, .constant = number};
  if (type.is_bool()) {
    made.text = number.isOne() ? "true" : "false";
    return made;
  }
  constexpr std::uint64_t largest_decimal = 99999;
  const bool is_negative = !type.is_unsigned() && number.isNegative();
  const std::uint64_t size = is_negative ? -static_cast<std::uint64_t>(number.getSExtValue()) : number.getZExtValue();
  const bool is_mask = type.is_unsigned() && size > largest_decimal;
  const char* suffix = type.bits > 32                         ? type.is_unsigned() ? "ul" : "l"
                       : type.bits > 16 && type.is_unsigned() ? "u"
                                                              : "";
  if (is_negative && number.isMinSignedValue() && type.bits >= 32) {
    made.text = fmt::format("(-{}{} - 1)", size - 1, suffix);  // C has no literal for its size.
    return made;
  }
  const std::string digits = (is_negative ? "-" : "") + (is_mask ? fmt::format("{:#x}", size) : std::to_string(size));
  made.text = digits + suffix;
  made.binds = is_negative ? binding::prefix : binding::whole;
  if (size <= std::numeric_limits<int>::max()) made.before_cast = shared({digits, {}, made.binds});
  return made;
}

c_expression infix(const c_expression& a, const std::string& symbol, const c_expression& b, c_type type) {
  const binding own = binding_of(symbol);
  binding left = own;
  auto right = static_cast<binding>(static_cast<int>(own) + 1);
  // Few readers know C's order among these, and compilers warn of it.
  if (own == binding::bits || own == binding::shift) left = right = binding::prefix;
  if (own == binding::equality || own == binding::relation) left = right = binding::shift;
  if (own == binding::either || own == binding::both) {
    left = a.binds == own ? own : binding::equality;
    right = b.binds == own ? own : binding::equality;
  }
  c_expression made{fmt::format("{} {} {}", a.inside(left), symbol, b.inside(right)), type, own};
  if (!type.is_bool()) {
    made.updated = a.text;
    made.update = fmt::format("{}= {}", symbol, b.text);
  } else if (own == binding::either || own == binding::both) {
    const c_expression first = negated(a);
    const c_expression second = negated(b);
    const binding other = own == binding::both ? binding::either : binding::both;
    const auto side = [&](const c_expression& each) {
      return each.binds == other ? each.text : each.inside(binding::equality);
    };
    made.opposite =
        shared({fmt::format("{} {} {}", side(first), own == binding::both ? "||" : "&&", side(second)), type, other});
  }
  return made;
}

c_expression negated(const c_expression& condition) {
  c_expression made = condition.opposite != nullptr
                          ? *condition.opposite
                          : c_expression{"!" + condition.inside(binding::prefix), condition.type, binding::prefix};
  made.opposite = shared({condition.text, condition.type, condition.binds});
  return made;
}

c_expression converted(const c_expression& value, c_type type) {
  if (value.type == type) return value;
  if (value.constant) {
    const bool is_signed = value.type.kind == module::value_kind::signed_integer;
    return integer_literal(is_signed ? value.constant->sextOrTrunc(type.bits) : value.constant->zextOrTrunc(type.bits),
                           type);
  }
  // The low bits were the same before an earlier cast.
  if (value.before_cast != nullptr && !value.before_cast->type.is_real() && type.bits <= value.type.bits)
    return converted(*value.before_cast, type);
  if (type.is_bool()) return infix(infix(value, "&", small_literal(1), value.type), "!=", small_literal(0), type);
  if (has_own_width(type)) return cast_to(value, type);

  const c_type holder = c_type::integer(type.promoted().bits, true);
  const c_expression held = converted(value, holder);
  if (type.is_unsigned())
    return infix(held, "&", integer_literal(llvm::APInt::getLowBitsSet(holder.bits, type.bits), holder), type);
  const c_expression spare = small_literal(holder.bits - type.bits);
  return infix(cast_to(infix(held, "<<", spare, holder), type.promoted()), ">>", spare, type);
}

c_expression with_sign(const c_expression& value, bool is_unsigned) {
  if (!value.type.is_bool()) return converted(value, c_type::integer(value.type.bits, is_unsigned));
  if (is_unsigned) return value;
  return {"-" + converted(value, {}).inside(binding::prefix), {}, binding::prefix};  // As one signed bit, true is -1.
}

c_expression implicitly(const c_expression& value) {
  const bool is_widened =
      value.before_cast != nullptr && value.before_cast->type.bits < value.type.bits && value.type.bits >= 32;
  return is_widened || (value.constant && value.before_cast != nullptr) ? *value.before_cast : value;
}

c_expression assigned(const c_expression& value, c_type type) {
  if (type.is_real() || type.is_bool()) return value;
  const c_expression exact = converted(value, type);
  return exact.before_cast != nullptr && !exact.before_cast->type.is_real() ? *exact.before_cast : exact;
}

std::string assignment(const std::string& place, const c_expression& value) {
  if (value.updated != place) return place + " = " + value.text;
  if (value.update == "+= 1") return "++" + place;
  if (value.update == "-= 1") return "--" + place;
  return place + " " + value.update;
}

}  // namespace ferry::frontend
