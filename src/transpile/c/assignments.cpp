#include <algorithm>

#include "transpile/c/function.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

int depth_of(const type& given) {
  int deepest = 0;
  for (const type& part : given.parts) deepest = std::max(deepest, depth_of(part));
  return deepest + 1;
}

bool holds(const type& given, kind wanted) {
  return given.is == wanted || (given.is != kind::pointer && std::ranges::any_of(given.parts, [&](const type& part) {
                                  return holds(part, wanted);
                                }));
}

}  // namespace

variable& function::variable_for(const syntax& target, const type& needed, bool declares) {
  const std::string& name = target.id();
  variable* known = find_variable(name);
  if (known != nullptr && (known->is_declared || (needed.is == kind::foreign && !declares))) return *known;
  if (holds(needed, kind::foreign))
    refuse(target, "the type of '{0}' cannot be inferred from this; declare it, as in `{0} = new_float(...)`", name);
  constexpr int deepest = 6;
  if (depth_of(needed) > deepest) refuse(target, "'{}' is nested over {} deep; keep it flat", name, deepest);
  if (known == nullptr) {
    all_.note_change();
    type first = declares ? needed : widened(needed);
    first.qualifiers.clear();
    return own_.variables.emplace_back(
        variable{name, add_unique(symbols_, c_name(name, false)), first, declares, out_.depth > 1});
  }
  // A declaration counts only in a first assignment, or to cast a pointer parameter.
  const bool takes_declaration = declares && parameter_symbols_.contains(name) && !known->type.is_number();
  const std::optional<type> both = takes_declaration ? needed : join(known->type, needed);
  if (!both)
    refuse(target, "'{}' holds {}, and this gives it {}; use another name", name, describe(known->type),
           describe(needed));
  if (*both != known->type) all_.note_change();
  known->type = *both;
  return *known;
}

wish function::wish_of(const syntax& target) {
  const variable* local = find_variable(target.id());
  if (local == nullptr || !local->is_declared || !local->type.is_whole() || local->type.is_bool()) return {};
  return {true, size_of(local->type.number) <= 4};
}

void function::store(const value& place, const value& given, const syntax& at) {
  if (place.type.is == kind::list) {
    if (given.parts.empty() || std::ssize(given.parts) != place.type.length) {
      refuse(at, "in {} a list has one name and one length; write its elements out", target_name());
    }
    std::vector<std::string> no_steps;
    const std::vector<value> places = parts_of(place, no_steps);
    const bool repeats = std::ranges::all_of(
        given.parts, [&](const value& each) { return each.constant && each.code == given.parts[0].code; });
    if (repeats && places.size() > 4) {
      const std::string k = temporary(plain(dtype::int64), "k").code;
      out_.line(fmt::format("for ({0} = 0; {0} < {1}; ++{0}) {2}[{0}] = {3};", k, places.size(), place.code,
                            assignable(given.parts[0], places[0].type, at).code));
      return;
    }
    const value held = given.parts.size() > 1 ? kept_now(given) : given;
    for (std::size_t k = 0; k < places.size(); ++k) store(places[k], held.parts[k], at);
    return;
  }
  if (given.type.is == kind::pointer || given.type.is == kind::list)
    note_write(given);  // it may be written by its new name
  for (const std::string& step : storing(place, given, at)) out_.line(step + ';');
}

std::vector<std::string> function::storing(const value& place, const value& given, const syntax& at) {
  std::vector steps{fmt::format("{} = {}", place.code, assignable(given, place.type, at).as_argument())};
  if (!place.length.empty()) {
    const std::optional<value> length = length_of(given);
    const bool counts_alike = length && given.type.parts[0].is_number() == place.type.parts[0].is_number() &&
                              given.type.parts[0].number == place.type.parts[0].number;
    steps.push_back(fmt::format("{} = {}", place.length, counts_alike ? length->code : "-1"));
  }
  return steps;
}

/// A list takes the type of what is stored in it.
void function::widen_list(const syntax& target, const type& element) {
  const syntax* root = &target;
  type needed = element;
  for (; root->is("Subscript"); root = &(*root)["value"]) needed = {.is = kind::list, .parts = {needed}};
  if (const variable* local = find_variable(root->id());
      local != nullptr && local->type.is == kind::list && !parameter_symbols_.contains(local->name)) {
    const type* had = &local->type;
    for (type* wanted = &needed; wanted->is == kind::list && had->is == kind::list;
         wanted = wanted->parts.data(), had = had->parts.data()) {
      wanted->length = had->length;
    }
    variable_for(*root, needed);
  }
}

void function::assign(const syntax& target, const value& given) {
  if (target.is("Name")) {
    const variable& local = variable_for(target, given.type);
    if (local.type.is == kind::nothing && !given.constant)
      refuse(target, "this gives no value; return one from the function");
    if (local.type.is == kind::list && parameter_symbols_.contains(local.name))
      refuse(target, "'{}' is the caller's list, and {} would overwrite it; use another name", local.name,
             target_name());
    store(read(local), given, target);
    return;
  }
  if (target.is("Tuple") || target.is("List")) {
    const std::vector<syntax>& targets = target.list("elts");
    std::vector<std::string> no_steps;
    const bool is_sequence = given.type.is == kind::tuple || given.type.is == kind::list;
    const bool are_new = std::ranges::all_of(targets, [&](const syntax& each) {
      const variable* local = find_variable(each.id());
      const auto is_read = [&](const value& part) {
        return part.code.find(local->symbol) != std::string::npos || !part.parts.empty();
      };
      return local != nullptr && !given.parts.empty() && std::ranges::none_of(given.parts, is_read);
    });
    const std::vector<value> parts =
        is_sequence ? parts_of(are_new ? given : kept_now(given, true), no_steps) : std::vector<value>();
    if (parts.size() != targets.size())
      refuse(target, "{} cannot be unpacked into {} names; give as many values", describe(given.type), targets.size());
    for (std::size_t k = 0; k < parts.size(); ++k)
      assign(targets[k], given.type.is == kind::list ? kept_now(parts[k], true) : parts[k]);
    return;
  }
  if (target.is("Starred")) refuse_syntax(target);
  widen_list(target, given.type);
  const value held = given.has_effects ? kept_now(given) : given;
  const value place = expression(target);
  store_in(place, held, target);
}

void function::store_in(const value& place, const value& given, const syntax& target) {
  if (place.type.is == kind::array) refuse(target, "this is a whole row; give an index for each axis");
  const bool is_member = target.is("Attribute") && !is_loop();
  if (place.owner.empty() && !is_member && place.type.is != kind::foreign) {
    refuse(target, "this cannot be changed in {}; store into an array, or a list of the function's own", target_name());
  }
  if (const variable* whole = find_variable(place.owner); whole != nullptr) {
    if (whole->type.is == kind::pointer && whole->type.parts[0].qualifiers.ends_with("const ")) {
      refuse(target, "'{}' points to const; remove `const:` from its type", whole->name);
    }
    const bool narrows = whole->type.is == kind::list && place.type.is_whole() && given.type.is_real();
    if (narrows && parameter_symbols_.contains(whole->name))
      refuse(target, "'{}' is a list of integers; let the caller fill it with 0.0", whole->name);
  }
  note_write(place);
  store(place, fitting(given, place.type, target), target);
}

void function::declaration(const syntax& target, const type& declared, const syntax& initial) {
  const variable& local = variable_for(target, declared, true);
  if (!initial) return;
  const value given = expression(initial, wish_of(target));
  store(read(local), declared == local.type ? given : convert(given, declared, initial), initial);
}

void function::assignment(const syntax& node) {
  const syntax& given = node["value"];
  if (node.is("AnnAssign")) {
    const std::optional<type> declared =
        node["target"].is("Name") ? annotated_type(source_, node["annotation"], all_.target) : std::nullopt;
    if (declared) {
      declaration(node["target"], *declared, given);
    } else if (given) {
      assign(node["target"], expression(given));
    }
    return;
  }
  const std::vector<syntax>& targets = node.list("targets");
  const std::string& maker = given["func"].id();
  const bool declares = !is_loop() && maker.starts_with("new_") && targets.size() == 1 && targets[0].is("Name");
  if (declares && given.list("args").empty()) {
    declaration(targets[0], type_from_string(source_, given, maker.substr(4), all_.target), {});
    return;
  }
  value made = expression(given, targets.size() == 1 ? wish_of(targets[0]) : wish());
  if (declares) variable_for(targets[0], made.type, true);
  if (targets.size() > 1) made = kept_now(made, true);
  for (const syntax& target : targets) assign(target, made);
}

void function::augmented_assignment(const syntax& node) {
  const syntax& target = node["target"];
  const std::string& op = node["op"].kind;
  const wish wanted{wish_of(target).integer};
  const value place = target.is("Subscript") ? subscript(target, true) : expression(target);
  value result = binary(op, place, expression(node["value"], wanted), node, wanted);
  const std::size_t start = out_.text.size();
  if (target.is("Name")) {
    assign(target, result);
  } else {
    widen_list(target, result.type);
    store_in(place, result, target);
  }
  const std::string spelled_out = fmt::format("{0} = {0} {1} ", place.code, symbol_of(op));
  const std::size_t found = out_.text.find(spelled_out, start);
  if (found != std::string::npos && is_among(op, "Add Sub Mult") && place.code.find("FERRY_") == std::string::npos) {
    out_.text.replace(found, spelled_out.size(), fmt::format("{} {}= ", place.code, symbol_of(op)));
  }
}

}  // namespace ferry::transpile::c
