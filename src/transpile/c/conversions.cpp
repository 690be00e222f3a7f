#include "transpile/c/conversions.hpp"

#include <cmath>
#include <limits>

#include "transpile/c/integers.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/sequencing.hpp"

namespace ferry::transpile::c {
namespace {

value simple(std::string code, type its_type, literal known) {
  const binding binds = code.starts_with('-') ? binding::unary : binding::primary;
  value made({std::move(code), binds}, std::move(its_type));
  made.constant = std::move(known);
  made.is_simple = made.is_fixed = true;
  return made;
}

std::optional<double> known_real(const value& given) {
  if (const std::int64_t* whole = given.known_integer()) return static_cast<double>(*whole);
  const double* real = given.constant ? std::get_if<double>(&*given.constant) : nullptr;
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

}  // namespace

value integer(std::int64_t given) {
  const bool is_lowest = given == std::numeric_limits<std::int64_t>::min();
  value made = simple(is_lowest ? "(-9223372036854775807 - 1)" : std::to_string(given), literal_type(given), given);
  made.is_c_int = std::abs(static_cast<double>(given)) <= std::numeric_limits<int>::max();
  return made;
}

value real_constant(function& in, double given, const type& as) {
  const type wanted = real_literal_type(given, as);
  const bool is_single = wanted.number == dtype::float32;
  const double rounded = rounded_to(wanted.number, given);
  if (std::isfinite(rounded)) {
    const std::string text = is_single ? fmt::format("{}", static_cast<float>(given)) : "";
    return simple(!is_single ? real_text(given) : text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f"),
                  wanted, rounded);
  }
  in.all.include("math.h");
  const char* name = std::isnan(given) ? (in.is_loop() ? "__builtin_nanf(\"\")" : "NAN")
                     : in.is_loop()    ? "__builtin_inff()"
                                       : "INFINITY";
  value made =
      simple(fmt::format("{}{}{}", rounded < 0 ? "-" : "", is_single ? "" : '(' + in.all.spell(wanted) + ')', name),
             wanted, rounded);
  made.binds = binding::unary;
  return made;
}

value constant(function& in, const literal& given, const syntax& at) {
  if (const auto* whole = std::get_if<std::int64_t>(&given)) return integer(*whole);
  if (const auto* large = std::get_if<std::uint64_t>(&given))
    return simple(fmt::format("{}UL", *large), literal_type(given), given);
  if (const auto* large = std::get_if<large_integer>(&given))
    return simple(fmt::format("{}UL", large->low), literal_type(given), given);
  if (const auto* real = std::get_if<double>(&given)) return real_constant(in, *real, plain(dtype::float64));
  if (const auto* truth = std::get_if<bool>(&given))
    return simple(*truth ? "1" : "0", literal_type(given), std::int64_t{*truth});
  if (const auto* other = std::get_if<unsupported>(&given))
    in.refuse(at, "{} has no type for {}; use a number", in.target_name(), other->description);
  if (const auto* z = std::get_if<imaginary>(&given)) {
    if (!in.is_loop()) in.refuse(at, "{} has no complex numbers here; compute the two parts apart", in.target_name());
    const type part = plain(dtype::float64);
    return {call_of("__builtin_complex", {real_constant(in, z->real, part), real_constant(in, z->imag, part)}),
            literal_type(given)};
  }
  if (const auto* text = std::get_if<std::string>(&given)) {
    if (in.is_loop()) in.refuse(at, "a loop's body has no strings; use a number");
    return simple(c_string(*text),
                  type_from_string(in.source, at, in.all.target == target::opencl ? "constant:ptr_char" : "ptr_char",
                                   in.all.target),
                  given);
  }
  in.all.include("stddef.h");
  return simple(in.all.target == target::c99 ? "NULL" : "0", {}, given);
}

value cast(function& in, const value& given, const type& wanted) {
  value made = given;
  made.type = cast_type(given.type, wanted);
  if (!keeps_value(given.type, wanted)) {
    made.is_fixed = false;
    made.slot.reset();
  }
  const std::string spelling = in.all.spell(made.type);
  if (const auto real = known_real(given); real && wanted.is_real()) return real_constant(in, *real, made.type);
  if (!given.is_c_int && given.type.is != kind::foreign && in.all.spell(given.type) == spelling) return made;
  made.is_c_int = false;
  made.also_as.reset();
  const std::int64_t* whole = given.known_integer();
  if (whole != nullptr && wanted.is_whole() && wanted.number == dtype::int64) {
    made.code = given.is_c_int ? given.code + 'L' : given.code;
    return made;
  }
  if (whole != nullptr && given.is_c_int && spelling == "int") return made;
  const bool is_at_hand = given.also_as && wanted.is_number() && given.also_as->first == wanted.number;
  static_cast<fragment&>(made) = is_at_hand ? given.also_as->second : prefix('(' + spelling + ')', given);
  made.constant.reset();
  made.is_simple = false;
  made.length.clear();
  return made;
}

value convert(function& in, const value& given, const type& wanted, const syntax& at) {
  const type& had = given.type;
  if (wanted.is == kind::mixed && had.is_numeric()) return as_mixed(in, given, wanted, at);
  if (had.is == kind::mixed)
    return for_each_type(in, {given}, at, [&](const auto& each) { return convert(in, each[0], wanted, at); });
  if (had.is == kind::large && wanted.is_number() && !wanted.is_bool())
    return cast(in, wanted.is_whole() ? as_long(in, given, at) : as_real(in, given, at), wanted);
  if (wanted.is == kind::tuple && had.is == kind::tuple && wanted.parts.size() == had.parts.size()) {
    if (given.parts.empty() && (had == wanted || (collapsed(had) == had && in.all.spell(had) == in.all.spell(wanted))))
      return given;
    std::vector<std::string> steps;
    std::vector<value> parts = parts_of(in, given, steps);
    keep_order(in, parts, steps);
    std::vector<fragment> members;
    members.reserve(parts.size());
    for (std::size_t k = 0; k < parts.size(); ++k) members.push_back(convert(in, parts[k], wanted.parts[k], at));
    return after(steps, {{fmt::format("({}){{{}}}", in.all.spell(wanted), listed(members)), binding::unary}, wanted});
  }
  if (!given.parts.empty() && (wanted.is == kind::list || wanted.is == kind::pointer)) {
    std::vector<fragment> elements;
    elements.reserve(given.parts.size());
    for (const value& part : given.parts)
      elements.push_back(
          convert(in, in.is_loop() || wanted.is == kind::pointer ? part : exactly(in, part, wanted.parts[0], at),
                  wanted.parts[0], at));
    value made({fmt::format("({}[]){{{}}}", in.all.spell(wanted.parts[0]), listed(elements)), binding::unary}, wanted);
    made.length = std::to_string(elements.size());
    return made;
  }
  const auto* text = given.constant ? std::get_if<std::string>(&*given.constant) : nullptr;
  if (text != nullptr && text->size() == 1 && wanted.is_whole()) return cast(in, integer(text->front()), wanted);
  if (wanted.is_bool() && had.is_numeric()) return cast(in, truth(in, given, at), wanted);
  if (had.is_number() && wanted.is_number() && (wanted.is_complex() || !had.is_complex()))
    return cast(in, given, wanted);
  const bool points = had.is == kind::pointer || had.is == kind::list || had.is == kind::nothing;
  if (had.is == kind::buffer && join(had, wanted)) return given;
  if (had == wanted || had.is_opaque() || (wanted.is_opaque() && given.parts.empty()) ||
      (wanted.is == kind::pointer && points))
    return given;
  in.refuse(at, "this is {}, where {} is needed; convert it, or use another variable", describe(had), describe(wanted));
}

value exactly(function& in, const value& given, const type& wanted, const syntax& at) {
  if (given.type.is == kind::mixed && wanted.is_number())
    return for_each_type(in, {given}, at,
                         [&](const auto& each) { return convert(in, exactly(in, each[0], wanted, at), wanted, at); });
  if (given.type.is == kind::tuple && wanted.is == kind::tuple && given.type.parts.size() == wanted.parts.size() &&
      !collapses_exactly(join(given.type, wanted).value_or(wanted))) {
    std::vector<std::string> steps;
    std::vector<value> parts = parts_of(in, given, steps);
    for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = exactly(in, parts[k], wanted.parts[k], at);
    return after(steps, sequence_of(in, std::move(parts), kind::tuple, at));
  }
  if (!given.type.is_plain_whole() || !wanted.is_number() || wanted.is_bool()) return given;
  const wide most = wide{1} << 53;
  return within(in, given, wanted.is_whole() ? limits_of(wanted.number) : interval{-most, most}, at, "OverflowError",
                fmt::format("an integer would change as {}, the type of the values beside it; give them all one type",
                            to_string(wanted.number)));
}

value as_total(function& in, const value& given, const type& total) {
  if (total.is_whole()) return convert(in, exactly(in, given, total, in.source.tree), total, in.source.tree);
  if (total.is != kind::tuple || given.type.is != kind::tuple) return convert(in, given, total, in.source.tree);
  std::vector<std::string> no_steps;
  std::vector<value> parts = parts_of(in, given, no_steps);
  for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = as_total(in, parts[k], total.parts[k]);
  return convert(in, sequence_of(in, std::move(parts), kind::tuple, in.source.tree), total, in.source.tree);
}

value as_real(function& in, const value& large, const syntax& at) {
  const double nearest = large.type.large()->nearest;
  return instead_of(
      large, std::isinf(nearest) ? cast(in, overflowed(in, at), plain(dtype::float64)) : constant(in, nearest, at));
}

fragment assignable(function& in, const value& given, const type& wanted, const syntax& at) {
  const bool keeps_kind =
      wanted.is_whole() ? given.type.is_whole() : given.type.is_whole() || given.type.number <= wanted.number;
  const bool is_implicit = wanted.is_number() && !wanted.is_bool() && given.type.is_number() && keeps_kind;
  return is_implicit ? given : convert(in, given, wanted, at);
}

value within(function& in, const value& given, const interval& range, const syntax& at, std::string exception,
             std::string message) {
  if (range.holds(range_of(given.type))) return given;
  if (!in.all.is_checked && given.constant) in.refuse(at, "{}", message);
  if (!in.all.is_checked) return low_bits(in, given);
  std::vector<std::string> steps;
  const value held = kept(in, given, steps);
  const fragment fails = is_outside(in, held, range);
  steps.push_back(
      call_of("FERRY_REQUIRE", {in.add_check(at, std::move(exception), std::move(message)), fails, fails}).code);
  value made = checked(steps, low_bits(in, held));
  if (given.type.is != kind::large) made.type = narrowed(made.type, range);
  made.has_effects = given.has_effects;
  return made;
}

value fitting(function& in, const value& given, const type& wanted, const syntax& at) {
  if (given.type.is == kind::mixed && wanted.is_number())
    return for_each_type(in, {given}, at,
                         [&](const auto& each) { return convert(in, fitting(in, each[0], wanted, at), wanted, at); });
  if (!in.is_loop() || !wanted.is_whole() || wanted.is_bool() || wanted.is_plain) return given;
  // NumPy takes a float as int() gives it.
  if (given.type.is_real()) return fitting(in, truncated(in, given, at), wanted, at);
  if (!given.type.is_plain_whole()) return given;
  return within(in, given, limits_of(wanted.number), at, "OverflowError",
                fmt::format("an integer does not fit {}; use a wider array, or widen the other operand with int()",
                            to_string(wanted.number)));
}

value as_stored(function& in, const value& given, const type& element, const syntax& at) {
  if (!in.is_loop() || !element.is_whole() || element.is_bool() || element.is_plain) return given;
  return for_each_type(in, {given}, at, [&](const std::vector<value>& each) {
    const value& one = each[0];
    // NumPy casts its own numbers to an unsigned type, and tests the rest. A test would keep an update from being
    // atomic.
    const bool casts = !one.type.is_plain && (!is_signed_integer(element.number) || in.is_update);
    value made = one;
    if (casts && one.type.is_real() && element.number != dtype::uint64) made = cast(in, one, firm(dtype::int64));
    if (!casts) made = fitting(in, one.type.is_whole() ? cast(in, one, plain(one.type.number)) : one, element, at);
    return given.type.is == kind::mixed ? convert(in, made, element, at) : made;
  });
}

std::vector<value> parts_of(function& in, const value& whole, std::vector<std::string>& steps) {
  if (!whole.parts.empty()) return whole.parts;
  const value held = kept(in, whole, steps);
  const bool is_list = whole.type.is == kind::list;
  std::vector<value> parts;
  for (std::int64_t k = 0; k < (is_list ? whole.type.length : std::ssize(whole.type.parts)); ++k) {
    const std::string member = is_list ? fmt::format("[{}]", k) : fmt::format("._{}", k);
    parts.emplace_back(fragment{held.at(binding::primary) + member}, whole.type.parts[is_list ? 0 : k]).is_simple =
        true;
  }
  return parts;
}

value sequence_of(function& in, std::vector<value> parts, kind is, const syntax& at) {
  if (parts.empty())
    in.refuse(at, "{} has nothing that is empty or grows; write `[0] * 8`, or pass an array", in.target_name());
  if (parts.size() > most_parts) in.refuse(at, "this has over {} elements; pass an array", most_parts);
  value whole({}, {.is = is});
  for (const value& part : parts) {
    whole.has_effects |= part.has_effects;
    if (!append(whole.type, part.type))
      in.refuse(at, "this holds {} and {}; in {}, give all its elements one type", describe(whole.type.parts[0]),
                describe(part.type), in.target_name());
  }
  if (is == kind::list && in.all.rule != mixing::always) whole.type = collapsed(whole.type);
  whole.parts = std::move(parts);
  return whole;
}

}  // namespace ferry::transpile::c
