#include <algorithm>

#include "transpile/javascript/scope.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::javascript {
namespace {

bool is_pattern(const syntax& target) {
  if (target.is("Starred")) return is_pattern(target["value"]);
  return target.is("Name") ||
         ((target.is("Tuple") || target.is("List")) && std::ranges::all_of(target.list("elts"), is_pattern));
}

bool names_a_class(const std::string& name) {
  return name.ends_with("Error") || name.ends_with("Exception") || name == "StopIteration";
}

/// Python computes the value before the element that it goes to, and JavaScript after. This says whether that may show.
bool must_come_first(const syntax& value, const syntax& target) {
  const bool is_plain = target["value"].is("Name") && (target["slice"].is("Name") || target["slice"].is("Constant"));
  return target.is("Subscript") && (may_have_effects(target) || (!is_plain && may_have_effects(value)));
}

}  // namespace

void scope::block(const std::vector<syntax>& statements) {
  for (const syntax& each : statements) out_.statement(source_, each, [&] { statement(each); });
}

void scope::statement(const syntax& node) {
  if (node.is("Assign") || node.is("AnnAssign")) return assignment(node);
  if (node.is("AugAssign")) return augmented_assignment(node);
  if (node.is("If")) return branch(node);
  if (node.is("For") || node.is("While")) return loop(node);
  if (node.is("Try")) return attempt(node);
  if (node.is("Raise")) return raise(node);
  if (node.is("Pass") || node.is("Global") || node.is("Nonlocal") || (node.is("Expr") && node["value"].is("Constant")))
    return;
  if (node.is("Return"))
    return out_.line(node["value"] ? fmt::format("return {};", expression(node["value"]).code) : "return null;");
  if (node.is("Continue")) return out_.line("continue;");
  if (node.is("Break")) {
    if (!break_flags_.back().empty()) out_.line(break_flags_.back() + " = true;");
    return out_.line("break;");
  }
  if (node.is("Expr")) return out_.line(expression(node["value"]).at(binding::primary) + ';');
  if (node.is("FunctionDef")) {
    return out_.line(fmt::format("{} = {};", javascript_name(node["name"].text()),
                                 scope(all_, source_, node, this).translate(out_.depth).code));
  }
  if (node.is("Assert")) {
    const fragment test = prefix("!", condition(node["test"]));
    return out_.line(fmt::format(
        "if ({}) throw {};", test.code,
        help("py_error", {{"\"AssertionError\""}, node["msg"] ? expression(node["msg"]) : fragment{"\"\""}}).code));
  }
  if (!node.is("Delete")) refuse_syntax(node);
  for (const syntax& target : node.list("targets")) {
    if (!target.is("Subscript")) refuse(target, "JavaScript deletes only an element; assign None instead");
    out_.line(help("py_method", {expression(target["value"]), {"\"pop\""}, expression(target["slice"])}).code + ';');
  }
}

std::string scope::pattern(const syntax& target) {
  if (!is_pattern(target)) refuse(target, "JavaScript takes only names here; assign from one afterwards");
  if (target.is("Name")) return named(target).code;
  std::vector<fragment> parts;
  for (const syntax& each : target.list("elts")) {
    if (each.is("Starred") && &each != &target.list("elts").back())
      refuse(each, "in JavaScript the starred name comes last; use slices");
    parts.push_back({each.is("Starred") ? "..." + pattern(each["value"]) : pattern(each)});
  }
  return '[' + listed(parts) + ']';
}

void scope::assign(const syntax& target, const fragment& value) {
  if (target.is("Subscript"))
    return out_.line(help("py_set", {expression(target["value"]), expression(target["slice"]), value}).code + ';');
  if (target.is("Attribute")) {
    return out_.line(fmt::format("{}.{} = {};", expression(target["value"]).at(binding::primary), target["attr"].text(),
                                 value.as_argument()));
  }
  if (is_pattern(target)) return out_.line(fmt::format("{} = {};", pattern(target), value.as_argument()));
  if (target.is("Starred")) refuse_syntax(target);
  const std::string held = temporary();
  out_.line(fmt::format("{} = [...{}];", held, value.at(binding::primary)));
  for (std::size_t k = 0; k < target.list("elts").size(); ++k)
    assign(target.list("elts")[k], {fmt::format("{}[{}]", held, k)});
}

void scope::assignment(const syntax& node) {
  if (!node["value"]) return;
  const std::vector<syntax>& targets = node.list(node.is("Assign") ? "targets" : "target");
  fragment value = expression(node["value"]);
  if (node["value"]["func"].id() == "new_let" && targets[0].is("Name"))
    return out_.line(fmt::format("let {} = {};", pattern(targets[0]), value.code));
  if (targets.size() > 1 || must_come_first(node["value"], targets[0])) {
    const std::string held = temporary();
    out_.line(fmt::format("{} = {};", held, std::exchange(value, {held}).as_argument()));
  }
  for (const syntax& target : targets) assign(target, value);
}

void scope::augmented_assignment(const syntax& node) {
  const syntax& target = node["target"];
  if (target.is("Name")) return assign(target, binary(node, expression(target), target, node["value"]));
  const auto [whole, same_whole] = twice(target["value"]);
  if (target.is("Attribute")) {
    const std::string member = '.' + target["attr"].text();
    return out_.line(fmt::format("{}{} = {};", whole.code, member,
                                 binary(node, {same_whole.code + member}, target, node["value"]).code));
  }
  const auto [key, same_key] = twice(target["slice"]);
  out_.line(
      help("py_set", {whole, key, binary(node, help("py_get", {same_whole, same_key}), target, node["value"])}).code +
      ';');
}

void scope::branch(const syntax& node) {
  const syntax* last = &node;
  out_.open(fmt::format("if ({})", condition(node["test"]).code));
  block(node.list("body"));
  while (last->list("orelse").size() == 1 && (*last)["orelse"].is("If")) {
    last = &(*last)["orelse"];
    out_.reopen(fmt::format("else if ({})", condition((*last)["test"]).code));
    block(last->list("body"));
  }
  if ((*last)["orelse"]) out_.reopen("else");
  block(last->list("orelse"));
  out_.close();
}

void scope::begin_count(const syntax& node) {
  const std::vector<syntax>& given = node["iter"].list("args");
  const std::vector<std::string> changed = bound_names(node);
  std::vector<fragment> bounds;
  for (const syntax& each : given) {
    bounds.push_back(expression(each));
    const bool is_literal = each.is("Constant") || (each.is("UnaryOp") && each["operand"].is("Constant"));
    if (is_literal || (each.is("Name") && std::ranges::count(changed, each.id()) == 0)) continue;
    const std::string held = temporary("bound");
    out_.line(fmt::format("{} = {};", held, std::exchange(bounds.back(), {held}).as_argument()));
  }
  if (bounds.size() == 1) bounds.insert(bounds.begin(), {"0"});
  const std::string step = bounds.size() == 3 ? bounds[2].code : "1";
  bool is_plain = has_plain_counter(tree_, node);
  // A closure may read the counter after the loop.
  walk(node, [&](const syntax& each) { return is_plain &= !each.is("Lambda") && !each.is("FunctionDef"); });
  const fragment counter{is_plain ? pattern(node["target"]) : temporary("next")};
  const fragment below = infix(counter, "<", bounds[1]);
  const fragment above = infix(counter, ">", bounds[1]);
  const bool is_known = step.find_first_not_of("-0123456789") == std::string::npos && step != "0";
  const fragment goes_on = !is_known               ? choice(help("py_ascends", {{step}}), below, above)
                           : step.starts_with('-') ? above
                                                   : below;
  out_.open(fmt::format("for ({0} = {1}; {2}; {0} += {3})", counter.code, bounds[0].code, goes_on.code, step));
  if (!is_plain) assign(node["target"], counter);
}

void scope::loop(const syntax& node) {
  const bool needs_flag = node["orelse"] && breaks_out_of(node);
  const std::string flag = needs_flag ? temporary("broke") : "";
  if (needs_flag) out_.line(flag + " = false;");
  const syntax& over = node["iter"];
  if (node.is("While")) {
    out_.open(fmt::format("while ({})", condition(node["test"]).code));
  } else if (over.is("Call") && look_up(over["func"]).text == "range" && over["args"] &&
             over.list("args").size() <= 3) {
    begin_count(node);
  } else {
    out_.open(fmt::format("for ({} of {})", pattern(node["target"]), help("py_items", {expression(over)}).code));
  }
  break_flags_.push_back(flag);
  block(node.list("body"));
  break_flags_.pop_back();
  out_.close();
  if (needs_flag) out_.open(fmt::format("if (!{})", flag));
  block(node.list("orelse"));
  if (needs_flag) out_.close();
}

void scope::handlers(const syntax& node, const std::string& caught) {
  bool is_open = false;
  bool catches_all = false;
  for (const syntax& handler : node.list("handlers")) {
    const syntax& wanted = handler["type"];
    std::vector<fragment> names;
    for (const syntax& each : handler["type"].is("Tuple") ? wanted.list("elts") : handler.list("type")) {
      if (names_a_class(each.id()) && !each.id().ends_with("Exception"))
        names.push_back({javascript_string(each.id())});
    }
    catches_all = names.empty();
    const std::string test =
        catches_all ? "" : fmt::format("if ({})", help("py_matches", {{caught}, {'[' + listed(names) + ']'}}).code);
    if (is_open) out_.reopen(catches_all ? "else" : "else " + test);
    if (!is_open && !catches_all) out_.open(test);
    is_open |= !catches_all;
    // `except e:` is ocl's way to name what was caught.
    const std::string& name = wanted.is("Name") && !names_a_class(wanted.id()) ? wanted.id() : handler["name"].text();
    if (!name.empty()) {
      if (locals_.insert(name).second) declared_.push_back(javascript_name(name));
      out_.line(fmt::format("{} = {};", javascript_name(name), caught));
    }
    block(handler.list("body"));
    if (catches_all) break;
  }
  if (!catches_all) {
    out_.reopen("else");
    out_.line(fmt::format("throw {};", caught));
  }
  if (is_open) out_.close();
}

void scope::attempt(const syntax& node) {
  const bool nests = node["orelse"] && node["finalbody"];
  const std::string flag = node["orelse"] ? temporary("passed") : "";
  if (nests) out_.open("try");
  if (node["orelse"]) out_.line(flag + " = false;");
  out_.open("try");
  block(node.list("body"));
  if (node["orelse"]) out_.line(flag + " = true;");
  if (node["handlers"]) {
    const std::string caught = caught_.emplace_back(add_unique(symbols_, "caught"));
    out_.reopen(fmt::format("catch ({})", caught));
    handlers(node, caught);
    caught_.pop_back();
  }
  if (node["orelse"]) {
    out_.close();
    out_.open(fmt::format("if ({})", flag));
    block(node.list("orelse"));
    if (nests) out_.close();
  }
  if (node["finalbody"]) out_.reopen("finally");
  block(node.list("finalbody"));
  out_.close();
}

void scope::raise(const syntax& node) {
  const syntax& raised = node["exc"];
  if (!raised && caught_.empty()) refuse(node, "nothing was caught here; name what to raise");
  const std::string& name = raised.is("Call") ? raised["func"].id() : raised.id();
  const fragment thrown = !raised ? fragment{caught_.back()}
                          : names_a_class(name)
                              ? help("py_error", {{javascript_string(name)},
                                                  raised["args"] ? expression(raised["args"]) : fragment{"\"\""}})
                              : expression(raised);
  out_.line(fmt::format("throw {};", thrown.code));
}

}  // namespace ferry::transpile::javascript
