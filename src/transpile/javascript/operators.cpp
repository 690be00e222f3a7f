#include "transpile/javascript/scope.hpp"

namespace ferry::transpile::javascript {
namespace {

bool is_nonzero_literal(const syntax& node) {
  const auto* whole = std::get_if<std::int64_t>(&node["value"].value);
  const auto* real = std::get_if<double>(&node["value"].value);
  return node.is("Constant") && ((whole != nullptr && *whole != 0) || (real != nullptr && *real != 0));
}

bool is_none(const syntax& node) {
  return node.is("Constant") && std::holds_alternative<std::monostate>(node["value"].value);
}

}  // namespace

fragment scope::binary(const syntax& node, const fragment& left, const syntax& left_node, const syntax& right_node) {
  const std::string& op = node["op"].kind;
  const fragment right = expression(right_node);
  const kind result = kinds_.of_operation(op, left_node, right_node);
  if (op == "Add" && result == kind::unknown) return help(node.is("AugAssign") ? "py_add_to" : "py_add", {left, right});
  if (op == "Mult" && result != kind::number) return help("py_multiply", {left, right});
  if (op == "Div" && !is_nonzero_literal(right_node)) return help("py_divide", {left, right});
  if (op == "FloorDiv") return help("py_floor_divide", {left, right});
  if (op == "Mod" && kinds_.of(left_node) == kind::text)
    refuse(node, "JavaScript does not format with `%`; use an f-string");
  if (op == "Mod") return help("py_mod", {left, right});
  if (op == "Pow") return call_of("Math.pow", {left, right});
  if (op == "MatMult") refuse(node, "JavaScript has no `@`; write the loops");
  if (!op.starts_with("Bit") && !op.ends_with("Shift")) return infix(left, symbol_of(op), right);
  // JavaScript's bitwise operators keep only 32 bits of a Number, but all those of a BigInt.
  return call_of("Number", {infix(call_of("BigInt", {left}), symbol_of(op), call_of("BigInt", {right}))});
}

fragment scope::unary(const syntax& node) {
  if (node["op"].is("Not")) return prefix("!", condition(node["operand"]));
  const fragment given = expression(node["operand"]);
  return node["op"].is("Invert") ? infix({"-1"}, "-", given) : prefix(node["op"].is("USub") ? "-" : "+", given);
}

fragment scope::truth(const fragment& value, kind of) {
  if (of == kind::boolean || of == kind::text) return value;
  return of == kind::number ? infix(value, "!=", {"0"}) : help("py_truth", {value});
}

fragment scope::condition(const syntax& node) {
  if (!node.is("BoolOp")) return truth(expression(node), kinds_.of(node));
  fragment all;
  for (const syntax& each : node.list("values"))
    all = all.code.empty() ? condition(each) : infix(all, symbol_of(node["op"].kind), condition(each));
  return all;
}

fragment scope::either(const syntax& node, std::size_t first) {
  const syntax& own = node.list("values")[first];
  if (first + 1 == node.list("values").size()) return expression(own);
  if (kinds_.of(own) == kind::boolean) {
    const fragment test = expression(own);
    return infix(test, symbol_of(node["op"].kind), either(node, first + 1));
  }
  const auto [computed, again] = twice(own);
  const fragment rest = either(node, first + 1);
  const bool is_or = node["op"].is("Or");
  return choice(truth(computed, kinds_.of(own)), is_or ? again : rest, is_or ? rest : again);
}

fragment scope::comparison(const syntax& node) {
  const std::vector<syntax>& others = node.list("comparators");
  const syntax* left_node = &node["left"];
  fragment left = expression(*left_node);
  fragment all;
  for (std::size_t k = 0; k < others.size(); ++k) {
    const std::string& op = node.list("ops")[k].kind;
    const auto [right, again] = k + 1 < others.size() ? twice(others[k]) : std::pair(expression(others[k]), fragment());
    const kind a = kinds_.of(*left_node);
    const kind b = kinds_.of(others[k]);
    const bool is_loose = (is_numeric(a) && is_numeric(b)) || is_none(*left_node) || is_none(others[k]);
    fragment one = infix(left, symbol_of(op).empty() ? "==" : symbol_of(op), right);
    if (op == "In" || op == "NotIn") {
      one = help("py_is_in", {left, right});
    } else if (!is_loose && (op.starts_with("Is") || (op.ends_with("Eq") && (a == kind::text || b == kind::text)))) {
      one = infix(left, "===", right);
    } else if (!is_loose && op.ends_with("Eq")) {
      one = help("py_equal", {left, right});
    } else if (a == kind::unknown && b == kind::unknown && !is_loose) {
      one = infix(help("py_order", {left, right}), symbol_of(op), {"0"});
    }
    if (op.find("Not") != std::string::npos && (!is_loose || op == "NotIn")) one = prefix("!", one);
    all = k == 0 ? one : infix(all, "&&", one);
    left = again;
    left_node = &others[k];
  }
  return all;
}

}  // namespace ferry::transpile::javascript
