#include <algorithm>

#include "transpile/c/function.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

const syntax& root_of(const syntax& target) {
  const syntax* root = &target;
  while (root->is("Subscript") || root->is("Attribute")) root = &(*root)["value"];
  return *root;
}

}  // namespace

wish function::wish_of(const syntax& target) {
  const type* declared = own_.tree.declared(target.id());
  if (declared == nullptr || !declared->is_whole() || declared->is_bool()) return {};
  return {true, size_of(declared->number) <= 4};
}

/// C cuts what is stored in a declared integer or through a pointer. Only a long stands for one of Python's.
void function::note_cut(const syntax& given, const type& its_type, const syntax& target) {
  const syntax& root = root_of(target);
  std::optional<type> stored;
  if (const type* declared = own_.tree.declared(target.id())) stored = *declared;
  if (target.is("Subscript") && &root == &target["value"] && is_local(root.id())) {
    const std::optional<type> whole = own_.tree.seen_by(root);
    if (whole && whole->is == kind::pointer) stored = whole->parts[0];
  }
  const bool cuts = stored && stored->is_whole() && !stored->is_bool() && stored->number != dtype::int64;
  own_.tree.cut(given, cuts && holds_integers(its_type) ? demand{64} : demand());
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
                            assignable(given.parts[0], places[0].type, at).as_argument()));
      return;
    }
    const value held = given.parts.size() > 1 ? kept_now(given) : given;
    for (std::size_t k = 0; k < places.size(); ++k)
      store(places[k], is_loop() ? held.parts[k] : exactly(held.parts[k], places[k].type, at), at);
    return;
  }
  if (place.type.is == kind::nothing) return;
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

void function::assign(const syntax& target, const value& given) {
  if (target.is("Name")) {
    const std::string& name = target.id();
    const value place = bind(target, given.type);
    if (place.type.is == kind::nothing && !given.constant)
      refuse(target, "this gives no value; return one from the function");
    if (place.type.is == kind::list && is_parameter(name))
      refuse(target, "'{}' is the caller's list, and {} would overwrite it; use another name", name, target_name());
    const bool is_cut =
        own_.tree.declared(name) != nullptr && place.type.is_whole() && place.type.number != dtype::int64;
    store(place, is_cut ? low_bits(given) : given, target);
    if ((given.is_fixed || given.slot) && own_.tree.declared(name) == nullptr) invariants_[target.number] = given;
    if (const std::string flag = flag_of(name); !flag.empty()) out_.line(flag + " = 1;");
    return;
  }
  if (target.is("Tuple") || target.is("List")) {
    const std::vector<syntax>& targets = target.list("elts");
    std::vector<std::string> no_steps;
    const bool is_sequence = given.type.is == kind::tuple || given.type.is == kind::list;
    const bool are_new = std::ranges::all_of(targets, [&](const syntax& each) {
      const auto is_read = [&](const value& part) {
        return part.code.find(c_name(each.id(), false)) != std::string::npos || !part.parts.empty();
      };
      return each.is("Name") && !given.parts.empty() && std::ranges::none_of(given.parts, is_read);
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
  const bool is_member = target.is("Attribute") && !is_loop();
  if (place.owner.empty() && !is_member && place.type.is != kind::foreign) {
    refuse(target, "this cannot be changed in {}; store into an array, or a list of the function's own", target_name());
  }
  const syntax& root = root_of(target);
  const type whole = is_local(root.id()) ? own_.tree.seen_by(root).value_or(type()) : type();
  if (whole.is == kind::pointer && whole.parts[0].qualifiers.ends_with("const "))
    refuse(target, "'{}' points to const; remove `const:` from its type", root.id());
  if (whole.is == kind::list && is_parameter(root.id()) && place.type.is_whole() && collapsed(given.type).is_real())
    refuse(target, "'{}' is a list of integers; let the caller fill it with 0.0", root.id());
  note_write(place);
  store(
      place,
      whole.is == kind::list && !is_loop() ? exactly(given, place.type, target) : as_stored(given, place.type, target),
      target);
}

void function::declaration(const syntax& target, const type& declared, const syntax& initial) {
  declare(target, declared);
  if (!initial) {
    bind(target, declared);
    if (const std::string flag = flag_of(target.id()); !flag.empty()) out_.line(flag + " = 1;");
    return;
  }
  const value given = expression(initial, wish_of(target));
  note_cut(initial, given.type, target);
  assign(target, own_.tree.declared(target.id()) != nullptr ? given : convert(given, declared, initial));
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
  if (targets.size() == 1 && update_extreme(targets[0], given)) return;
  value made = expression(given, targets.size() == 1 ? wish_of(targets[0]) : wish());
  if (declares) declare(targets[0], made.type);
  if (targets.size() == 1) note_cut(given, made.type, targets[0]);
  if (targets.size() > 1 && made.type.is == kind::list)
    refuse(given, "in {} a list has one name; give each its own", target_name());
  if (targets.size() > 1) made = kept_now(made, true);
  for (const syntax& target : targets) assign(target, made);
}

/// `a[k] = max(a[k], x)` can be made atomic only if it compares in the element's type. Converting x first gives the
/// same result, where that conversion keeps the order. False for any other statement.
bool function::update_extreme(const syntax& target, const syntax& call) {
  const std::vector<syntax>& given = call.list("args");
  if (!is_loop() || !target.is("Subscript") || given.size() != 2 || call["keywords"]) return false;
  const outside callee = look_up(call["func"]);
  const std::size_t own = are_alike(given[0], target) ? 0 : 1;
  if (callee.is != outside::form::builtin || !is_among(callee.text, "min max") || !are_alike(given[own], target))
    return false;
  const int effects = effects_;
  const value element = expression(target);
  value rival = expression(given[1 - own]);
  const type& stored = element.type;
  const auto keeps_order = [&](const type& each) {
    return each.is_real() || each.is_plain_whole() ||
           (each.is_whole() && (stored.is_real() || fits_exactly(each, stored.number)));
  };
  if (effects != effects_ || !element.owner.starts_with('#') || stored.is_bool() || stored.is_complex() ||
      !std::ranges::all_of(alternatives_of(rival.type), keeps_order)) {
    return false;
  }
  if (stored.is_whole() && !fits_exactly(rival.type, stored.number)) {
    // A rival that loses to every element need not fit.
    const interval limits = limits_of(stored.number);
    const wide weakest = callee.text == "max" ? limits.low : limits.high;
    rival = extreme(callee.text, {constant(as_literal(weakest), call), rival}, call);
  }
  std::vector<value> operands(2, kept_now(convert(fitting(rival, stored, call), stored, call)));
  const value place = operands[own] = subscript(target, true);
  store_in(place, with_helper("py_" + callee.text, operands, stored), target);
  return true;
}

void function::augmented_assignment(const syntax& node) {
  const syntax& target = node["target"];
  const wish wanted{wish_of(target).integer};
  const value place = target.is("Subscript") ? subscript(target, true) : expression(target);
  const int effects = effects_;
  const value operand = expression(node["value"], wanted);
  note_mask(node["op"].kind, place, target, operand, node["value"]);
  note_cut(node, holds_integers(place.type) ? operand.type : place.type, target);
  if (!place.owner.starts_with('#') || effects != effects_) return update(node, place, operand, wanted);

  // The compiler makes an element's update atomic where it must, if that is just a load, an operation and a store.
  const bool is_one_type = operand.type.is != kind::mixed;
  const value held =
      is_one_type && operand.also_as && operand.also_as->first == promote(place.type, operand.type).number
          ? kept_now(cast(operand, firm(operand.also_as->first)))
          : kept_now(operand);
  const std::vector<typed_case> cases = cases_of({held}, node);
  for (const typed_case& each : cases) {
    if (&each != &cases.front())
      out_.reopen(&each == &cases.back() ? "else" : fmt::format("else if ({})", each.condition.code));
    if (&each == &cases.front() && !is_one_type) out_.open(fmt::format("if ({})", each.condition.code));
    update(node, place, each.operands[0], wanted);
  }
  if (!is_one_type) out_.close();
}

void function::update(const syntax& node, const value& place, const value& operand, wish wanted) {
  const syntax& target = node["target"];
  const std::string& op = node["op"].kind;
  const value result = binary(op, place, operand, node, wanted);
  const std::size_t start = out_.text.size();
  if (target.is("Name")) {
    assign(target, result);
  } else {
    widen_list(target, result.type);
    store_in(place, result, target);
  }
  const std::string spelled_out = fmt::format("{0} = {0} {1} ", place.code, symbol_of(op));
  const std::size_t found = out_.text.find(spelled_out, start);
  if (found != std::string::npos && is_among(op, "Add Sub Mult") &&
      result.binds == infix(place, symbol_of(op), place).binds && place.code.find("FERRY_") == std::string::npos) {
    out_.text.replace(found, spelled_out.size(), fmt::format("{} {}= ", place.code, symbol_of(op)));
  }
}

}  // namespace ferry::transpile::c
