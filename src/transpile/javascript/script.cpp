// The whole text, and each function's frame.
#include <algorithm>

#include "transpile/javascript/scope.hpp"
#include "transpile/names.hpp"

namespace ferry::embedded {
extern const std::string_view javascript_helpers;
}

namespace ferry::transpile::javascript {

script::script(const std::vector<const definition*>& functions) {
  for (const definition* each : functions) {
    name_of(*each);
    walk(each->tree, [&](const syntax& node) {
      if (!node.is("Global")) return true;
      for (const syntax& name : node.list("names")) shared_.insert(name.text());
      return false;
    });
  }
}

std::string script::name_of(const definition& function) {
  for (const auto& [known, name] : functions_) {
    if (known == &function) return name;
  }
  return functions_
      .emplace_back(&function,
                    add_unique(names_, javascript_name(function.name == "<lambda>" ? "lambda" : function.name)))
      .second;
}

std::string script::helper(std::string_view name) {
  const auto [added, is_new] = helpers_.try_emplace(std::string(name));
  if (!is_new) return added->first;
  const std::string& text = added->second = find_helper(embedded::javascript_helpers, name);
  for (std::size_t at = 0; (at = text.find("py_", at + 1)) != std::string::npos;) {
    helper(text.substr(at, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at) - at));
  }
  return added->first;
}

std::string script::global(const std::string& name, const std::string& first_value) {
  return globals_.try_emplace(javascript_name(name), first_value).first->first;
}

translation script::finish() {
  translation made;
  for (std::size_t k = 0; k < functions_.size(); ++k) {  // which grow meanwhile
    const auto [source, name] = functions_[k];
    const fragment code = scope(*this, *source, source->tree, nullptr).translate(0);
    const char* space = source->prefix.empty() || source->prefix.ends_with(' ') ? "" : " ";
    made.functions.push_back({source, name, fmt::format("{}{}var {} = {};", source->prefix, space, name, code.code)});
  }
  std::vector<std::string> sections;
  sections.reserve(helpers_.size() + globals_.size() + made.functions.size());
  for (const auto& [name, text] : helpers_) sections.push_back(text);
  for (const auto& [name, value] : globals_) sections.push_back(fmt::format("var {} = {};", name, value));
  for (const exported_function& each : made.functions) sections.push_back(each.code);
  made.text = fmt::format("{}\n", fmt::join(sections, "\n\n"));
  return made;
}

scope::scope(script& all, const definition& source, const syntax& tree, const scope* outer)
    : all_(all), source_(source), tree_(tree), outer_(outer), kinds_(source, tree) {
  std::vector<std::string> bound = bound_names(tree.list("body"));
  walk(tree, [&](const syntax& node) {
    if (node.is("Name") || node.is("arg")) symbols_.insert(node.is("Name") ? node.id() : node["arg"].text());
    return true;
  });
  std::set<std::string> declared_in_place;
  walk(tree, [&](const syntax& node) {
    for (const syntax& name : node.list("names")) std::erase(bound, name.text());
    if (node.is("Assign") && node["value"]["func"].id() == "new_let") declared_in_place.insert(node["targets"].id());
    return &node == &tree || !node.is("FunctionDef");
  });
  for (const syntax* each : parameters_of(tree)) locals_.insert((*each)["arg"].text());
  if (tree["args"]["vararg"]) locals_.insert(tree["args"]["vararg"]["arg"].text());
  for (const std::string& name : bound) {
    if (locals_.insert(name).second && !declared_in_place.contains(name)) declared_.push_back(javascript_name(name));
  }
}

fragment scope::translate(int depth) {
  if (tree_.is("AsyncFunctionDef") || (outer_ != nullptr && tree_["decorator_list"])) {
    refuse(tree_, "JavaScript cannot express this function; make it a plain `def`");
  }
  if (tree_["args"]["kwarg"]) refuse(tree_["args"]["kwarg"], "JavaScript has no keywords; pass a dict");
  out_.depth = depth + 1;
  const std::vector<const syntax*> named = parameters_of(tree_);
  const std::vector<syntax>& defaults = tree_["args"].list("defaults");
  const std::size_t positional = named.size() - tree_["args"].list("kwonlyargs").size();
  std::vector<fragment> parameters;
  std::vector<fragment> early_names;
  std::vector<fragment> early_values;
  for (std::size_t k = 0; k < named.size(); ++k) {
    const std::string& name = (*named[k])["arg"].text();
    std::string& parameter = parameters.emplace_back(fragment{javascript_name(name)}).code;
    if (outer_ == nullptr) {
      const outside fallback = source_.look_up({'=' + name});
      if (fallback.is != outside::form::absent) parameter += " = " + from_outside(fallback, *named[k]).as_argument();
    } else if (k < positional && k + defaults.size() >= positional) {
      // Python computes a default where the function is defined.
      early_values.push_back(expression(defaults[k + defaults.size() - positional]));
      early_names.push_back({add_unique(symbols_, parameter)});
      parameter += " = " + early_names.back().code;
    }
  }
  if (tree_["args"]["vararg"]) parameters.push_back({"..." + javascript_name(tree_["args"]["vararg"]["arg"].text())});
  if (tree_.is("Lambda")) {
    out_.line(fmt::format("return {};", expression(tree_["body"]).code));
  } else {
    block(tree_.list("body"));
  }
  block_writer start{.depth = depth + 1};
  if (!declared_.empty()) start.line(fmt::format("var {};", fmt::join(declared_, ", ")));
  fragment whole{fmt::format("function({}) {{\n{}{}{:{}}}}", listed(parameters), start.text, out_.text, "", 4 * depth),
                 binding::unary};
  if (early_names.empty()) return whole;
  return call_of(fmt::format("(({}) => {})", listed(early_names), whole.code), early_values);
}

void scope::refuse_syntax(const syntax& at) const {
  refuse(
      at,
      "{} cannot be translated to JavaScript; use lists, dicts, functions and loops, or do this outside the function",
      describe(at));
}

bool scope::is_local(const std::string& name) const {
  return locals_.contains(name) || (outer_ != nullptr && outer_->is_local(name));
}

std::string scope::temporary(const std::string& name) { return declared_.emplace_back(add_unique(symbols_, name)); }

std::pair<fragment, fragment> scope::twice(const syntax& node) {
  const fragment value = expression(node);
  if (node.is("Name") || node.is("Constant")) return {value, value};
  const std::string held = temporary();
  return {{fmt::format("({} = {})", held, value.as_argument())}, {held}};
}

}  // namespace ferry::transpile::javascript

ferry::transpile::translation ferry::transpile::to_javascript(const std::vector<const definition*>& functions) {
  return javascript::script(functions).finish();
}
