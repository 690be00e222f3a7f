// Calls of functions that have a source. Each call gets a function of its own, for its handles, matrices and `nargin`.
#include <algorithm>

#include <fmt/format.h>

#include "lowering.hpp"

namespace ferry::ocl::arrayfun {

meaning lowering::call(const closure& callee, const std::vector<meaning>& arguments, int outputs) {
  return callee.source == nullptr ? builtin(callee.name, arguments, outputs) : call_source(callee, arguments, outputs);
}

std::shared_ptr<const closure> lowering::find(const std::string& name) {
  const parsed_function* own = self_ == nullptr ? nullptr : self_->source.get();
  std::shared_ptr<const closure> found =
      closure_of(name, find_function(name, own == nullptr ? octave_value() : own->home));
  if (found == nullptr) at_.refuse(fmt::format("'{}' is undefined", name));
  if (found->source == nullptr || !found->source->is_nested || own == nullptr || own->has_nested) return found;
  // Nested functions of one parent share its variables.
  return std::make_shared<closure>(name, found->source, self_->captured);
}

meaning lowering::call_source(const closure& callee, const std::vector<meaning>& arguments, int outputs) {
  const parsed_function& source = *callee.source;
  const bool is_library = !source.is_anonymous && is_library_function(source.home);
  // A function that applies its handle may come up again without recursing.
  constexpr int most_repeats = 4;
  if (std::ranges::count(kernel_.callers, source.name, &parsed_function::name) > most_repeats)
    at_.refuse(fmt::format("{} calls itself, where a kernel needs a loop", source.name));
  if (source.has_variable_lists)
    at_.refuse(is_library ? "a kernel has no " + source.name : "a kernel has no varargin or varargout");
  if (arguments.size() > source.parameters.size())
    ::error("%s: function called with too many inputs", source.name.c_str());
  if (!source.is_anonymous && outputs > std::ssize(source.outputs))
    ::error("%s: function called with too many outputs", source.name.c_str());

  lowering inner(kernel_, {source.name, source.is_anonymous ? 1 : source.body.line});
  inner.output_count_ = outputs;
  std::vector<std::string> parameters;
  statements passed;
  const auto pass = [&](const syntax& code) {
    passed.push_back(code);
    return make::name(parameters.emplace_back(inner.temporary()));
  };
  std::vector<meaning> inside;
  inside.reserve(arguments.size());
  for (const meaning& each : arguments) inside.push_back(with_code(each, pass));
  closure seen = callee;
  for (auto& [name, each] : seen.captured) each = with_code(each, pass);

  kernel_.callers.push_back(&source);
  syntax tree;
  try {
    tree = inner.write_function(seen, std::move(parameters), inside);
  } catch (const octave::execution_exception& refusal) {
    // A line of Octave's own would not help the user.
    if (!is_library || refusal.identifier() != "ocl:arrayfun") throw;
    at_.refuse(fmt::format("a kernel has no {} for these arguments", source.name));
  }
  kernel_.callers.pop_back();
  draws_ |= inner.draws_;
  if (inner.draws_) passed.push_back(make::name(stream_variable));
  return computed(make::call(all_.add_function(source.name, std::move(tree)), std::move(passed)));
}

syntax lowering::write_function(const closure& callee, std::vector<std::string> parameters,
                                const std::vector<meaning>& arguments) {
  const parsed_function& source = *callee.source;
  self_ = &callee;
  argument_count_ = static_cast<int>(arguments.size());
  for (const auto& [name, each] : callee.captured) {
    if (source.is_anonymous || source.shared.contains(name)) variables_[name] = each;
  }
  for (std::size_t k = 0; k < source.parameters.size(); ++k) {
    const std::string& name = source.parameters[k];
    variables_.erase(name);
    if (k < arguments.size() && source.is_anonymous) {
      variables_[name] = arguments[k];
    } else if (k < arguments.size() && name != "~") {
      assign(name, arguments[k]);
    } else if (source.defaults.contains(name)) {
      assign(name, expression(source.defaults.at(name)));
    }
  }
  if (source.is_anonymous) {
    const meaning result = expression(source.body, output_count_);
    if (output_count_ > 0) emit(make::give(output(result)));
    if (output_count_ == 0) discard(result);
  } else if (block(source.body)) {
    leave_function();
  }
  if (!source.is_anonymous && output_count_ > 0 && !has_returned_) {
    // It always fails, but its caller needs a type.
    const syntax zero = number(known(0.0, true));
    emit(make::give(output_count_ == 1 ? zero : make::node("Tuple", "elts", statements(output_count_, zero))));
  }
  if (draws_) parameters.emplace_back(stream_variable);
  return make::function(parameters, std::move(out_));
}

}  // namespace ferry::ocl::arrayfun
