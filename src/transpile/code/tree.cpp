#include "transpile/code/tree.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "transpile/typed/joins.hpp"

namespace ferry::transpile::code {
namespace {

using typed::kind;

bool is_address(const type& given) { return given.is == kind::pointer || given.is == kind::list; }

}  // namespace

dtype stored_as(const type& number, target chosen) {
  if (number.is == kind::large) return dtype::uint64;
  if (!number.is_bool() || is_like_loop(chosen)) return number.number;
  return number.is_plain ? dtype::int32 : dtype::uint8;
}

bool are_stored_alike(const type& a, const type& b, target chosen) {
  const auto alike = [&](const type& x, const type& y) { return are_stored_alike(x, y, chosen); };
  if (a.is == kind::buffer) return alike(typed::pointer_to(typed::firm(a.number)), b);
  if (b.is == kind::buffer) return alike(b, a);
  if (is_address(a) || is_address(b)) return is_address(a) && is_address(b) && alike(a.parts[0], b.parts[0]);
  if (a.is == kind::tuple || b.is == kind::tuple) return a.is == b.is && std::ranges::equal(a.parts, b.parts, alike);
  if (a.is == kind::mixed || b.is == kind::mixed)
    return a.is == b.is && typed::mixed_layout(a) == typed::mixed_layout(b);
  if (a.qualifiers != b.qualifiers) return false;
  if (!a.is_numeric() || !b.is_numeric()) return a.is == b.is && (a.is != kind::named || a.spelling == b.spelling);
  // To C a plain char is neither the signed one nor the unsigned one.
  return stored_as(a, chosen) == stored_as(b, chosen) && (a.spelling == "char") == (b.spelling == "char");
}

bool are_declared_alike(const type& a, const type& b, target chosen) {
  if (a.is != kind::list && b.is != kind::list) return are_stored_alike(a, b, chosen);
  return a.is == b.is && a.length == b.length && are_declared_alike(a.parts[0], b.parts[0], chosen);
}

expr::expr(expr_node made) : node_(std::make_shared<const expr_node>(std::move(made))) {}

const expr_node& expr::node() const {
  static const expr_node none;
  return empty() ? none : *node_;
}

bool expr::is(expr_kind wanted) const { return node().is == wanted; }

bool contains(const expr& root, const std::function<bool(const expr_node&)>& test) {
  return test(root.node()) ||
         std::ranges::any_of(root.node().operands, [&](const expr& each) { return contains(each, test); });
}

bool are_same(const expr& a, const expr& b, target chosen) {
  const expr_node& x = a.node();
  const expr_node& y = b.node();
  if (&x == &y) return true;
  // The two zeros differ, and a NaN is itself.
  const double* left = std::get_if<double>(&x.value);
  const double* right = std::get_if<double>(&y.value);
  const bool has_same_value = left != nullptr && right != nullptr
                                  ? std::bit_cast<std::uint64_t>(*left) == std::bit_cast<std::uint64_t>(*right)
                                  : x.value == y.value;
  return x.is == y.is && x.which == y.which && x.text == y.text && has_same_value &&
         are_stored_alike(x.of, y.of, chosen) &&
         std::ranges::equal(x.operands, y.operands,
                            [&](const expr& p, const expr& q) { return are_same(p, q, chosen); });
}

expr int_literal(std::int64_t value) {
  constexpr int most = std::numeric_limits<int>::max();
  return literal_of(value, typed::firm(value >= -most && value <= most ? dtype::int32 : dtype::int64));
}

expr literal_of(literal value, type of) {
  return expr(expr_node{expr_kind::literal, "", {}, std::move(of), std::move(value)});
}

expr local(std::string symbol, std::string serves) {
  return expr(expr_node{expr_kind::local, std::move(symbol), {}, {}, std::move(serves)});
}

expr external(std::string name) { return expr(expr_node{expr_kind::external, std::move(name)}); }

expr slot_field(std::size_t slot, std::string_view field) {
  return expr(expr_node{expr_kind::slot, std::string(field), {}, {}, std::uint64_t{slot}});
}

expr prefix(std::string_view symbol, expr operand) {
  return expr(expr_node{expr_kind::unary, std::string(symbol), {std::move(operand)}});
}

expr infix(expr left, std::string_view symbol, expr right) {
  return expr(expr_node{expr_kind::binary, std::string(symbol), {std::move(left), std::move(right)}});
}

expr assigning(expr place, expr given, std::string_view symbol) {
  return expr(expr_node{expr_kind::assignment, std::string(symbol), {std::move(place), std::move(given)}});
}

expr choice(expr condition, expr if_true, expr if_false) {
  return expr(expr_node{expr_kind::choice, "", {std::move(condition), std::move(if_true), std::move(if_false)}});
}

expr in_order(std::vector<expr> steps, expr last) {
  steps.push_back(std::move(last));
  return expr(expr_node{expr_kind::sequence, "", std::move(steps)});
}

expr cast_to(type wanted, expr given) {
  return expr(expr_node{expr_kind::cast, "", {std::move(given)}, std::move(wanted)});
}

expr compound_of(type whole, std::vector<expr> members) {
  whole.qualifiers.clear();
  return expr(expr_node{expr_kind::compound, "", std::move(members), std::move(whole)});
}

expr array_of(type element, std::vector<expr> elements) {
  return expr(expr_node{expr_kind::array, "", std::move(elements), std::move(element)});
}

expr element_of(expr whole, expr index) {
  return expr(expr_node{expr_kind::element, "", {std::move(whole), std::move(index)}});
}

expr member_of(expr whole, std::string_view name, bool through_pointer) {
  return expr(expr_node{expr_kind::member, std::string(through_pointer ? "->" : ".").append(name), {std::move(whole)}});
}

expr call_of(expr callee, std::vector<expr> arguments) {
  arguments.insert(arguments.begin(), std::move(callee));
  return expr(expr_node{expr_kind::call, "", std::move(arguments)});
}

expr call_of(intrinsic which, std::vector<expr> arguments, std::string_view text) {
  return expr(expr_node{expr_kind::intrinsic, std::string(text), std::move(arguments), {}, {}, which});
}

expr call_own(std::string symbol, std::vector<expr> arguments) {
  return expr(expr_node{expr_kind::own_call, std::move(symbol), std::move(arguments)});
}

expr call_math(std::string_view name, dtype real, std::vector<expr> arguments) {
  return expr(expr_node{expr_kind::math, std::string(name), std::move(arguments), typed::firm(real)});
}

expr call_helper(std::string_view name, dtype number, std::vector<expr> arguments) {
  return expr(expr_node{expr_kind::helper, std::string(name), std::move(arguments), typed::firm(number)});
}

expr verbatim(std::string text, expr original) {
  return expr(expr_node{expr_kind::verbatim, std::move(text),
                        original.empty() ? std::vector<expr>() : std::vector{std::move(original)}});
}

}  // namespace ferry::transpile::code
