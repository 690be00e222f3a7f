#include <fmt/format.h>

#include "lowering.hpp"

namespace ferry::ocl::arrayfun {
namespace {

void add_assigned_names(const parsed& root, std::set<std::string>& names) {
  const std::size_t targets = root.is == construct::assignment ? root.parts.size() - 1
                              : root.is == construct::for_loop ? 1
                                                               : 0;
  for (std::size_t k = 0; k < targets; ++k) {
    if (root.parts[k].is == construct::name) names.insert(root.parts[k].text);
  }
  for (const parsed& each : root.parts) add_assigned_names(each, names);
}

/// The mark keeps a name such as `class` from being a keyword of C++, and messages leave it out.
std::string in_tree(const std::string& variable) { return variable + "#v"; }

meaning either_of(const meaning& a, const meaning& b) {
  if (a.is_literal()) return a.known->value.is_true() ? a : b;
  if (b.is_literal()) return b.known->value.is_true() ? b : a;
  return computed(make::node("BoolOp", "op", make::node("Or"), "values", statements{a.code, b.code}));
}

}  // namespace

void lowering::emit(syntax made) {
  set_line(made, std::max(at_.line, 1));
  out_.push_back(std::move(made));
}

std::string lowering::temporary() { return fmt::format("value#g{}", temporaries_++); }

meaning lowering::held(const meaning& given) {
  return with_code(given, [&](const syntax& code) {
    const std::string name = temporary();
    emit(make::assign(make::target(name), code));
    return make::name(name);
  });
}

statements lowering::nested(const std::function<void()>& lower) {
  statements outer = std::exchange(out_, {});
  const int line = at_.line;
  std::set<std::string> settled;
  for (const auto& [name, each] : variables_) {
    if (each.is != meaning::form::number && each.is != meaning::form::unsure) settled.insert(name);
  }
  ++depth_;
  lower();
  --depth_;
  for (auto& [name, each] : variables_) {
    if (each.is != meaning::form::number && !settled.contains(name)) each = {.is = meaning::form::unsure};
  }
  at_.line = line;
  return std::exchange(out_, std::move(outer));
}

void lowering::check_rebinding(const std::string& name, bool is_number) {
  if (self_->source->shared.contains(name))
    at_.refuse(fmt::format("it assigns to its parent's '{}', which all elements would share", name));
  const auto old = variables_.find(name);
  const bool is_new = expected_.erase(name) > 0 || old == variables_.end() || old->second.is == meaning::form::unsure;
  if (depth_ > 0 && !is_new && !(is_number && old->second.is == meaning::form::number))
    at_.refuse(fmt::format("'{}' changes in a branch or a loop, and is not always a single number", name));
}

syntax lowering::bind_number(const parsed& target) {
  if (target.is != construct::name) at_.refuse("a kernel assigns only to whole variables, not to elements or fields");
  if (target.text == "~") return make::target(temporary());
  check_rebinding(target.text, true);
  variables_[target.text] = computed(make::name(in_tree(target.text)));
  return make::target(in_tree(target.text));
}

void lowering::assign(const std::string& name, const meaning& given) {
  if (given.is_number()) {
    syntax code = number(given);
    return emit(make::assign(bind_number({construct::name, name}), std::move(code)));
  }
  check_rebinding(name, false);
  variables_[name] = held(given);
}

/// Code that also serves matrices has `y(x < 0) = -x(x < 0)`, whose right side is empty unless the mask holds.
void lowering::masked_assignment(const parsed& target, const parsed& given) {
  const parsed& variable = target.parts[0];
  const auto found = variables_.find(variable.text);
  if (variable.is != construct::name || target.parts.size() != 2 || found == variables_.end() ||
      !found->second.is_number())
    at_.refuse("a kernel's variables are single numbers, so it cannot assign to an element of a matrix");
  const meaning old = expression(variable);
  const meaning index = subscripts(target, old).front();
  const syntax is_selected = operation("#selects", {is_colon(index) ? known(true, true) : index});
  statements body = nested([&] { assign(variable.text, computed(operation("#assigned", {old, expression(given)}))); });
  emit(make::branch(is_selected, std::move(body)));
}

void lowering::assignment(const parsed& node) {
  const int count = static_cast<int>(node.parts.size()) - 1;
  if (count == 1 && node.parts[0].is == construct::index) return masked_assignment(node.parts[0], node.parts[1]);
  const meaning given = expression(node.parts.back(), count);
  const parsed& first = node.parts.front();
  if (count == 1 && first.is == construct::name && first.text != "~") return assign(first.text, given);
  statements targets;
  for (int k = 0; k < count; ++k) targets.push_back(bind_number(node.parts[k]));
  emit(make::assign(count == 1 ? targets.front() : make::node("Tuple", "elts", targets), number(given)));
}

bool lowering::branches(const std::vector<parsed>& parts, std::size_t first,
                        const std::function<meaning(const parsed&)>& test) {
  if (first + 1 >= parts.size()) return first == parts.size() || block(parts[first]);
  if (parts[first].line > 0) at_.line = parts[first].line;
  const meaning verdict = test(parts[first]);
  // What `nargin` or a string rules out need not make sense.
  if (verdict.is_literal())
    return verdict.known->value.is_true() ? block(parts[first + 1]) : branches(parts, first + 2, test);
  bool goes_on = false;
  statements if_true = nested([&] { goes_on = block(parts[first + 1]); });
  statements if_false = nested([&] { goes_on |= branches(parts, first + 2, test); });
  emit(make::branch(verdict.code, std::move(if_true), std::move(if_false)));
  return goes_on;
}

meaning lowering::matches(const meaning& given, const parsed& label) {
  if (label.is != construct::cell) return matches(given, expression(label));
  meaning found = known(false, true);
  for (const parsed& each : label.parts) found = either_of(found, matches(given, each));
  return found;
}

meaning lowering::matches(const meaning& given, const meaning& wanted) {
  meaning found = known(false, true);
  if (wanted.is_known() && wanted.known->value.iscell()) {
    const Cell labels = wanted.known->value.cell_value();
    for (octave_idx_type k = 0; k < labels.numel(); ++k)
      found = either_of(found, matches(given, known(labels(k), wanted.is_literal())));
    return found;
  }
  if (given.is == meaning::form::class_name) return wanted.is_text() ? builtin("strcmp", {given, wanted}, 1) : found;
  for (const meaning* each : {&given, &wanted}) {
    if (!each->is_number() && (!each->is_known() || each->known->value.iscell()))
      at_.refuse(fmt::format("a kernel cannot switch with {}", each->describe()));
  }
  if (given.is_known() && wanted.is_known() && (!given.is_number() || !wanted.is_number()))
    return on_host("isequal", {given, wanted}, true);
  const auto is_single = [](const meaning& each) { return !each.is_known() || each.known->value.numel() == 1; };
  return is_single(given) && is_single(wanted) ? builtin("eq", {given, wanted}, 1) : found;
}

void lowering::for_loop(const parsed& node) {
  const parsed& over = node.parts[1];
  const std::string trip = temporary();
  syntax count;
  meaning item;
  if (over.is == construct::operation && over.text == "colon") {
    std::vector<meaning> range;
    for (const parsed& each : over.parts) {
      const meaning given = expression(each);
      range.push_back(given.is_literal() && given.is_number() ? given : held(computed(number(given))));
    }
    count = operation("#trips", range);
    range.push_back(computed(make::name(trip)));
    item = computed(operation("#trip", range));
  } else if (const meaning all = held(expression(over)); all.is_number()) {
    count = make::literal(std::int64_t{1});
    item = all;
  } else {
    const octave_value row = all.is_known() ? all.known->value : octave_value();
    if (row.is_defined() && row.isempty()) return;
    if (!row.is_defined() || !(holds_numbers(row) || row.is_string()) || row.rows() != 1)
      at_.refuse(fmt::format("a kernel loops over a range or a row of numbers, and this is {}", all.describe()));
    count = make::name(all_.add_number(static_cast<std::int64_t>(row.numel())));
    item = computed(element_of(all_, all, make::name(trip)));
  }
  const syntax trips = held(computed(count)).code;
  expect_assignments(node);
  statements body = nested([&] {
    emit(make::assign(bind_number(node.parts[0]), number(item)));
    block(node.parts[2]);
  });
  emit(make::node("For", "target", make::target(trip), "iter", make::call("#range", {trips}), "body", std::move(body)));
}

/// Declares the variables that the loop assigns. A read above such an assignment may see its value from the last trip.
void lowering::expect_assignments(const parsed& loop) {
  std::set<std::string> assigned;
  add_assigned_names(loop, assigned);
  for (const std::string& name : assigned) {
    if (variables_.emplace(name, computed(make::name(in_tree(name)))).second) expected_.insert(name);
  }
}

void lowering::loop(const parsed& node) {
  if (node.is == construct::for_loop) return for_loop(node);
  expect_assignments(node);
  const auto leaves_if = [&](bool wanted) {
    if (node.parts[0].line > 0) at_.line = node.parts[0].line;
    const meaning verdict = truth(expression(node.parts[0]));
    if (verdict.is_literal() && verdict.known->value.is_true() != wanted) return;
    const syntax test = number(verdict);
    emit(make::branch(wanted ? test : make::negation(test), {make::node("Break")}));
  };
  statements body = nested([&] {
    if (node.is == construct::while_loop) {
      leaves_if(false);
      block(node.parts[1]);
      return;
    }
    statements outer = std::exchange(out_, {});
    block(node.parts[1]);
    statements trip = std::exchange(out_, std::move(outer));
    emit(make::node("Block", "body", std::move(trip), "label", make::word(trip_labels_.back())));
    leaves_if(true);
  });
  emit(make::node("While", "test", make::literal(true), "body", std::move(body)));
}

void lowering::leave_function() {
  statements results;
  for (int k = 0; k < output_count_; ++k) {
    const std::string& name = self_->source->outputs[k];
    if (!variables_.contains(name)) return emit(make::raise(own_failure, fmt::format("'{}' undefined", name)));
    results.push_back(output(variable_or_call(name, 1)));
  }
  has_returned_ = true;
  if (results.empty()) return emit(make::node("Return"));
  emit(make::give(results.size() == 1 ? results.front() : make::node("Tuple", "elts", results)));
}

bool lowering::statement(const parsed& node) {
  if (node.line > 0) at_.line = node.line;
  switch (node.is) {
    case construct::block: return block(node);
    case construct::assignment: assignment(node); return true;
    case construct::step_after: assignment(node.parts[1]); return true;
    case construct::branch: return branches(node.parts, 0, [&](const parsed& test) { return truth(expression(test)); });
    case construct::selection: {
      const meaning given = held(expression(node.parts[0]));
      return branches(node.parts, 1, [&](const parsed& label) { return matches(given, label); });
    }
    case construct::while_loop:
    case construct::until_loop:
    case construct::for_loop:
      trip_labels_.push_back(node.is == construct::until_loop ? fmt::format("ferry_until{}", temporaries_++) : "");
      loop(node);
      trip_labels_.pop_back();
      return true;
    case construct::leave_loop:
    case construct::next_trip:
      if (trip_labels_.empty()) at_.refuse("`break` or `continue` stands outside a loop");
      emit(node.is == construct::leave_loop ? make::node("Break")
           : trip_labels_.back().empty()    ? make::node("Continue")
                                            : make::node("Leave", "label", make::word(trip_labels_.back())));
      return false;
    case construct::leave_function: leave_function(); return false;
    default: return discard(expression(node, 0));
  }
}

bool lowering::discard(const meaning& given) {
  if (given.is != meaning::form::number) return true;
  const bool is_statement = given.code.is("Raise") || given.code.is("If");
  emit(is_statement ? given.code : make::evaluate(given.code));
  return !given.code.is("Raise");
}

bool lowering::block(const parsed& node) {
  return std::ranges::all_of(node.parts, [&](const parsed& each) { return statement(each); });
}

}  // namespace ferry::ocl::arrayfun
