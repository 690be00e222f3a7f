#include "transpile/syntax.hpp"

#include <algorithm>
#include <map>

namespace ferry::transpile {
namespace {

bool opens_scope(const syntax& node) {
  return node.is("FunctionDef") || node.is("Lambda") || node.is("ListComp") || node.is("GeneratorExp") ||
         node.is("DictComp");
}

void add_bound_names(const syntax& root, std::vector<std::string>& names) {
  walk(root, [&](const syntax& node) {
    const bool is_named = node.is("FunctionDef") || node.is("ExceptHandler");
    const std::string& name = is_named ? node["name"].text() : node.id();
    const bool is_bound = is_named || node["ctx"].is("Store");
    if (is_bound && !name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
    return !opens_scope(node);
  });
}

bool holds_break(const std::vector<syntax>& statements) {
  bool found = false;
  for (const syntax& statement : statements) {
    walk(statement, [&](const syntax& node) {
      const bool is_loop = node.is("For") || node.is("While");
      found |= node.is("Break") || (is_loop && holds_break(node.list("orelse")));
      return !is_loop;
    });
  }
  return found;
}

bool binds(const std::vector<syntax>& statements, const std::string& name) {
  return std::ranges::count(bound_names(statements), name) > 0;
}

/// Whether the name is read anywhere but in the body of a loop over it. A body that binds the name again does not count
/// as such a body, since its reads may see what an inner loop has left.
bool is_read_outside(const syntax& root, const std::string& name) {
  bool found = false;
  walk(root, [&](const syntax& node) {
    found |= node.is("Name") && node.id() == name && node["ctx"].is("Load");
    found |= node.is("AugAssign") && node["target"].id() == name;
    if (!node.is("For") || node["target"].id() != name || binds(node.list("body"), name)) return true;
    found |= is_read_outside(node["iter"], name);
    for (const syntax& each : node.list("orelse")) found |= is_read_outside(each, name);
    return false;
  });
  return found;
}

}  // namespace

bool is_always_true(const syntax& test) {
  if (!test.is("Constant")) return false;
  const bool* truth = std::get_if<bool>(&test["value"].value);
  const auto* number = std::get_if<std::int64_t>(&test["value"].value);
  return (truth != nullptr && *truth) || (number != nullptr && *number != 0);
}

const std::vector<syntax>& syntax::list(std::string_view field) const {
  static const std::vector<syntax> none;
  const auto found = std::ranges::find_if(fields, [&](const auto& each) { return each.first == field; });
  return found == fields.end() ? none : found->second;
}

const syntax& syntax::operator[](std::string_view field) const {
  static const syntax none;
  const std::vector<syntax>& all = list(field);
  return all.empty() ? none : all.front();
}

const std::string& syntax::text() const {
  static const std::string none;
  const auto* found = std::get_if<std::string>(&value);
  return found == nullptr ? none : *found;
}

void walk(const syntax& root, const std::function<bool(const syntax&)>& visit) {
  if (!visit(root)) return;
  for (const auto& [name, children] : root.fields) {
    for (const syntax& child : children) walk(child, visit);
  }
}

std::vector<std::string> bound_names(const syntax& root) {
  std::vector<std::string> names;
  add_bound_names(root, names);
  return names;
}

std::vector<std::string> bound_names(const std::vector<syntax>& statements) {
  std::vector<std::string> names;
  for (const syntax& statement : statements) add_bound_names(statement, names);
  return names;
}

std::vector<const syntax*> parameters_of(const syntax& function) {
  std::vector<const syntax*> all;
  for (const char* field : {"posonlyargs", "args", "kwonlyargs"}) {
    for (const syntax& each : function["args"].list(field)) all.push_back(&each);
  }
  return all;
}

std::vector<std::string> path_of(const syntax& node) {
  if (node.is("Name")) return {node.id()};
  std::vector<std::string> path = node.is("Attribute") ? path_of(node["value"]) : std::vector<std::string>();
  if (!path.empty()) path.push_back(node["attr"].text());
  return path;
}

bool are_alike(const syntax& a, const syntax& b) {
  return a.kind == b.kind && a.value == b.value && std::ranges::all_of(a.fields, [&](const auto& field) {
           return field.first == "ctx" || std::ranges::equal(field.second, b.list(field.first), are_alike);
         });
}

bool falls_through(const std::vector<syntax>& statements) {
  return std::ranges::all_of(statements, [](const syntax& each) {
    if (each.is("If")) return falls_through(each.list("body")) || falls_through(each.list("orelse"));
    if (each.is("While") || each.is("For")) {
      return breaks_out_of(each) || (!is_always_true(each["test"]) && falls_through(each.list("orelse")));
    }
    return !each.is("Return") && !each.is("Raise");
  });
}

bool breaks_out_of(const syntax& loop) { return holds_break(loop.list("body")); }

bool has_plain_counter(const syntax& function, const syntax& loop) {
  const std::string& name = loop["target"].id();
  if (name.starts_with("counter#")) return true;  // the lowering's own, in a function that may be long
  return !name.empty() && !binds(loop.list("body"), name) && !is_read_outside(function, name);
}

std::string describe(const syntax& node) {
  static const std::map<std::string_view, const char*> words{{"AsyncFunctionDef", "`async def`"},
                                                             {"Await", "`await`"},
                                                             {"ClassDef", "a class"},
                                                             {"Delete", "`del`"},
                                                             {"Dict", "a dict"},
                                                             {"DictComp", "a comprehension"},
                                                             {"FunctionDef", "a nested function"},
                                                             {"GeneratorExp", "a generator"},
                                                             {"Global", "`global`"},
                                                             {"Import", "`import`"},
                                                             {"ImportFrom", "`import`"},
                                                             {"JoinedStr", "an f-string"},
                                                             {"Lambda", "a lambda"},
                                                             {"ListComp", "a comprehension"},
                                                             {"Match", "`match`"},
                                                             {"Nonlocal", "`nonlocal`"},
                                                             {"Set", "a set"},
                                                             {"SetComp", "a comprehension"},
                                                             {"Slice", "a slice"},
                                                             {"Starred", "unpacking with `*`"},
                                                             {"Try", "`try`"},
                                                             {"With", "`with`"},
                                                             {"Yield", "`yield`"},
                                                             {"YieldFrom", "`yield`"}};
  const auto found = words.find(node.kind);
  return found == words.end() ? "this syntax (" + node.kind + ")" : found->second;
}

}  // namespace ferry::transpile
