#include "transpile/c/loops.hpp"

#include <algorithm>

#include "transpile/c/arithmetic.hpp"
#include "transpile/c/assignments.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/indexing.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/c/statements.hpp"
#include "transpile/c/variables.hpp"

namespace ferry::transpile::c {
namespace {

bool has(const std::vector<std::string>& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

/// Its degree in the counter, if it is a sum of products of that and of names that the body leaves alone; else -1.
int degree_of(const syntax& node, const std::string& counter, const std::vector<std::string>& changed) {
  if (node.is("Constant")) return 0;
  if (node.is("Name")) return has(changed, node.id()) ? -1 : node.id() == counter ? 1 : 0;
  if (node.is("UnaryOp") && node["op"].is("USub")) return degree_of(node["operand"], counter, changed);
  const std::string& op = node["op"].kind;
  if (!node.is("BinOp") || (op != "Add" && op != "Sub" && op != "Mult")) return -1;
  const int left = degree_of(node["left"], counter, changed);
  const int right = degree_of(node["right"], counter, changed);
  return std::min(left, right) < 0 ? -1 : op == "Mult" ? left + right : std::max(left, right);
}

struct range {
  value first, stop, step;
};
using index_tests = std::vector<std::pair<const syntax*, expr>>;

range bounds_of(function& in, const syntax& node, const syntax& loop) {
  const std::vector<syntax>& given = node.list("args");
  if (given.empty() || given.size() > 3) in.refuse(node, "range was given {} arguments; give it 1 to 3", given.size());
  const std::vector<std::string> changed = bound_names(loop);
  std::vector<value> bounds;
  for (const syntax& each : given) {
    const value bound = whole_number(in, each, "a bound of range");
    const int degree = degree_of(each, "", changed);
    bounds.push_back(degree == 0 && !bound.is(expr_kind::sequence) ? bound : kept_now(in, bound, true));
    if (bounds.back().type.number == dtype::uint32 || bounds.back().type.number == dtype::uint64)
      bounds.back() = cast(in, bounds.back(), plain(dtype::int64));
  }
  if (bounds.size() == 1) bounds.insert(bounds.begin(), integer(0));
  if (bounds.size() == 2) bounds.push_back(integer(1));
  const std::int64_t* step = bounds[2].known_integer();
  constexpr const char* zero_step = "the step of range is zero; give it another";
  if (step != nullptr && *step == 0) in.refuse(given[2], zero_step);
  if (step == nullptr && in.all.is_checked) {
    bounds[2] = kept_now(in, {call_of(intrinsic::nonzero, {in.add_check(given[2], "ValueError", zero_step), bounds[2]}),
                              plain_integer(range_of(bounds[2].type))});
  }
  return {bounds[0], bounds[1], bounds[2]};
}

/// Whether the last step may carry the counter out of 64 bits.
bool may_leave_64_bits(const range& over) {
  const interval stop = range_of(over.stop.type);
  const interval step = range_of(over.step.type);
  if (step.magnitude() <= small_step && range_of(over.first.type).magnitude() <= out_of_reach) return false;
  const interval all = limits_of(dtype::int64);
  return stop.high - 1 + step.high > all.high || stop.low + 1 + step.low < all.low;
}

void count(function& in, const syntax& node, const range& over, const value& counter,
           const std::function<void()>& start_of_body) {
  const std::int64_t* step = over.step.known_integer();
  const expr below = infix(counter, "<", over.stop);
  const expr above = infix(counter, ">", over.stop);
  expr goes_on = step == nullptr ? choice(infix(over.step, ">", int_literal(0)), below, above)
                 : *step > 0     ? below
                                 : above;
  // After an overflow a work-item's bound may be anything.
  const wide reach = std::max(range_of(over.first.type).magnitude(), range_of(over.stop.type).magnitude());
  const bool may_be_made_up =
      in.all.is_checked && in.all.target == target::opencl && !in.all.waits_for_group && reach > wide{1} << 61;
  const expr first = may_be_made_up ? choice(call_of(intrinsic::has_failed), over.stop, over.first) : expr(over.first);
  expr start = assigning(counter, first);
  expr next = assigning(counter, over.step, "+=");
  if (in.all.is_checked && may_leave_64_bits(over)) {
    // The counter is then beyond its stop too, so the loop ends.
    const value is_past = in.temporary(plain(dtype::boolean), "past");
    const auto word = [](const expr& each) { return cast_to(firm(dtype::uint64), each); };
    start = in_order({assigning(is_past, int_literal(0))}, start);
    goes_on = infix(prefix("!", is_past), "&&", goes_on);
    const expr sum = cast_to(firm(dtype::int64), infix(word(counter), "+", word(over.step)));
    const expr overflows = call_of(intrinsic::add_overflows,
                                   {cast(in, counter, plain(dtype::int64)), cast(in, over.step, plain(dtype::int64))});
    next = in_order({assigning(is_past, overflows)}, assigning(counter, sum));
  }
  if (node["is_simd"]) {
    const value sum = node["sum"] ? read(in, node["sum"], true) : value();
    if (!node["sum"]) in.emit({stmt_kind::simd});
    if (sum.type.is_real()) in.emit({stmt_kind::simd, {sum}});
  }
  stmt made{stmt_kind::for_loop, {start, goes_on, next}};
  made.bodies.push_back(in.nested([&] {
    poll(in);
    start_of_body();
    block(in, node.list("body"));
  }));
  in.emit(std::move(made));
}

/// An index that is linear in the counter is inside throughout if it is at both ends.
index_tests tests_before(function& in, const syntax& node, const range& over, const value& counter) {
  index_tests tests;
  const std::int64_t* step = over.step.known_integer();
  if (!in.all.is_checked || in.all.target != target::c99 || step == nullptr || !counter.type.is_whole()) return tests;
  const std::string& name = node["target"].id();
  std::vector<std::string> changed = bound_names(node.list("body"));
  const std::set<std::string>& unsure = in.own.tree.variables().may_be_unbound;
  std::ranges::copy_if(unsure, std::back_inserter(changed), [&](const std::string& each) { return each != name; });
  bool is_innermost = true;
  for (const syntax& statement : node.list("body")) {
    walk(statement, [&](const syntax& each) {
      is_innermost &= !each.is("For") && !each.is("While") && each["func"].id() != "ADDR";
      const std::string& indexed = each["value"].id();
      const int degree = each.is("Subscript") && in.lengths.contains(indexed) && !has(changed, indexed)
                             ? degree_of(each["slice"], name, changed)
                             : -1;
      if (degree != 0 && degree != 1) return true;
      for (const value& end : {over.first, binary(in, "Sub", over.stop, integer(*step > 0 ? 1 : -1), node)}) {
        in.substitutes[name] = cast(in, end, plain(dtype::int64));
        in.overflow_flags.clear();
        const value index = whole_number(in, each["slice"], "an index");
        tests.emplace_back(
            &each, infix(cast_to(firm(dtype::uint64), index), "<", cast_to(firm(dtype::uint64), in.lengths[indexed])));
        for (const expr& flag : in.overflow_flags) tests.emplace_back(&each, prefix("!", flag));
      }
      in.substitutes.clear();
      return true;
    });
  }
  if (!is_innermost) tests.clear();
  return tests;
}

/// The tuple, list or pointer that a loop goes through. It stays the same if the body assigns to a name in it.
value iterated(function& in, const syntax& node, const syntax& loop) {
  const std::vector<std::string> changed = bound_names(loop);
  bool may_change = false;
  walk(node, [&](const syntax& each) { return !(may_change |= has(changed, each.id())); });
  const value whole = expression(in, node);
  if (whole.type.is == kind::list && has(changed, whole.owner)) {
    in.refuse(node, "the loop assigns to '{}' while it goes through that list; give the new list another name",
              shown(whole.owner));
  }
  return kept_now(in, whole, may_change);
}

void for_loop(function& in, const syntax& node) {
  const syntax& target = node["target"];
  const syntax* over = &node["iter"];
  const auto unwrap = [&](std::string_view name) {
    const bool is_call =
        over->is("Call") && look_up(in, (*over)["func"]).text == name && over->list("args").size() == 1;
    if (is_call) over = &(*over)["args"];
    return is_call;
  };
  const bool is_numbered = unwrap("enumerate");
  const bool is_reversed = !is_numbered && unwrap("reversed");
  const bool is_range = over->is("Call") &&
                        (look_up(in, (*over)["func"]).text == "range" || (*over)["func"].id() == "xrange") &&
                        !is_numbered;
  const value whole = is_range ? value() : iterated(in, *over, node);
  const std::optional<value> length = required_length(in, whole, *over);
  if (!is_range && !length)
    in.refuse(*over, "{} cannot loop over {}; loop over range(n)", in.target_name(), describe(whole.type));
  range span = length ? range{integer(0), *length, integer(1)} : bounds_of(in, *over, node);
  if (is_reversed) {
    if (span.step.known_integer() == nullptr || *span.step.known_integer() != 1)
      in.refuse(*over, "this range cannot be reversed here; give it a negative step");
    span = {binary(in, "Sub", span.stop, integer(1), node), binary(in, "Sub", span.first, integer(1), node),
            integer(-1)};
  }
  const type counted = counter_type(span.first.type, span.stop.type, span.step.type);
  const value place = is_range && has_plain_counter(in.source.tree, node) ? bind(in, target, counted) : value();
  const bool is_own_counter = place.type.is_whole() && flag_of(in, target.id()).empty();
  const value counter = is_own_counter ? place : in.temporary(counted, "next");
  const auto start_of_body = [&] {
    if (is_own_counter) return;
    const value item = is_range ? counter : element(in, whole, counter, *over, true);
    assign(in, target, is_numbered ? sequence_of(in, {counter, item}, kind::tuple, *over) : item);
  };
  const auto tests = is_range ? tests_before(in, node, span, counter) : index_tests();
  if (tests.empty()) return count(in, node, span, counter, start_of_body);

  std::vector<expr> distinct;
  expr all;
  for (const auto& [subscript, test] : tests) {
    in.inside.insert(subscript);
    if (std::ranges::any_of(distinct, [&](const expr& each) { return are_same(each, test, in.all.target); })) continue;
    distinct.push_back(test);
    all = all.empty() ? test : infix(all, "&&", test);
  }
  stmt made{stmt_kind::branch, {all}};
  const auto add_version = [&] {
    made.bodies.push_back(in.nested([&] { count(in, node, span, counter, start_of_body); }));
  };
  add_version();
  in.inside.clear();
  add_version();
  in.emit(std::move(made));
}

}  // namespace

/// Ctrl-C jumps out of code that only computes. Code that calls a library might then hold its locks, so it asks.
void poll(function& in) {
  if (in.all.is_checked && in.all.target == target::c99 && in.all.calls_libraries)
    in.evaluate(call_of(intrinsic::poll));
}

void loop(function& in, const syntax& node) {
  const bool needs_flag = node["orelse"] && breaks_out_of(node);
  const expr flag = needs_flag ? in.temporary(plain(dtype::boolean), "broke") : expr();
  if (needs_flag) in.evaluate(assigning(flag, int_literal(0)));
  in.break_flags.push_back(flag);
  if (node.is("For")) {
    for_loop(in, node);
  } else {
    expr test = condition(in, node["test"]);
    // After a failed check a work-item has made-up values, on which the loop may never end.
    if (in.all.is_checked && in.all.target == target::opencl && !in.all.waits_for_group)
      test = infix(prefix("!", call_of(intrinsic::has_failed)), "&&", test);
    stmt made{stmt_kind::while_loop, {test}};
    made.bodies.push_back(in.nested([&] {
      poll(in);
      block(in, node.list("body"));
    }));
    in.emit(std::move(made));
  }
  in.break_flags.pop_back();
  if (!needs_flag) return block(in, node.list("orelse"));
  in.emit({stmt_kind::branch, {prefix("!", flag)}, {body_of(in, node.list("orelse"))}});
}

}  // namespace ferry::transpile::c
