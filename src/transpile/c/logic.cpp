#include "transpile/c/logic.hpp"

#include <cmath>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/sequencing.hpp"

namespace ferry::transpile::c {
namespace {

value as_bool(expr code, bool has_effects) {
  value made(std::move(code), plain(dtype::boolean));
  made.has_effects = has_effects;
  return made;
}

value joined(const value& a, std::string_view symbol, const value& b) {
  if (a.empty()) return b;
  value both(infix(a, symbol, b), truth_of(a.type, b.type));
  both.has_effects = a.has_effects || b.has_effects;
  return both;
}

value compare_numbers(function& in, std::string_view op, const value& a, const value& b, const syntax& at) {
  if (op != "Eq" && op != "NotEq" && (a.type.is_complex() || b.type.is_complex()))
    in.refuse(at, "complex numbers have no order; compare their abs()");
  const bool has_effects = a.has_effects || b.has_effects;
  if (const std::optional<dtype> form = shared_form(a, b, true); form && a.type.is_plain && b.type.is_plain)
    return as_bool(in_type(in, a, symbol_of(op), b, firm(*form)), has_effects);
  if (!a.type.is_whole() || !b.type.is_whole()) {
    // Python compares its own integers and floats without rounding.
    const bool is_left = a.type.is_whole();
    const value& whole = is_left ? a : b;
    const value& real = is_left ? b : a;
    const double* known = real.type.known_real();
    if (!in.all.is_checked || !whole.type.is_plain_whole() || !real.type.is_real() || !real.type.is_plain ||
        fits_exactly(whole.type, dtype::float64) || (known != nullptr && std::abs(*known) < 0x1p53)) {
      return as_bool(in_type(in, a, symbol_of(op), b, promote(a.type, b.type)), has_effects);
    }
    const dtype number = whole.type.number == dtype::uint64 ? dtype::uint64 : dtype::int64;
    const expr excess = call_helper("py_excess", number, {whole, real});
    return as_bool(
        is_left ? infix(excess, symbol_of(op), int_literal(0)) : infix(int_literal(0), symbol_of(op), excess),
        has_effects);
  }
  const type common = promote(plain(a.type.number), plain(b.type.number));
  const auto may_be_negative = [](const value& each) {
    return is_signed_integer(each.type.number) && range_of(each.type).low < 0;
  };
  if (common.number == dtype::uint64 && (may_be_negative(a) || may_be_negative(b))) {
    std::vector<expr> steps;
    const value left = kept(in, a, steps);
    const value right = kept(in, b, steps);
    const bool is_left = may_be_negative(a);
    const bool if_negative = op.starts_with(is_left ? "Lt" : "Gt") || op.find("Not") != std::string_view::npos;
    return after(steps, as_bool(infix(infix(is_left ? left : right, if_negative ? "<" : ">=", int_literal(0)),
                                      if_negative ? "||" : "&&",
                                      infix(cast(in, left, common), symbol_of(op), cast(in, right, common))),
                                false));
  }
  const auto is_unsigned = [](const value& each) { return each.type.number == dtype::uint32 && !each.is_c_int; };
  const bool c_agrees = is_unsigned(a) == is_unsigned(b);
  return as_bool(c_agrees ? infix(a, symbol_of(op), b) : in_type(in, a, symbol_of(op), b, common), has_effects);
}

/// Compares two numbers, one of which is an integer constant that needs more than 64 bits.
value compare_large(function& in, std::string_view op, const value& a, const value& b, const syntax& at) {
  const bool is_left = a.type.is == kind::large;
  const value& large = is_left ? a : b;
  const value& other = is_left ? b : a;
  const literal exact = *large.type.large();
  if (holds_integers(other.type)) {
    const literal peer = other.type.constant.value_or(std::int64_t{0});
    const std::optional<literal> verdict = in.source.compute(op, is_left ? exact : peer, is_left ? peer : exact);
    return instead_of(a, instead_of(b, constant(in, verdict.value_or(false), at)));
  }
  const double nearest = large.type.large()->nearest;
  const value rounded = instead_of(large, constant(in, nearest, at));
  if (!other.type.is_plain || other.type.is_complex())
    return compare_numbers(in, op, is_left ? rounded : a, is_left ? b : rounded, at);
  // Rounding the constant changes the answer only if the other operand equals the rounded value.
  const std::optional<literal> there = in.source.compute(op, is_left ? exact : nearest, is_left ? nearest : exact);
  std::vector<expr> steps;
  const value x = kept(in, other, steps);
  return after(steps, as_bool(choice(infix(x, "==", constant(in, nearest, at)),
                                     instead_of(large, constant(in, there.value_or(false), at)),
                                     compare_numbers(in, op, is_left ? rounded : x, is_left ? x : rounded, at)),
                              large.has_effects));
}

value compare_texts(function& in, std::string_view op, const value& a, const value& b) {
  std::vector<expr> steps;
  const value left = kept(in, a, steps);
  const value right = kept(in, b, steps);
  expr order = call_of(external("strcmp"), {left, right});
  // Python may pass None for a string.
  if (in.all.is_checked) order = choice(infix(left, "&&", right), order, infix(left, "!=", right));
  return after(steps, as_bool(infix(order, symbol_of(op), int_literal(0)), false));
}

}  // namespace

value truth(function& in, const value& given, const syntax& at) {
  if (given.type.is_bool()) return given;
  if (given.type.is == kind::large || given.type.is == kind::tuple || given.type.is == kind::list)
    return instead_of(given, constant(in, true, at));
  if (given.type.is == kind::mixed) return as_bool(compare(in, "NotEq", given, integer(0), at), given.has_effects);
  if (given.type.is_text()) {
    std::vector<expr> steps;
    const value text = kept(in, given, steps);
    const expr has_letters = infix(prefix("*", text), "!=", int_literal(0));
    return after(steps, as_bool(text.constant ? has_letters : infix(text, "&&", has_letters), false));
  }
  return as_bool(infix(given, "!=", int_literal(0)), given.has_effects);
}

value condition(function& in, const syntax& node) {
  if (node.is("UnaryOp") && node["op"].is("Not")) {
    const value inner = condition(in, node["operand"]);
    return as_bool(prefix("!", inner), inner.has_effects);
  }
  if (!node.is("BoolOp")) return truth(in, expression(in, node), node);
  value all;
  for (const syntax& each : node.list("values")) all = joined(all, symbol_of(node["op"].kind), condition(in, each));
  return all;
}

value compare(function& in, std::string_view op, const value& a, const value& b, const syntax& at) {
  std::vector<expr> steps;
  const bool is_equality = op == "Eq" || op == "NotEq";
  if (op == "In" || op == "NotIn") {
    if (b.type.is != kind::tuple && b.type.is != kind::list)
      in.refuse(at, "`in` needs a tuple or a list here; write a loop");
    const value held = kept(in, a, steps);
    value any;
    for (const value& part : parts_of(in, kept(in, b, steps), steps))
      any = joined(any, "||", compare(in, "Eq", held, part, at));
    return after(steps, as_bool(op == "In" ? any : prefix("!", any), any.has_effects));
  }
  if (is_equality && a.type.is == kind::tuple && b.type.is == kind::tuple &&
      a.type.parts.size() == b.type.parts.size()) {
    const std::vector<value> left = parts_of(in, a, steps);
    const std::vector<value> right = parts_of(in, b, steps);
    value all;
    for (std::size_t k = 0; k < left.size(); ++k)
      all = joined(all, op == "Eq" ? "&&" : "||", compare(in, op, left[k], right[k], at));
    return after(steps, as_bool(all, all.has_effects));
  }
  const bool has_effects = a.has_effects || b.has_effects;
  if (a.type.is == kind::mixed || b.type.is == kind::mixed)
    return for_each_type(in, {a, b}, at, [&](const auto& each) { return compare(in, op, each[0], each[1], at); });
  if (a.type.is_numeric() && b.type.is_numeric()) {
    const std::string_view relation = op == "Is" ? "Eq" : op == "IsNot" ? "NotEq" : op;
    value made = a.type.is_number() && b.type.is_number() ? compare_numbers(in, relation, a, b, at)
                                                          : compare_large(in, relation, a, b, at);
    if (in.is_loop()) made.type = truth_of(a.type, b.type);
    return made;
  }
  if (a.type.is_whole() && b.type.is_text()) return compare(in, op, a, convert(in, b, a.type, at), at);
  const bool meets_none = a.type.is == kind::nothing || b.type.is == kind::nothing;
  const type& other = a.type.is == kind::nothing ? b.type : a.type;
  if (meets_none && other.is != kind::pointer && other.is != kind::foreign && (is_equality || op.starts_with("Is"))) {
    const bool holds = (other.is == kind::nothing) == (op == "Eq" || op == "Is");
    return instead_of(a, instead_of(b, constant(in, holds, at)));
  }
  if (a.type.is_text() && b.type.is_text() && in.all.target == target::c99 && !op.starts_with("Is"))
    return compare_texts(in, op, a, b);
  if (!meets_none && !a.type.is_opaque() && !b.type.is_opaque() &&
      (a.type.is != kind::pointer || b.type.is != kind::pointer)) {
    in.refuse(at, "{} cannot compare {} with {}; compare single elements", in.target_name(), describe(a.type),
              describe(b.type));
  }
  return as_bool(infix(a, symbol_of(op), b), has_effects);
}

value comparison(function& in, const syntax& node) {
  const std::vector<syntax>& others = node.list("comparators");
  value all;
  value left = expression(in, node["left"]);
  for (std::size_t k = 0; k < others.size(); ++k) {
    std::vector<value> pair{left, expression(in, others[k])};
    std::vector<expr> steps;
    keep_order(in, pair, steps);
    if (k + 1 < others.size()) pair[1] = kept(in, pair[1], steps);
    all = joined(all, "&&", after(steps, compare(in, node.list("ops")[k].kind, pair[0], pair[1], node)));
    left = pair[1];
  }
  return all;
}

value choose(function& in, const value& test, const value& if_true, const value& if_false, const syntax& at) {
  const std::optional<type> both = choice_type(if_true.type, if_false.type, in.all.rule);
  if (!both || both->is == kind::list) {
    in.refuse(at, "this chooses between {} and {}; use an `if` statement, and work on each in its own branch",
              describe(if_true.type), describe(if_false.type));
  }
  value made(choice(test, convert(in, if_true, *both, at), convert(in, if_false, *both, at)), *both);
  made.has_effects = test.has_effects || if_true.has_effects || if_false.has_effects;
  if (both->is == kind::pointer) {
    in.note_write(if_true);
    in.note_write(if_false);
  }
  return made;
}

value either(function& in, const syntax& node, context wanted) {
  const bool is_or = node["op"].is("Or");
  value so_far;
  for (const syntax& each : node.list("values")) {
    const value next = expression(in, each, {wanted.integer});
    if (&each == &node["values"] || (so_far.type.is_bool() && next.type.is_bool())) {
      so_far = &each == &node["values"] ? next : joined(so_far, symbol_of(node["op"].kind), next);
      continue;
    }
    std::vector<expr> steps;
    const value held = kept(in, so_far, steps);
    so_far = after(steps, choose(in, truth(in, held, node), is_or ? held : next, is_or ? next : held, node));
  }
  return so_far;
}

}  // namespace ferry::transpile::c
