// A function's frame: its parameters, variables and temporaries.
#include "transpile/c/function.hpp"

#include <algorithm>

#include "transpile/names.hpp"

namespace ferry::transpile::c {

void function::translate() {
  const syntax& tree = source_.tree;
  if (tree.is("AsyncFunctionDef")) refuse_syntax(tree);
  for (const char* field : {"vararg", "kwarg"}) {
    if (tree["args"][field])
      refuse(tree["args"][field], "{} has no variable numbers of arguments; name each parameter", target_name());
  }
  symbols_ = all_.symbols;
  if (const auto declared = annotated_type(source_, tree["returns"], all_.target)) {
    own_.result = declared;
    own_.has_declared_result = true;
  }
  const std::string parameters = parameter_list();
  if (source_.rewrite) all_.note_library_call();
  if (own_.is_recursive && all_.is_checked) out_.line("FERRY_CHECK_STACK();");
  if (own_.is_recursive) poll();
  if (tree.is("Lambda")) {
    if (all_.is_checked) out_.directive = line_directive(tree["body"]);
    return_value(tree["body"], tree["body"]);
  } else {
    block(tree.list("body"));
  }
  const type result = own_.result.value_or(type());
  if (result.is != kind::nothing && result.is != kind::pointer && bare_return_ != nullptr) {
    refuse(*bare_return_, "this returns None, and another `return` gives {}; return that here too", describe(result));
  }
  if (result.is != kind::nothing && is_kernel(source_))
    refuse(tree, "a kernel returns nothing; store the result through a pointer");
  if (result.is != kind::nothing && !tree.is("Lambda") && falls_through(tree.list("body"))) {
    if (all_.is_checked) fail(tree, "TypeError", fmt::format("{} ended without a value; add a `return`", source_.name));
    out_.line(fmt::format("return ({}){{0}};", all_.spell(result)));
  }

  block_writer start;
  for (const variable& each : variables_) {
    if (std::ranges::count(parameter_symbols_, each.symbol) > 0 || each.type.is == kind::nothing) continue;
    const char* zero =
        each.type.is_number() || each.type.is == kind::pointer || each.type.is == kind::buffer ? " = 0" : "";
    start.line(all_.declare(each.type, each.symbol) + (each.may_be_unset ? zero : "") + ';');
  }
  for (const std::string& each : temporaries_) start.line(each);
  std::string prefix = source_.prefix == "kernel" ? "__kernel" : source_.prefix;
  if (!source_.is_exported) prefix = "static";
  own_.head = fmt::format("{}{}{} {}({})", prefix, prefix.empty() || prefix.ends_with(' ') ? "" : " ",
                          all_.spell(result), own_.symbol, parameters);
  own_.body = fmt::format("{}{} {{\n{}{}}}", all_.is_checked ? line_directive(tree) + '\n' : "", own_.head, start.text,
                          out_.text);
}

std::string function::parameter_list() {
  const std::vector<const syntax*> parameters = parameters_of(source_.tree);
  std::vector<fragment> list;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const std::string& name = (*parameters[k])["arg"].text();
    const type& given = own_.parameters[k];
    if (given.is == kind::pointer && all_.is_checked)
      lengths_[name] = add_unique(symbols_, c_name(name, false) + "_length");
    const value place = place_of(name, own_.tree.stored(name, parameters[k]->number).value_or(given));
    value passed({place.code}, given);
    passed.is_simple = true;
    if (all_.spell(place.type) != all_.spell(given)) passed.code = add_unique(symbols_, place.code + "_given");
    if (const fragment held = given.is == kind::list ? passed : assignable(passed, place.type, *parameters[k]);
        held.code != place.code)
      out_.line(fmt::format("{} = {};", place.code, held.as_argument()));
    parameter_symbols_.push_back(passed.code);
    list.push_back({given.is == kind::list
                        ? all_.declare(given, passed.code)
                        : fmt::format("{} {}", given.is == kind::nothing ? "void*" : all_.spell(given), passed.code)});
    if (given.is != kind::pointer || !all_.is_checked) continue;
    list.push_back({"long " + lengths_[name]});
    if (is_kernel(source_)) out_.line(fmt::format("{} /= sizeof *{};", lengths_[name], passed.code));
  }
  if (!all_.context(true).empty()) list.push_back({std::string(all_.context(true))});
  return list.empty() ? "void" : listed(list);
}

std::string function::line_directive(const syntax& at) const {
  return fmt::format("#line {} {}", std::max(at.line, 1), c_string(place(source_, at).file));
}

const char* function::target_name() const {
  if (all_.is_native) return "a compiled function";
  return is_loop() ? "a loop's body" : all_.target == target::opencl ? "OpenCL C" : "C99";
}

void function::refuse_syntax(const syntax& at) const {
  refuse(at, "{} cannot express {}; {}", target_name(), describe(at),
         at.is("Global") || at.is("Nonlocal") ? "return the value, or store it in an array"
                                              : "use numbers, arrays, `if` and loops, or do this outside the function");
}

value function::temporary(const type& wanted, const std::string& name) {
  value made({add_unique(symbols_, name)}, wanted);
  made.type.qualifiers.clear();
  made.is_simple = true;
  temporaries_.push_back(fmt::format("{} {};", all_.spell(made.type), made.code));
  return made;
}

value function::kept(const value& given, std::vector<std::string>& steps, bool even_if_simple) {
  if (!given.parts.empty()) {
    value whole = given;
    for (value& part : whole.parts) part = kept(part, steps, even_if_simple);
    whole.has_effects = false;
    return whole;
  }
  const bool has_no_storage =
      given.type.is == kind::foreign || given.type.is == kind::nothing || given.type.is == kind::list;
  if (given.constant || has_no_storage || (given.is_simple && !even_if_simple)) return given;
  value held = temporary(given.type);
  if (!given.length.empty()) {
    held.length = temporary(plain(dtype::int64), "length").code;
    steps.push_back(fmt::format("{} = {}", held.length, given.length));
  }
  held.owner = given.owner;
  held.is_fixed = given.is_fixed;
  steps.push_back(fmt::format("{} = {}", held.code, given.as_argument()));
  return held;
}

value function::kept_now(const value& given, bool even_if_simple) {
  std::vector<std::string> steps;
  value held = kept(given, steps, even_if_simple);
  for (const std::string& step : steps) out_.line(step + ';');
  return held;
}

void function::keep_order(std::vector<value>& operands, std::vector<std::string>& steps) {
  if (std::ranges::none_of(operands, &value::has_effects)) return;
  if (std::ranges::count_if(operands, [](const value& each) { return !each.constant; }) < 2) return;
  for (value& each : operands) each = kept(each, steps, each.type.is_number());
}

value function::after(const std::vector<std::string>& steps, value last) {
  if (!last.parts.empty()) last.parts.front().has_effects |= !steps.empty();
  last.has_effects |= !steps.empty();
  return checked(steps, std::move(last));
}

value function::checked(const std::vector<std::string>& steps, value last) {
  if (steps.empty()) return last;
  const auto put_after = [&](fragment& code) {
    code = {fmt::format("{}, {}", fmt::join(steps, ", "), code.as_argument()), binding::comma};
  };
  if (!last.parts.empty()) {
    last.parts.front() = checked(steps, last.parts.front());
  } else {
    put_after(last);
  }
  if (last.also_as) put_after(last.also_as->second);
  last.constant.reset();
  last.is_simple = last.is_fixed = false;
  return last;
}

value function::instead_of(const value& given, value known) {
  if (given.is_simple) return known;
  known.has_effects |= given.has_effects;
  return checked({prefix("(void)", given).code}, std::move(known));
}

fragment function::add_check(const syntax& at, std::string exception, std::string message) {
  all_.checks.push_back({{source_, at}, std::move(exception), std::move(message)});
  return {std::to_string(all_.checks.size() - 1)};
}

void function::note_write(const value& place) {
  if (place.owner.empty()) return;
  if (place.owner.starts_with('#')) {
    all_.written_slots.insert(place.arrays.begin(), place.arrays.end());
  } else if (own_.written.insert(place.owner).second) {
    all_.note_change();
  }
  note_effects();
}

void function::note_effects() {
  ++effects_;
  if (!std::exchange(own_.has_effects, true)) all_.note_change();
}

}  // namespace ferry::transpile::c
