#include "transpile/javascript/kinds.hpp"

#include <algorithm>
#include <set>

#include "transpile/names.hpp"

namespace ferry::transpile::javascript {
namespace {

kind join(kind a, kind b) {
  if (a == b || a == kind::pending || b == kind::pending) return std::max(a, b);
  return is_numeric(a) && is_numeric(b) ? kind::number : kind::unknown;
}

kind kind_of(const literal& value) {
  if (std::holds_alternative<bool>(value)) return kind::boolean;
  if (std::holds_alternative<std::string>(value)) return kind::text;
  return std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value) ? kind::number
                                                                                              : kind::unknown;
}

}  // namespace

bool may_have_effects(const syntax& node) {
  bool found = false;
  walk(node, [&](const syntax& each) { return !(found |= each.is("Call") || each.is("NamedExpr")); });
  return found;
}

kinds::kinds(const definition& source, const syntax& function) : source_(source) {
  for (const std::string& name : bound_names(function.list("body"))) variables_[name] = kind::pending;
  for (const syntax* each : parameters_of(function)) variables_[(*each)["arg"].text()] = kind::unknown;
  find_numeric_parameters(function);
  for (bool has_learned = true; has_learned;) {
    has_learned = false;
    for (const syntax& statement : function.list("body")) {
      walk(statement, [&](const syntax& node) {
        has_learned |= learn_from(node);
        return true;
      });
    }
  }
}

std::string kinds::builtin_called(const syntax& call) const {
  const std::vector<std::string> path = path_of(call["func"]);
  if (path.empty() || variables_.contains(path.front())) return {};
  const outside found = source_.look_up(path);
  return found.is == outside::form::builtin ? found.text : "";
}

void kinds::find_numeric_parameters(const syntax& function) {
  // One whose truth is asked may well be None.
  std::set<std::string> tested;
  walk(function, [&](const syntax& node) {
    tested.insert(node["test"].id());
    if (node["op"].is("Not")) tested.insert(node["operand"].id());
    for (const syntax& each : node.list("values")) tested.insert(each.id());
    return true;
  });
  const auto note = [&](const std::string& name) {
    if (const auto found = variables_.find(name);
        found != variables_.end() && found->second == kind::unknown && !tested.contains(name))
      found->second = kind::number;
  };
  for (const syntax* each : parameters_of(function)) {
    if (is_among((*each)["annotation"].id(), "int float")) note((*each)["arg"].text());
  }
  walk(function, [&](const syntax& node) {
    if (node.is("BinOp") && is_among(node["op"].kind, "Sub Div FloorDiv Pow LShift RShift")) {
      note(node["left"].id());
      note(node["right"].id());
    }
    if (node.is("Call") && (builtin_called(node) == "range" || builtin_called(node).starts_with("math."))) {
      for (const syntax& argument : node.list("args")) note(argument.id());
    }
    return &node == &function || (!node.is("FunctionDef") && !node.is("Lambda"));
  });
}

bool kinds::learn_from(const syntax& node) {
  bool has_learned = false;
  const auto learn = [&](const std::string& name, kind given) {
    const auto found = variables_.find(name);
    if (found == variables_.end()) return;
    const kind both = join(found->second, given);
    has_learned |= std::exchange(found->second, both) != both;
  };
  const auto bind = [&](const syntax& target, kind given) {
    for (const std::string& name : bound_names(target)) learn(name, target.is("Name") ? given : kind::unknown);
  };
  if (node.is("Assign")) {
    for (const syntax& target : node.list("targets")) bind(target, of(node["value"]));
  } else if (node.is("AugAssign")) {
    bind(node["target"], of_operation(node["op"].kind, node["target"], node["value"]));
  } else if (node.is("For") || node.is("comprehension")) {
    bind(node["target"], builtin_called(node["iter"]) == "range" && node.is("For") ? kind::number : kind::unknown);
  } else if (node["target"]) {
    bind(node["target"], of(node["value"]));
  }
  learn(node["name"].text(), kind::unknown);
  for (const syntax& name : node.list("names")) learn(name.text(), kind::unknown);
  return has_learned;
}

kind kinds::of_operation(const std::string& op, const syntax& left, const syntax& right) const {
  if (op != "Add" && op != "Mult") return kind::number;
  const kind a = of(left);
  const kind b = of(right);
  if (a == kind::text || b == kind::text) return kind::text;
  if (a == kind::pending || b == kind::pending) return kind::pending;
  return (op == "Add" ? is_numeric(a) || is_numeric(b) : is_numeric(a) && is_numeric(b)) ? kind::number : kind::unknown;
}

kind kinds::of(const syntax& expression) const {
  if (expression.is("Constant")) return kind_of(expression["value"].value);
  if (expression.is("Name"))
    return variables_.contains(expression.id()) ? variables_.at(expression.id()) : kind::unknown;
  if (expression.is("Compare") || expression["op"].is("Not")) return kind::boolean;
  if (expression.is("UnaryOp")) return kind::number;
  if (expression.is("JoinedStr")) return kind::text;
  if (expression.is("BinOp")) return of_operation(expression["op"].kind, expression["left"], expression["right"]);
  if (expression.is("IfExp")) return join(of(expression["body"]), of(expression["orelse"]));
  if (expression.is("BoolOp")) {
    kind all = kind::pending;
    for (const syntax& each : expression.list("values")) all = join(all, of(each));
    return all;
  }
  const std::string name = expression.is("Call") ? builtin_called(expression) : "";
  if (name.starts_with("math.") || is_among(name, "abs float int len ord pow round")) return kind::number;
  return name == "str" ? kind::text : name == "bool" ? kind::boolean : kind::unknown;
}

}  // namespace ferry::transpile::javascript
