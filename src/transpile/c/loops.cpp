#include <algorithm>

#include "transpile/c/function.hpp"
#include "transpile/typed/operations.hpp"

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

}  // namespace

/// Ctrl-C jumps out of code that only computes. Code that calls a library might then hold its locks, so it asks.
void function::poll() {
  if (all_.is_checked && all_.target == target::c99 && all_.calls_libraries) out_.line("FERRY_POLL();");
}

void function::loop(const syntax& node) {
  const bool needs_flag = node["orelse"] && breaks_out_of(node);
  const std::string flag = needs_flag ? temporary(plain(dtype::boolean), "broke").code : "";
  if (needs_flag) out_.line(flag + " = 0;");
  break_flags_.push_back(flag);
  if (node.is("For")) {
    for_loop(node);
  } else {
    fragment test = condition(node["test"]);
    // After a failed check a work-item has made-up values, on which the loop may never end.
    if (all_.is_checked && all_.target == target::opencl && !all_.waits_for_group)
      test = infix({"!*ferry", binding::unary}, "&&", test);
    out_.open(fmt::format("while ({})", test.as_argument()));
    poll();
    block(node.list("body"));
    out_.close();
  }
  break_flags_.pop_back();
  if (needs_flag) out_.open(fmt::format("if (!{})", flag));
  block(node.list("orelse"));
  if (needs_flag) out_.close();
}

function::range function::bounds_of(const syntax& node, const syntax& loop) {
  const std::vector<syntax>& given = node.list("args");
  if (given.empty() || given.size() > 3) refuse(node, "range was given {} arguments; give it 1 to 3", given.size());
  const std::vector<std::string> changed = bound_names(loop);
  std::vector<value> bounds;
  for (const syntax& each : given) {
    const value bound = whole_number(each, "a bound of range");
    const int degree = degree_of(each, "", changed);
    bounds.push_back(degree == 0 && bound.binds != binding::comma ? bound : kept_now(bound, true));
    if (bounds.back().type.number == dtype::uint32 || bounds.back().type.number == dtype::uint64)
      bounds.back() = cast(bounds.back(), plain(dtype::int64));
  }
  if (bounds.size() == 1) bounds.insert(bounds.begin(), integer(0));
  if (bounds.size() == 2) bounds.push_back(integer(1));
  const std::int64_t* step = bounds[2].known_integer();
  constexpr const char* zero_step = "the step of range is zero; give it another";
  if (step != nullptr && *step == 0) refuse(given[2], zero_step);
  if (step == nullptr && all_.is_checked) {
    bounds[2] = kept_now({call_of("FERRY_NONZERO", {add_check(given[2], "ValueError", zero_step), bounds[2]}),
                          plain_integer(range_of(bounds[2].type))});
  }
  return {bounds[0], bounds[1], bounds[2]};
}

void function::count(const syntax& node, const range& over, const value& counter,
                     const std::function<void()>& start_of_body) {
  const std::int64_t* step = over.step.known_integer();
  const fragment below = infix(counter, "<", over.stop);
  const fragment above = infix(counter, ">", over.stop);
  const fragment goes_on = step == nullptr ? choice(infix(over.step, ">", {"0"}), below, above)
                           : *step > 0     ? below
                                           : above;
  // After an overflow a work-item's bound may be anything.
  const wide reach = std::max(range_of(over.first.type).magnitude(), range_of(over.stop.type).magnitude());
  const bool may_be_made_up =
      all_.is_checked && all_.target == target::opencl && !all_.waits_for_group && reach > wide{1} << 61;
  const fragment first =
      may_be_made_up ? choice({"*ferry", binding::unary}, over.stop, over.first) : fragment(over.first);
  // Only a long step can carry the counter from below its stop to beyond 64 bits.
  const bool is_long = all_.is_checked && range_of(over.step.type).magnitude() > small_step;
  const std::string next =
      is_long ? "= " + binary("Add", counter, over.step, node).as_argument() : "+= " + over.step.as_argument();
  if (node["is_simd"] && all_.is_native) {
    const value sum = node["sum"] ? read(node["sum"]) : value();
    if (!node["sum"]) out_.line("FERRY_INDEPENDENT");
    if (sum.type.is_real()) out_.line(fmt::format("FERRY_SUM({})", sum.code));
  }
  out_.open(fmt::format("for ({0} = {1}; {2}; {0} {3})", counter.code, first.as_argument(), goes_on.code, next));
  poll();
  start_of_body();
  block(node.list("body"));
  out_.close();
}

/// An index that is linear in the counter is inside throughout if it is at both ends.
function::index_tests function::tests_before(const syntax& node, const range& over, const value& counter) {
  index_tests tests;
  const std::int64_t* step = over.step.known_integer();
  if (!all_.is_checked || all_.target != target::c99 || step == nullptr || !counter.type.is_whole()) return tests;
  const std::string& name = node["target"].id();
  std::vector<std::string> changed = bound_names(node.list("body"));
  const std::set<std::string>& unsure = own_.tree.variables().may_be_unbound;
  std::ranges::copy_if(unsure, std::back_inserter(changed), [&](const std::string& each) { return each != name; });
  bool is_innermost = true;
  for (const syntax& statement : node.list("body")) {
    walk(statement, [&](const syntax& each) {
      is_innermost &= !each.is("For") && !each.is("While") && each["func"].id() != "ADDR";
      const std::string& indexed = each["value"].id();
      const int degree = each.is("Subscript") && lengths_.contains(indexed) && !has(changed, indexed)
                             ? degree_of(each["slice"], name, changed)
                             : -1;
      if (degree != 0 && degree != 1) return true;
      std::vector<std::string> ends;
      for (const value& end : {over.first, binary("Sub", over.stop, integer(*step > 0 ? 1 : -1), node)}) {
        substitutes_[name] = cast(end, plain(dtype::int64));
        const value index = whole_number(each["slice"], "an index");
        ends.push_back(
            fmt::format("(unsigned long){} < (unsigned long){}", index.at(binding::primary), lengths_[indexed]));
      }
      substitutes_.clear();
      tests.emplace_back(&each, fmt::format("{}", fmt::join(ends, " && ")));
      return true;
    });
  }
  if (!is_innermost) tests.clear();
  return tests;
}

void function::for_loop(const syntax& node) {
  const syntax& target = node["target"];
  const syntax* over = &node["iter"];
  const auto unwrap = [&](std::string_view name) {
    const bool is_call = over->is("Call") && look_up((*over)["func"]).text == name && over->list("args").size() == 1;
    if (is_call) over = &(*over)["args"];
    return is_call;
  };
  const bool is_numbered = unwrap("enumerate");
  const bool is_reversed = !is_numbered && unwrap("reversed");
  const bool is_range = over->is("Call") &&
                        (look_up((*over)["func"]).text == "range" || (*over)["func"].id() == "xrange") && !is_numbered;
  const value whole = is_range ? value() : kept_now(expression(*over));
  const std::optional<value> length = required_length(whole, *over);
  if (!is_range && !length)
    refuse(*over, "{} cannot loop over {}; loop over range(n)", target_name(), describe(whole.type));
  range span = length ? range{integer(0), *length, integer(1)} : bounds_of(*over, node);
  if (is_reversed) {
    if (span.step.known_integer() == nullptr || *span.step.known_integer() != 1)
      refuse(*over, "this range cannot be reversed here; give it a negative step");
    span = {binary("Sub", span.stop, integer(1), node), binary("Sub", span.first, integer(1), node), integer(-1)};
  }
  const type counted = counter_type(span.first.type, span.stop.type, span.step.type);
  const value place = is_range && has_plain_counter(source_.tree, node) ? bind(target, counted) : value();
  const bool is_own_counter = place.type.is_whole() && flag_of(target.id()).empty();
  const value counter = is_own_counter ? place : temporary(counted, "next");
  const auto start_of_body = [&] {
    if (is_own_counter) return;
    const value item = is_range ? counter : element(whole, counter, *over, true);
    assign(target, is_numbered ? sequence_of({counter, item}, kind::tuple, *over) : item);
  };
  const auto tests = is_range ? tests_before(node, span, counter) : index_tests();
  if (tests.empty()) return count(node, span, counter, start_of_body);

  std::set<std::string> distinct;
  for (const auto& [subscript, test] : tests) {
    inside_.insert(subscript);
    distinct.insert(test);
  }
  out_.open(fmt::format("if ({})", fmt::join(distinct, " && ")));
  count(node, span, counter, start_of_body);
  inside_.clear();
  out_.reopen("else");
  count(node, span, counter, start_of_body);
  out_.close();
}

}  // namespace ferry::transpile::c
