#include <algorithm>

#include <fmt/format.h>

#include "lowering.hpp"

namespace ferry::ocl::arrayfun {
namespace {

void add_used_names(const parsed& root, std::set<std::string>& names) {
  if (root.is == construct::name) names.insert(root.text);
  if (root.is == construct::lambda) add_used_names(root.function->body, names);
  for (const parsed& each : root.parts) add_used_names(each, names);
}

/// The last of `count` subscripts runs through all dimensions that are left.
meaning extent_of(const meaning& whole, int position, int count) {
  if (!whole.is_known()) return known(1.0, true);
  const dim_vector dims = whole.known->value.dims();
  const octave_idx_type size = count == 1 ? dims.numel() : dims.redim(count)(position);
  return part_of(whole, fmt::format("#size {} {}", position, count), static_cast<double>(size));
}

}  // namespace

syntax lowering::number(const meaning& given) {
  if (!given.is_number() && !(given.is_text() && given.known->value.numel() == 1))
    at_.refuse(fmt::format("this gives {}, where a kernel needs a single number", given.describe()));
  return code_of(all_, given);
}

syntax lowering::output(const meaning& given) {
  if (given.is_text()) at_.refuse("it gives a string, and an OCL matrix holds numbers");
  return number(given);
}

meaning lowering::truth(const meaning& given) {
  if (given.is_known() && (given.is_literal() || !given.is_number())) return known(given.known->value.is_true(), true);
  return computed(operation("#truth", {computed(number(given))}));
}

meaning lowering::short_circuit(const parsed& node) {
  const bool is_and = node.is == construct::both;
  meaning left = truth(expression(node.parts[0]));
  if (left.is_literal() && left.known->value.is_true() != is_and) return left;
  ++depth_;
  meaning right = truth(expression(node.parts[1]));
  --depth_;
  if (left.is_literal()) return right;
  return computed(
      make::node("BoolOp", "op", make::node(is_and ? "And" : "Or"), "values", statements{left.code, number(right)}));
}

meaning lowering::variable_or_call(const std::string& name, int outputs) {
  if (name == "end" && !ends_.empty()) return ends_.back();
  const auto found = variables_.find(name);
  if (found == variables_.end()) {
    if (self_->source->shared.contains(name) && !find_function(name, self_->source->home).is_defined())
      at_.refuse(fmt::format("'{}' is its parent's, and has no value before the kernel runs", name));
    return call(*find(name), {}, outputs);
  }
  if (found->second.is == meaning::form::unsure)
    at_.refuse(fmt::format("'{}' is no single number, and only the kernel knows which value it has", name));
  if (outputs > 1) at_.refuse(fmt::format("'{}' is one value, and {} are needed", name, outputs));
  expected_.erase(name);
  return found->second;
}

meaning lowering::lambda(const parsed& node) {
  std::set<std::string> used;
  add_used_names(node, used);
  closure made{node.function->name, node.function};
  for (const std::string& name : used) {
    if (variables_.contains(name) && std::ranges::count(node.function->parameters, name) == 0)
      made.captured[name] = variable_or_call(name, 1);
  }
  return {.is = meaning::form::function, .function = std::make_shared<closure>(std::move(made))};
}

std::vector<meaning> lowering::subscripts(const parsed& node, const meaning& whole) {
  std::vector<meaning> all;
  const int count = static_cast<int>(node.parts.size()) - 1;
  for (int k = 0; k < count; ++k) {
    ends_.push_back(extent_of(whole, k, count));
    all.push_back(expression(node.parts[k + 1]));
    ends_.pop_back();
  }
  return all;
}

meaning lowering::element(const meaning& whole, const std::vector<meaning>& indices, const std::string& name) {
  const auto is_single = [](const meaning& each) { return each.is_number(); };
  if (indices.empty() || (whole.is_number() && std::ranges::all_of(indices, is_colon))) return whole;
  const bool are_single = std::ranges::all_of(indices, is_single);
  const bool has_numbers =
      whole.is_number() || whole.is_text() || (whole.is_known() && holds_numbers(whole.known->value));
  if (whole.is_known() && std::ranges::all_of(indices, &meaning::is_known) &&
      (!are_single || !has_numbers ||
       (!is_ocl(whole.known->value) && std::ranges::all_of(indices, &meaning::is_literal)))) {
    octave_value_list list;
    for (const meaning& each : indices) list.append(each.known->value);
    try {
      return known(whole.known->value.index_op(list),
                   whole.is_literal() && std::ranges::all_of(indices, &meaning::is_literal));
    } catch (const octave::execution_exception& raised) {
      if (!are_single || !has_numbers) at_.refuse(raised.message());  // else it fails only if it is reached
    }
  }
  if (!has_numbers) at_.refuse(fmt::format("'{}' is {}, which a kernel cannot index", name, whole.describe()));
  if (!are_single) at_.refuse(fmt::format("a kernel takes one element of '{}' at a time", name));
  std::vector<meaning> operands{known(name, true)};
  operands.insert(operands.end(), indices.begin(), indices.end());
  const int count = static_cast<int>(indices.size());
  for (int k = 0; k < count; ++k) operands.push_back(extent_of(whole, k, count));
  syntax place = operation("#place", operands);
  if (whole.is_known() && whole.known->value.numel() > 0) return computed(element_of(all_, whole, std::move(place)));
  // An empty matrix has no element to give, so its check always fails.
  return computed(operation("#first", {whole.is_number() ? whole : known(0.0, true), computed(std::move(place))}));
}

meaning lowering::index(const parsed& node, int outputs) {
  const parsed& base = node.parts[0];
  const bool is_named = base.is == construct::name && !variables_.contains(base.text);
  const meaning whole = is_named ? meaning() : expression(base);
  const std::shared_ptr<const closure> callee = is_named ? find(base.text) : closure_of(whole);
  if (callee == nullptr) {
    if (outputs > 1) at_.refuse(fmt::format("an element is one value, and {} are needed", outputs));
    const bool has_name = base.is == construct::name || base.is == construct::field;
    return element(whole, subscripts(node, whole), has_name ? base.text : "a value");
  }
  std::vector<meaning> arguments;
  for (std::size_t k = 1; k < node.parts.size(); ++k) arguments.push_back(expression(node.parts[k]));
  return call(*callee, arguments, outputs);
}

meaning lowering::part(const parsed& node) {
  const meaning whole = expression(node.parts[0]);
  const octave_value value = whole.is_known() ? whole.known->value : octave_value();
  if (node.is == construct::field) {
    if (!value.isstruct() || value.numel() != 1)
      at_.refuse(fmt::format("a kernel cannot read the field '{}' of {}", node.text, whole.describe()));
    const octave_value field = value.scalar_map_value().getfield(node.text);
    if (!field.is_defined()) at_.refuse(fmt::format("the struct has no field '{}'", node.text));
    return part_of(whole, node.text, field);
  }
  const std::vector<meaning> indices = subscripts(node, whole);
  if (!value.iscell() || !std::ranges::all_of(indices, &meaning::is_known))
    at_.refuse("braces work only on a cell and an index that are known before the kernel runs");
  const meaning chosen = element(whole, indices, node.parts[0].text);
  if (chosen.known->value.numel() != 1) at_.refuse("a kernel takes one element of a cell at a time");
  return known(chosen.known->value.cell_value()(0), chosen.is_literal());
}

meaning lowering::expression(const parsed& node, int outputs) {
  if (node.is == construct::name) return variable_or_call(node.text, outputs);
  if (node.is == construct::index) return index(node, outputs);
  if (outputs > 1) at_.refuse(fmt::format("this gives one value, and {} are needed", outputs));
  std::vector<meaning> operands;
  switch (node.is) {
    case construct::constant: return known(node.value, true);
    case construct::operation:
      for (const parsed& each : node.parts) operands.push_back(expression(each));
      return builtin(node.text, operands, 1);
    case construct::both:
    case construct::either: return short_circuit(node);
    case construct::field:
    case construct::cell_index: return part(node);
    case construct::handle: return {.is = meaning::form::function, .function = find(node.text)};
    case construct::lambda: return lambda(node);
    case construct::step_after:
      operands = {expression(node.parts[0]), expression(node.parts[1])};
      return computed(operation("#first", operands));
    case construct::assignment: {
      if (node.parts.size() != 2) at_.refuse("a kernel assigns several values only in a statement of its own");
      syntax given = number(expression(node.parts[1]));
      return computed(make::node("NamedExpr", "target", bind_number(node.parts[0]), "value", std::move(given)));
    }
    default: at_.refuse(fmt::format("a kernel cannot have {}", node.is == construct::cell ? "a cell" : node.text));
  }
}

}  // namespace ferry::ocl::arrayfun
