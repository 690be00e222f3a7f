#include "transpile/c/frame.hpp"

#include <algorithm>

#include "transpile/c/conversions.hpp"
#include "transpile/c/loops.hpp"
#include "transpile/c/statements.hpp"
#include "transpile/c/variables.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

std::vector<declaration> parameter_list(function& in) {
  const std::vector<const syntax*> parameters = parameters_of(in.source.tree);
  std::vector<declaration> list;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const std::string& name = (*parameters[k])["arg"].text();
    const type& given = in.own.parameters[k];
    if (given.is == kind::pointer && in.all.is_checked)
      in.lengths[name] = local(add_unique(in.symbols, c_name(name, false) + "_length"), name);
    const value place = place_of(in, name, in.own.tree.stored(name, parameters[k]->number).value_or(given));
    value passed(place, given);
    passed.is_simple = true;
    if (!are_stored_alike(place.type, given, in.all.target))
      passed.replace(local(add_unique(in.symbols, place.node().text + "_given")));
    if (const expr held = given.is == kind::list ? passed : assignable(in, passed, place.type, *parameters[k]);
        !are_same(held, place, in.all.target))
      in.evaluate(assigning(place, held));
    in.parameters.push_back(passed);
    list.push_back({given.is == kind::nothing ? pointer_to({}) : given, passed.node().text});
    if (given.is != kind::pointer || !in.all.is_checked) continue;
    list.push_back({firm(dtype::int64), in.lengths[name].node().text});
    if (is_kernel(in.source)) in.evaluate(assigning(in.lengths[name], prefix("sizeof ", prefix("*", passed)), "/="));
  }
  return list;
}

std::vector<declaration> locals_of(const function& in) {
  std::vector<declaration> all;
  for (const variable& each : in.variables) {
    const std::string& symbol = each.place.node().text;
    const auto has_symbol = [&](const expr& parameter) { return parameter.node().text == symbol; };
    if (each.type.is == kind::nothing || std::ranges::any_of(in.parameters, has_symbol)) continue;
    const bool has_zero = each.type.is_number() || each.type.is == kind::pointer || each.type.is == kind::buffer;
    all.push_back({each.type, symbol, each.may_be_unset && has_zero ? int_literal(0) : expr()});
  }
  all.insert(all.end(), in.temporaries.begin(), in.temporaries.end());
  return all;
}

}  // namespace

void lower_function(function& in) {
  const syntax& tree = in.source.tree;
  if (tree.is("AsyncFunctionDef")) in.refuse_syntax(tree);
  for (const char* field : {"vararg", "kwarg"}) {
    if (tree["args"][field])
      in.refuse(tree["args"][field], "{} has no variable numbers of arguments; name each parameter", in.target_name());
  }
  in.symbols = in.all.symbols;
  if (const auto declared = annotated_type(in.source, tree["returns"], in.all.target)) {
    in.own.result = declared;
    in.own.has_declared_result = true;
  }
  procedure& made = in.own.lowered;
  made.parameters = parameter_list(in);
  if (in.source.rewrite) in.all.note_library_call();
  if (made.is_recursive && in.all.is_checked) in.evaluate(call_of(intrinsic::check_stack));
  if (made.is_recursive) poll(in);
  if (tree.is("Lambda")) {
    in.statement = &tree["body"];
    return_value(in, tree["body"], tree["body"]);
  } else {
    block(in, tree.list("body"));
  }
  const type result = in.own.result.value_or(type());
  if (result.is != kind::nothing && result.is != kind::pointer && in.bare_return != nullptr) {
    in.refuse(*in.bare_return, "this returns None, and another `return` gives {}; return that here too",
              describe(result));
  }
  if (result.is != kind::nothing && is_kernel(in.source))
    in.refuse(tree, "a kernel returns nothing; store the result through a pointer");
  if (result.is != kind::nothing && !tree.is("Lambda") && falls_through(tree.list("body"))) {
    if (in.all.is_checked)
      fail(in, tree, "TypeError", fmt::format("{} ended without a value; add a `return`", in.source.name));
    in.emit({stmt_kind::leave_function, {compound_of(result, {int_literal(0)})}});
  }
  made.source = &in.source;
  made.is_kernel = is_kernel(in.source);
  made.result = result;
  made.locals = locals_of(in);
  made.body = std::move(in.out);
}

}  // namespace ferry::transpile::c
