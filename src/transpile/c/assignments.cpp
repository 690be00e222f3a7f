#include "transpile/c/assignments.hpp"

#include <algorithm>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/indexing.hpp"
#include "transpile/c/integers.hpp"
#include "transpile/c/mixed.hpp"
#include "transpile/c/numeric_functions.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/c/variables.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

const syntax& root_of(const syntax& target) {
  const syntax* root = &target;
  while (root->is("Subscript") || root->is("Attribute")) root = &(*root)["value"];
  return *root;
}

context context_of(function& in, const syntax& target) {
  const type* declared = in.own.tree.declared(target.id());
  if (declared == nullptr || !declared->is_whole() || declared->is_bool()) return {};
  return {true, size_of(declared->number) <= 4};
}

/// C cuts what is stored in a declared integer or through a pointer. Only a long stands for one of Python's.
void note_cut(function& in, const syntax& given, const type& its_type, const syntax& target) {
  const syntax& root = root_of(target);
  std::optional<type> stored;
  if (const type* declared = in.own.tree.declared(target.id())) stored = *declared;
  if (target.is("Subscript") && &root == &target["value"] && in.is_local(root.id())) {
    const std::optional<type> whole = in.own.tree.seen_by(root);
    if (whole && whole->is == kind::pointer) stored = whole->parts[0];
  }
  const bool cuts = stored && stored->is_whole() && !stored->is_bool() && stored->number != dtype::int64;
  in.own.tree.cut(given, cuts && holds_integers(its_type) ? demand{64} : demand());
}

void note_bound(function& in, const std::string& name) {
  if (const expr flag = flag_of(in, name); !flag.empty()) in.evaluate(assigning(flag, int_literal(1)));
}

/// Whether a store to the name may change what the expression gives.
bool may_read(const function& in, const expr& given, const std::string& name) {
  return in.own.tree.is_pinned(name) || contains(given, [&](const expr_node& each) {
           return each.is == expr_kind::verbatim ||
                  (each.is == expr_kind::local && std::get<std::string>(each.value) == name);
         });
}

/// `x = x + y` as `x += y`, where the user wrote that.
expr as_written(const function& in, const expr& store) {
  const std::string& op = (*in.statement)["op"].kind;
  const expr& place = store.node().operands[0];
  const expr_node& result = store.node().operands[1].node();
  const bool updates = wraps_alike(op) && result.is == expr_kind::binary && result.text == symbol_of(op) &&
                       are_same(result.operands[0], place, in.all.target) &&
                       !contains(place, [](const expr_node& each) { return each.is == expr_kind::intrinsic; });
  return updates ? assigning(place, result.operands[1], result.text + '=') : store;
}

void store(function& in, const value& place, const value& given, const syntax& at) {
  if (place.type.is == kind::list) {
    if (given.parts.empty() || std::ssize(given.parts) != place.type.length) {
      in.refuse(at, "in {} a list has one name and one length; write its elements out", in.target_name());
    }
    const value held = given.parts.size() > 1 ? kept_now(in, given) : given;
    const value row = kept_now(in, place);
    std::vector<expr> no_steps;
    const std::vector<value> places = parts_of(in, row, no_steps);
    const bool repeats = std::ranges::all_of(
        given.parts, [&](const value& each) { return each.constant && are_same(each, given.parts[0], in.all.target); });
    if (repeats && places.size() > 4) {
      const value k = in.temporary(plain(dtype::int64), "k");
      const expr each = assigning(element_of(row, k), assignable(in, given.parts[0], places[0].type, at));
      return in.emit({stmt_kind::fill, {k, int_literal(std::ssize(places)), each}});
    }
    for (std::size_t k = 0; k < places.size(); ++k)
      store(in, places[k], in.is_loop() ? held.parts[k] : exactly(in, held.parts[k], places[k].type, at), at);
    return;
  }
  if (place.type.is == kind::nothing) return;
  if (given.type.is == kind::pointer || given.type.is == kind::list)
    in.note_write(given);  // it may be written by its new name
  for (const expr& step : storing(in, place, given, at)) in.evaluate(as_written(in, step));
}

void store_in(function& in, const value& place, const value& given, const syntax& target) {
  const bool is_member = target.is("Attribute") && !in.is_loop();
  if (place.owner.empty() && !is_member && place.type.is != kind::foreign) {
    in.refuse(target, "this cannot be changed in {}; store into an array, or a list of the function's own",
              in.target_name());
  }
  const syntax& root = root_of(target);
  const type whole = in.is_local(root.id()) ? in.own.tree.seen_by(root).value_or(type()) : type();
  if (whole.is == kind::pointer && whole.parts[0].qualifiers.ends_with("const "))
    in.refuse(target, "'{}' points to const; remove `const:` from its type", root.id());
  if (whole.is == kind::list && in.is_parameter(root.id()) && place.type.is_whole() && collapsed(given.type).is_real())
    in.refuse(target, "'{}' is a list of integers; let the caller fill it with 0.0", root.id());
  in.note_write(place);
  store(in, place,
        whole.is == kind::list && !in.is_loop() ? exactly(in, given, place.type, target)
                                                : as_stored(in, given, place.type, target),
        target);
}

void declare_and_assign(function& in, const syntax& target, const type& declared, const syntax& initial) {
  declare(in, target, declared);
  if (!initial) {
    bind(in, target, declared);
    note_bound(in, target.id());
    return;
  }
  const value given = expression(in, initial, context_of(in, target));
  note_cut(in, initial, given.type, target);
  assign(in, target, in.own.tree.declared(target.id()) != nullptr ? given : convert(in, given, declared, initial));
}

/// `a[k] = max(a[k], x)` can be made atomic only if it compares in the element's type. Converting x first gives the
/// same result, where that conversion keeps the order. False for any other statement.
bool update_extreme(function& in, const syntax& target, const syntax& call) {
  const std::vector<syntax>& given = call.list("args");
  if (!in.is_loop() || !target.is("Subscript") || given.size() != 2 || call["keywords"]) return false;
  const outside callee = look_up(in, call["func"]);
  const std::size_t own = are_alike(given[0], target) ? 0 : 1;
  if (callee.is != outside::form::builtin || !is_among(callee.text, "min max") || !are_alike(given[own], target))
    return false;
  const int effects = in.effects;
  const value element = expression(in, target);
  value rival = expression(in, given[1 - own]);
  const type& stored = element.type;

  if (effects != in.effects || !element.owner.starts_with('#') || !converts_in_order(rival.type, stored)) return false;
  if (stored.is_whole() && !fits_exactly(rival.type, stored.number)) {
    // A rival that loses to every element need not fit.
    const interval limits = limits_of(stored.number);
    const wide weakest = callee.text == "max" ? limits.low : limits.high;
    rival = extreme(in, callee.text, {constant(in, as_literal(weakest), call), rival}, call);
  }
  std::vector<value> operands(2, kept_now(in, convert(in, fitting(in, rival, stored, call), stored, call)));
  const value place = operands[own] = subscript(in, target, kept_indices::with_steps);
  store_in(in, place, with_helper(in, "py_" + callee.text, operands, stored), target);
  return true;
}

void update(function& in, const syntax& node, const value& place, const value& operand, context wanted) {
  const syntax& target = node["target"];
  const std::string& op = node["op"].kind;
  const value result = binary(in, op, place, operand, node, wanted);

  if (target.is("Name")) return assign(in, target, result);
  widen_list(in, target, result.type);
  const std::string overflow = node["overflow"].text();
  const bool may_not_fit = is_signed_integer(place.type.number) && result.type.number != place.type.number;
  if (!is_among(overflow, "wraps raises_later") || !may_not_fit) return store_in(in, place, result, target);
  const value held = kept_now(in, result, true);
  store_in(in, place, wrapped(in, held, place.type, target), target);
  if (overflow == "raises_later") kept_now(in, as_stored(in, held, place.type, target));
}

}  // namespace

std::vector<expr> storing(function& in, const value& place, const value& given, const syntax& at) {
  std::vector steps{assigning(place, assignable(in, given, place.type, at))};
  if (!place.length.empty()) {
    const std::optional<value> length = length_of(given);
    const bool counts_alike = length && given.type.parts[0].is_number() == place.type.parts[0].is_number() &&
                              given.type.parts[0].number == place.type.parts[0].number;
    steps.push_back(assigning(place.length, counts_alike ? expr(*length) : int_literal(-1)));
  }
  return steps;
}

void assign(function& in, const syntax& target, const value& given) {
  if (target.is("Name")) {
    const std::string& name = target.id();
    const value place = bind(in, target, given.type);
    if (place.type.is == kind::nothing && !given.constant)
      in.refuse(target, "this gives no value; return one from the function");
    if (place.type.is == kind::list && in.is_parameter(name))
      in.refuse(target, "'{}' is the caller's list, and {} would overwrite it; use another name", name,
                in.target_name());
    const bool is_cut =
        in.own.tree.declared(name) != nullptr && place.type.is_whole() && place.type.number != dtype::int64;
    store(in, place, is_cut ? low_bits(in, given) : given, target);
    if ((given.is_fixed || given.slot) && in.own.tree.declared(name) == nullptr) in.invariants[target.number] = given;
    note_bound(in, name);
    return;
  }
  if (target.is("Tuple") || target.is("List")) {
    const std::vector<syntax>& targets = target.list("elts");
    std::vector<expr> no_steps;
    const bool is_sequence = given.type.is == kind::tuple || given.type.is == kind::list;
    const bool are_new = std::ranges::all_of(targets, [&](const syntax& each) {
      const auto is_read = [&](const value& part) { return may_read(in, part, each.id()) || !part.parts.empty(); };
      return each.is("Name") && !given.parts.empty() && std::ranges::none_of(given.parts, is_read);
    });
    std::vector<value> parts =
        is_sequence ? parts_of(in, are_new ? given : kept_now(in, given, true), no_steps) : std::vector<value>();
    if (parts.size() != targets.size())
      in.refuse(target, "{} cannot be unpacked into {} names; give as many values", describe(given.type),
                targets.size());
    // The targets may be elements of the list itself.
    if (given.type.is == kind::list) {
      for (value& part : parts) part = kept_now(in, part, true);
    }
    for (std::size_t k = 0; k < parts.size(); ++k) assign(in, targets[k], parts[k]);
    return;
  }
  if (target.is("Starred")) in.refuse_syntax(target);
  widen_list(in, target, given.type);
  // Python computes the value before the indices.
  const value place = expression(in, target);
  store_in(in, place, given.has_effects || place.has_effects ? kept_now(in, given, true) : given, target);
}

void assignment(function& in, const syntax& node) {
  const syntax& given = node["value"];
  if (node.is("AnnAssign")) {
    const std::optional<type> declared =
        node["target"].is("Name") ? annotated_type(in.source, node["annotation"], in.all.target) : std::nullopt;
    if (declared) {
      declare_and_assign(in, node["target"], *declared, given);
    } else if (given) {
      assign(in, node["target"], expression(in, given));
    }
    return;
  }
  const std::vector<syntax>& targets = node.list("targets");
  const std::string& maker = given["func"].id();
  const bool declares = !in.is_loop() && maker.starts_with("new_") && targets.size() == 1 && targets[0].is("Name");
  if (declares && given.list("args").empty()) {
    declare_and_assign(in, targets[0], type_from_string(in.source, given, maker.substr(4), in.all.target), {});
    return;
  }
  if (targets.size() == 1 && update_extreme(in, targets[0], given)) return;
  value made = expression(in, given, targets.size() == 1 ? context_of(in, targets[0]) : context());
  if (declares) declare(in, targets[0], made.type);
  if (targets.size() == 1) note_cut(in, given, made.type, targets[0]);
  if (targets.size() > 1 && made.type.is == kind::list)
    in.refuse(given, "in {} a list has one name; give each its own", in.target_name());
  if (targets.size() > 1) made = kept_now(in, made, true);
  for (const syntax& target : targets) assign(in, target, made);
}

void augmented_assignment(function& in, const syntax& node) {
  const syntax& target = node["target"];
  const context wanted{context_of(in, target).integer};
  const int effects = in.effects;
  const value operand = expression(in, node["value"], wanted);
  const bool operand_writes = effects != in.effects;
  const value place = target.is("Subscript")
                          ? subscript(in, target, operand.has_effects ? kept_indices::all : kept_indices::with_steps)
                          : expression(in, target);
  note_mask(in, node["op"].kind, place, target, operand, node["value"]);
  note_cut(in, node, holds_integers(place.type) ? operand.type : place.type, target);
  if (!place.owner.starts_with('#') || operand_writes) return update(in, node, place, operand, wanted);

  // The compiler makes an element's update atomic where it must, if that is just a load, an operation and a store.
  const bool is_one_type = operand.type.is != kind::mixed;
  const value held =
      is_one_type && operand.also_as && operand.also_as->first == promote(place.type, operand.type).number
          ? kept_now(in, cast(in, operand, firm(operand.also_as->first)))
          : kept_now(in, operand);
  if (is_one_type) return update(in, node, place, held, wanted);
  stmt made{stmt_kind::branch};
  for (const typed_case& each : cases_of(in, {held}, node)) {
    made.operands.push_back(each.condition);
    made.bodies.push_back(in.nested([&] { update(in, node, place, each.operands[0], wanted); }));
  }
  made.operands.pop_back();
  in.emit(std::move(made));
}

}  // namespace ferry::transpile::c
