// Literals, and values as other types.
#include <cmath>
#include <limits>

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {
namespace {

value simple(std::string code, type its_type, literal known) {
  const binding binds = code.starts_with('-') ? binding::unary : binding::primary;
  value made({std::move(code), binds}, std::move(its_type));
  made.constant = std::move(known);
  made.is_simple = true;
  return made;
}

std::optional<double> known_real(const value& given) {
  if (const std::int64_t* whole = given.known_integer()) return static_cast<double>(*whole);
  const double* real = given.constant ? std::get_if<double>(&*given.constant) : nullptr;
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

}  // namespace

value function::integer(std::int64_t given) {
  const bool is_lowest = given == std::numeric_limits<std::int64_t>::min();
  value made = simple(is_lowest ? "(-9223372036854775807 - 1)" : std::to_string(given), plain(dtype::int64), given);
  made.type.literals = {given, given};
  made.is_c_int = std::abs(static_cast<double>(given)) <= std::numeric_limits<int>::max();
  return made;
}

value function::real_constant(double given, const type& wanted) {
  const bool is_single = wanted.number == dtype::float32;
  const double rounded = is_single ? static_cast<float>(given) : given;
  if (std::isfinite(rounded)) {
    const std::string text = is_single ? fmt::format("{}", static_cast<float>(given)) : "";
    return simple(!is_single ? real_text(given) : text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f"),
                  wanted, rounded);
  }
  all_.include("math.h");
  const char* name = std::isnan(given) ? (is_loop() ? "__builtin_nanf(\"\")" : "NAN")
                     : is_loop()       ? "__builtin_inff()"
                                       : "INFINITY";
  value made =
      simple(fmt::format("{}{}{}", rounded < 0 ? "-" : "", is_single ? "" : '(' + all_.spell(wanted) + ')', name),
             wanted, rounded);
  made.binds = binding::unary;
  return made;
}

value function::constant(const literal& given, const syntax& at) {
  if (const auto* whole = std::get_if<std::int64_t>(&given)) return integer(*whole);
  if (const auto* large = std::get_if<std::uint64_t>(&given))
    return simple(fmt::format("{}UL", *large), plain(dtype::uint64), given);
  if (const auto* real = std::get_if<double>(&given)) return real_constant(*real, plain(dtype::float64));
  if (const auto* truth = std::get_if<bool>(&given))
    return simple(*truth ? "1" : "0", plain(dtype::boolean), std::int64_t{*truth});
  if (const auto* other = std::get_if<unsupported>(&given))
    refuse(at, "{} has no type for {}; use a number of at most 64 bits", target_name(), other->description);
  if (const auto* z = std::get_if<imaginary>(&given)) {
    if (!is_loop()) refuse(at, "{} has no complex numbers here; compute the two parts apart", target_name());
    const type part = plain(dtype::float64);
    return {call_of("__builtin_complex", {real_constant(z->real, part), real_constant(z->imag, part)}),
            plain(dtype::complex128)};
  }
  if (const auto* text = std::get_if<std::string>(&given)) {
    if (is_loop()) refuse(at, "a loop's body has no strings; use a number");
    return simple(
        c_string(*text),
        type_from_string(source_, at, all_.target == target::opencl ? "constant:ptr_char" : "ptr_char", all_.target),
        given);
  }
  all_.include("stddef.h");
  return simple(all_.target == target::c99 ? "NULL" : "0", {}, given);
}

value function::cast(const value& given, const type& wanted) {
  value made = given;
  made.type = wanted;
  made.type.qualifiers.clear();
  const std::string spelling = all_.spell(made.type);
  if (const auto real = known_real(given); real && wanted.is_real()) return real_constant(*real, made.type);
  if (!given.is_c_int && given.type.is != kind::foreign && all_.spell(given.type) == spelling) return made;
  made.is_c_int = false;
  const std::int64_t* whole = given.known_integer();
  if (whole != nullptr && wanted.is_whole() && wanted.number == dtype::int64) {
    made.code = given.is_c_int ? given.code + 'L' : given.code;
    return made;
  }
  if (whole != nullptr && given.is_c_int && spelling == "int") return made;
  if (is_loop() && wanted.is_number() && wanted.number == dtype::float32 && given.is_simple &&
      given.code.ends_with(".real")) {
    made.code = replaced(given.code, ".real", ".single");  // so that the device needs no fp64
    return made;
  }
  static_cast<fragment&>(made) = prefix('(' + spelling + ')', given);
  made.constant.reset();
  made.is_simple = false;
  made.length.clear();
  return made;
}

value function::convert(const value& given, const type& wanted, const syntax& at) {
  const type& had = given.type;
  if (wanted.is == kind::tuple && had.is == kind::tuple && wanted.parts.size() == had.parts.size()) {
    if (given.parts.empty() && all_.spell(had) == all_.spell(wanted)) return given;
    std::vector<std::string> steps;
    std::vector<value> parts = parts_of(given, steps);
    keep_order(parts, steps);
    std::vector<fragment> members;
    members.reserve(parts.size());
    for (std::size_t k = 0; k < parts.size(); ++k) members.push_back(convert(parts[k], wanted.parts[k], at));
    return after(steps, {{fmt::format("({}){{{}}}", all_.spell(wanted), listed(members)), binding::unary}, wanted});
  }
  if (!given.parts.empty() && (wanted.is == kind::list || wanted.is == kind::pointer)) {
    std::vector<fragment> elements;
    elements.reserve(given.parts.size());
    for (const value& part : given.parts) elements.push_back(convert(part, wanted.parts[0], at));
    value made({fmt::format("({}[]){{{}}}", all_.spell(wanted.parts[0]), listed(elements)), binding::unary}, wanted);
    made.length = std::to_string(elements.size());
    return made;
  }
  const auto* text = given.constant ? std::get_if<std::string>(&*given.constant) : nullptr;
  if (text != nullptr && text->size() == 1 && wanted.is_whole()) return cast(integer(text->front()), wanted);
  if (wanted.is_bool() && had.is_number()) return cast(truth(given, at), wanted);
  if (had.is_number() && wanted.is_number() && (wanted.is_complex() || !had.is_complex())) return cast(given, wanted);
  const bool points = had.is == kind::pointer || had.is == kind::list || had.is == kind::nothing;
  if (had == wanted || had.is_opaque() || (wanted.is_opaque() && given.parts.empty()) ||
      (wanted.is == kind::pointer && points))
    return given;
  refuse(at, "this is {}, where {} is needed; convert it, or use another variable", describe(had), describe(wanted));
}

fragment function::assignable(const value& given, const type& wanted, const syntax& at) {
  const bool keeps_kind =
      wanted.is_whole() ? given.type.is_whole() : given.type.is_whole() || given.type.number <= wanted.number;
  const bool is_implicit = wanted.is_number() && !wanted.is_bool() && given.type.is_number() && keeps_kind;
  return is_implicit ? given : convert(given, wanted, at);
}

value function::within(const value& given, std::int64_t low, std::int64_t high, const syntax& at, std::string exception,
                       std::string message) {
  if (const std::int64_t* known = given.known_integer()) {
    if (*known < low || *known > high) refuse(at, "{}", message);
    return given;
  }
  if (!all_.is_checked) return given;
  value made(call_of("FERRY_WITHIN",
                     {add_check(at, std::move(exception), std::move(message)), given, integer(low), integer(high)}),
             plain(dtype::int64));
  made.has_effects = given.has_effects;
  return made;
}

value function::fitting(const value& given, const type& wanted, const syntax& at) {
  const bool is_narrowed = is_loop() && given.type.is_plain && given.type.is_whole() && !given.type.is_bool() &&
                           wanted.is_whole() && !wanted.is_bool() && size_of(wanted.number) < 8;
  if (!is_narrowed) return given;
  const std::int64_t count = std::int64_t{1} << 8 * size_of(wanted.number);
  const std::int64_t low = is_signed_integer(wanted.number) ? -count / 2 : 0;
  return within(
      given, low, low + count - 1, at, "OverflowError",
      fmt::format("an integer does not fit {}; widen the other operand with int()", to_string(wanted.number)));
}

std::vector<value> function::parts_of(const value& whole, std::vector<std::string>& steps) {
  if (!whole.parts.empty()) return whole.parts;
  const value held = kept(whole, steps);
  const bool is_list = whole.type.is == kind::list;
  std::vector<value> parts;
  for (std::int64_t k = 0; k < (is_list ? whole.type.length : std::ssize(whole.type.parts)); ++k) {
    const std::string member = is_list ? fmt::format("[{}]", k) : fmt::format("._{}", k);
    parts.emplace_back(fragment{held.at(binding::primary) + member}, whole.type.parts[is_list ? 0 : k]).is_simple =
        true;
  }
  return parts;
}

value function::sequence_of(std::vector<value> parts, kind is, const syntax& at) {
  constexpr std::size_t most_parts = 4096;
  if (parts.empty())
    refuse(at, "{} has nothing that is empty or grows; write `[0] * 8`, or pass an array", target_name());
  if (parts.size() > most_parts) refuse(at, "this has over {} elements; pass an array", most_parts);
  value whole({}, {.is = is});
  for (const value& part : parts) {
    whole.has_effects |= part.has_effects;
    const std::optional<type> both =
        is == kind::list && !whole.type.parts.empty() ? join(whole.type.parts[0], part.type) : part.type;
    if (!both)
      refuse(at, "this holds {} and {}; in {}, give all its elements one type", describe(whole.type.parts[0]),
             describe(part.type), target_name());
    if (is == kind::list) whole.type.parts.clear();
    whole.type.parts.emplace_back(*both).qualifiers.clear();
  }
  if (is == kind::list) whole.type.length = std::ssize(parts);
  whole.parts = std::move(parts);
  return whole;
}

type function::as_element(type stored) const {
  stored.qualifiers.clear();
  stored.is_plain |= stored.is_whole() && !is_loop();
  return stored;
}

}  // namespace ferry::transpile::c
