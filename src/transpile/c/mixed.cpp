#include "transpile/c/mixed.hpp"

#include <algorithm>

#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/sequencing.hpp"

namespace ferry::transpile::c {
namespace {

/// Chooses the result of the first condition that holds. The last result is the default, and needs no condition.
expr first_true(const function& in, const std::vector<expr>& conditions, const std::vector<expr>& results) {
  expr chain = results.back();
  for (std::size_t k = results.size() - 1; k-- > 0;) {
    if (!are_same(results[k], results.back(), in.all.target)) chain = choice(conditions[k], results[k], chain);
  }
  return chain;
}

bool is_laid_out_alike(const type& from, const type& to) {
  const mixed_layout before(from);
  const mixed_layout after(to);
  return before.shared == after.shared && before.has_word == after.has_word &&
         std::ranges::all_of(from.parts, [&](const type& each) {
           const auto kin = std::ranges::find(to.parts, tag_of(each), tag_of);
           return kin != to.parts.end() && before.is_apart(each) == after.is_apart(*kin);
         });
}

/// The members of the struct that holds `given` as a mixed value: its tag, its shared value, and any word.
std::vector<expr> members_for(function& in, const value& given, const type& mixed, const syntax& at) {
  const type* own = alternative_for(mixed, given.type);
  if (own == nullptr)
    in.refuse(at, "this is {}, unlike what it is stored among; convert it, or use another variable",
              describe(given.type));
  const mixed_layout layout(mixed);
  std::vector<expr> members{integer(tag_of(*own)), int_literal(0)};
  if (layout.has_word) members.push_back(int_literal(0));
  if (given.type.is == kind::large) {
    members[0] = instead_of(given, integer(tag_of(*own)));
  } else if (layout.is_apart(*own)) {
    members[2] = cast(in, given, firm(dtype::int64));
  } else {
    members[1] = cast(in, given, firm(layout.shared));
  }
  return members;
}

}  // namespace

value alternative(function& in, const value& held, const type& which) {
  const mixed_layout layout(held.type);
  const type* own = alternative_for(held.type, which);
  const bool is_apart = layout.is_apart(own == nullptr ? which : *own);
  value member(member_of(held, is_apart ? "word" : "value"), firm(is_apart ? dtype::int64 : layout.shared));
  if (member.type.is_complex() && !which.is_complex()) member = complex_part(member, "real");
  value made = which.is == kind::large ? constant(in, *which.large(), in.source.tree) : cast(in, member, which);
  if (which.is_real() && member.type.number == dtype::float32) {
    for (const double known : values_of(which)) {
      if (static_cast<float>(known) == known) continue;
      const value whole = real_constant(known, which);
      made = value(
          which.constant ? expr(whole) : choice(infix(member, "==", real_constant(known, member.type)), whole, made),
          which);
    }
  }
  made.constant.reset();
  if (which.is_number()) made.also_as = {member.type.number, member};
  made.is_fixed = false;
  made.is_simple = true;
  return made;
}

value as_mixed(function& in, const value& given, const type& wanted, const syntax& at) {
  if (given.type.is == kind::mixed && is_laid_out_alike(given.type, wanted)) {
    value same = given;
    same.type = wanted;
    return same;
  }
  if (given.type.is == kind::mixed)
    return for_each_type(in, {given}, at, [](const auto& each) { return each[0]; }, wanted);
  value made(compound_of(wanted, members_for(in, given, wanted, at)), wanted);
  made.has_effects = given.has_effects;
  return made;
}

value as_one_type(function& in, const value& given, const syntax& at) {
  return given.type == collapsed(given.type) ? given : convert(in, given, collapsed(given.type), at);
}

std::vector<typed_case> cases_of(function& in, const std::vector<value>& operands, const syntax& at) {
  std::vector<typed_case> cases{{{}, operands}};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const value& held = operands[k];
    if (held.type.is != kind::mixed) continue;
    std::vector<typed_case> finer;
    for (const typed_case& each : cases) {
      for (const type& which : held.type.parts) {
        const expr has_tag = infix(member_of(held, "tag"), "==", integer(tag_of(which)));
        finer.push_back({each.condition.empty() ? has_tag : infix(each.condition, "&&", has_tag), each.operands});
        finer.back().operands[k] = alternative(in, held, which);
      }
    }
    cases = std::move(finer);
    constexpr std::size_t most_cases = 512;
    if (cases.size() > most_cases)
      in.refuse(at, "these numbers may have too many types; convert some, as with float()");
  }
  return cases;
}

value for_each_type(function& in, std::vector<value> operands, const syntax& at, const operation& apply,
                    const std::optional<type>& wanted) {
  if (std::ranges::none_of(operands, [](const value& each) { return each.type.is == kind::mixed; }))
    return apply(operands);
  bool has_effects = std::ranges::any_of(operands, &value::has_effects);
  std::vector<expr> steps;
  keep_order(in, operands, steps);
  for (value& each : operands) each = kept(in, each, steps);
  std::vector<expr> conditions;
  std::vector<value> results;
  std::optional<type> all;
  for (const typed_case& each : cases_of(in, operands, at)) {
    conditions.push_back(each.condition);
    const value& result = results.emplace_back(apply(each.operands));
    has_effects |= result.has_effects;
    all = all ? join(*all, result.type, in.all.rule) : result.type;
    if (!all) in.refuse(at, "this may give {} or another type; convert its operands first", describe(result.type));
  }
  const type result = wanted.value_or(all.value_or(type()));
  std::vector<expr> codes;
  if (result.is == kind::mixed &&
      std::ranges::none_of(results, [](const value& each) { return each.type.is == kind::mixed; })) {
    std::vector<std::vector<expr>> columns;
    for (const value& each : results) {
      const std::vector<expr> members = members_for(in, each, result, at);
      columns.resize(members.size());
      for (std::size_t k = 0; k < members.size(); ++k) columns[k].push_back(members[k]);
    }
    for (const std::vector<expr>& column : columns) codes.push_back(first_true(in, conditions, column));
    codes = {compound_of(result, codes)};
  } else {
    for (const value& each : results) codes.push_back(convert(in, each, result, at));
  }
  value made = checked(steps, {first_true(in, conditions, codes), result});
  made.has_effects = has_effects;
  return made;
}

std::optional<dtype> shared_form(const value& a, const value& b, bool only_compares) {
  for (const value* each : {&a, &b}) {
    const dtype number = each->also_as ? each->also_as->first : dtype::boolean;
    if (only_compares && number == dtype::float32 && order_survives_rounding(a.type, b.type)) return number;
    if (is_real(number) && fits_exactly(a.type, number) && fits_exactly(b.type, number)) return number;
  }
  return std::nullopt;
}

}  // namespace ferry::transpile::c
