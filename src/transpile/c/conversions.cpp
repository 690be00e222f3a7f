#include "transpile/c/conversions.hpp"

#include <cmath>

#include "transpile/c/integers.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/sequencing.hpp"

namespace ferry::transpile::c {
namespace {

value simple(expr tree, type its_type, literal known) {
  value made(std::move(tree), std::move(its_type));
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
  value made = simple(int_literal(given), literal_type(given), given);
  made.is_c_int = made.node().of.number == dtype::int32;
  return made;
}

value real_constant(double given, const type& as) {
  const type wanted = real_literal_type(given, as);
  const double rounded = rounded_to(wanted.number, given);
  return simple(literal_of(rounded, firm(wanted.number)), wanted, rounded);
}

value constant(function& in, const literal& given, const syntax& at) {
  if (const auto* whole = std::get_if<std::int64_t>(&given)) return integer(*whole);
  if (std::holds_alternative<std::uint64_t>(given)) return simple(literal_of(given), literal_type(given), given);
  if (const auto* large = std::get_if<large_integer>(&given))
    return simple(literal_of(large->low), literal_type(given), given);
  if (const auto* real = std::get_if<double>(&given)) return real_constant(*real, plain(dtype::float64));
  if (const auto* truth = std::get_if<bool>(&given))
    return simple(int_literal(*truth), literal_type(given), std::int64_t{*truth});
  if (const auto* other = std::get_if<unsupported>(&given))
    in.refuse(at, "{} has no type for {}; use a number", in.target_name(), other->description);
  if (const auto* z = std::get_if<imaginary>(&given)) {
    if (!in.is_loop()) in.refuse(at, "{} has no complex numbers here; compute the two parts apart", in.target_name());
    const type part = plain(dtype::float64);
    return {call_of(intrinsic::complex, {real_constant(z->real, part), real_constant(z->imag, part)}),
            literal_type(given)};
  }
  if (std::holds_alternative<std::string>(given)) {
    if (in.is_loop()) in.refuse(at, "a loop's body has no strings; use a number");
    return simple(literal_of(given),
                  type_from_string(in.source, at, in.all.target == target::opencl ? "constant:ptr_char" : "ptr_char",
                                   in.all.target),
                  given);
  }
  return simple(literal_of(given), {}, given);
}

value cast(function& in, const value& given, const type& wanted) {
  value made = given;
  made.type = cast_type(given.type, wanted);
  if (!keeps_value(given.type, wanted)) {
    made.is_fixed = false;
    made.slot.reset();
  }
  const auto is_stored_as = [&](const type& other) { return are_stored_alike(made.type, other, in.all.target); };
  if (const auto real = known_real(given); real && wanted.is_real()) return real_constant(*real, made.type);
  if (!given.is_c_int && given.type.is != kind::foreign && is_stored_as(given.type)) return made;
  made.is_c_int = false;
  made.also_as.reset();
  const std::int64_t* whole = given.known_integer();
  if (whole != nullptr && wanted.is_whole() && wanted.number == dtype::int64) {
    if (given.is_c_int) made.replace(literal_of(*whole, firm(dtype::int64)));
    return made;
  }
  if (whole != nullptr && given.is_c_int && is_stored_as(firm(dtype::int32))) return made;
  const bool is_at_hand = given.also_as && wanted.is_number() && given.also_as->first == wanted.number;
  made.replace(is_at_hand ? given.also_as->second : cast_to(made.type, given));
  made.constant.reset();
  made.is_simple = false;
  made.length = {};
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
    if (given.parts.empty() &&
        (had == wanted || (collapsed(had) == had && are_stored_alike(had, wanted, in.all.target))))
      return given;
    std::vector<expr> steps;
    std::vector<value> parts = parts_of(in, given, steps);
    keep_order(in, parts, steps);
    std::vector<expr> members;
    members.reserve(parts.size());
    for (std::size_t k = 0; k < parts.size(); ++k) members.push_back(convert(in, parts[k], wanted.parts[k], at));
    return after(steps, {compound_of(wanted, members), wanted});
  }
  if (!given.parts.empty() && (wanted.is == kind::list || wanted.is == kind::pointer)) {
    std::vector<expr> elements;
    elements.reserve(given.parts.size());
    for (const value& part : given.parts)
      elements.push_back(
          convert(in, in.is_loop() || wanted.is == kind::pointer ? part : exactly(in, part, wanted.parts[0], at),
                  wanted.parts[0], at));
    value made(array_of(wanted.parts[0], elements), wanted);
    made.length = int_literal(std::ssize(elements));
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
    std::vector<expr> steps;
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
  std::vector<expr> no_steps;
  std::vector<value> parts = parts_of(in, given, no_steps);
  for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = as_total(in, parts[k], total.parts[k]);
  return convert(in, sequence_of(in, std::move(parts), kind::tuple, in.source.tree), total, in.source.tree);
}

value as_real(function& in, const value& large, const syntax& at) {
  const double nearest = large.type.large()->nearest;
  return instead_of(
      large, std::isinf(nearest) ? cast(in, overflowed(in, at), plain(dtype::float64)) : constant(in, nearest, at));
}

expr assignable(function& in, const value& given, const type& wanted, const syntax& at) {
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
  std::vector<expr> steps;
  const value held = kept(in, given, steps);
  const expr fails = is_outside(in, held, range);
  steps.push_back(
      call_of(intrinsic::require, {in.add_check(at, std::move(exception), std::move(message)), fails, fails}));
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

value wrapped(function& in, const value& given, const type& wanted, const syntax& at) {
  return for_each_type(in, {given}, at, [&](const std::vector<value>& each) {
    // C leaves a negative float undefined as an unsigned integer, and NumPy wraps it.
    const bool wraps = each[0].type.is_real() && wanted.is_whole() && !wanted.is_bool() && size_of(wanted.number) < 8;
    return convert(in, wraps ? cast(in, each[0], firm(dtype::int64)) : each[0], wanted, at);
  });
}

value as_stored(function& in, const value& given, const type& element, const syntax& at) {
  if (!in.is_loop() || !element.is_whole() || element.is_bool() || element.is_plain) return given;
  return for_each_type(in, {given}, at, [&](const std::vector<value>& each) {
    const value& one = each[0];
    // NumPy casts its own numbers to an unsigned type, and tests the rest.
    const bool casts = !one.type.is_plain && !is_signed_integer(element.number);
    value made = one;
    if (casts && one.type.is_real() && element.number != dtype::uint64) made = cast(in, one, firm(dtype::int64));
    if (!casts) made = fitting(in, one.type.is_whole() ? cast(in, one, plain(one.type.number)) : one, element, at);
    return given.type.is == kind::mixed ? convert(in, made, element, at) : made;
  });
}

std::vector<value> parts_of(function& in, const value& whole, std::vector<expr>& steps) {
  if (!whole.parts.empty()) return whole.parts;
  const value held = kept(in, whole, steps);
  const bool is_list = whole.type.is == kind::list;
  std::vector<value> parts;
  for (std::int64_t k = 0; k < (is_list ? whole.type.length : std::ssize(whole.type.parts)); ++k) {
    const expr part = is_list ? element_of(held, int_literal(k)) : member_of(held, fmt::format("_{}", k));
    parts.emplace_back(part, whole.type.parts[is_list ? 0 : k]).is_simple = true;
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
