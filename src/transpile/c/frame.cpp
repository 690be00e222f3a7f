#include "transpile/c/frame.hpp"

#include <algorithm>

#include "transpile/c/conversions.hpp"
#include "transpile/c/loops.hpp"
#include "transpile/c/statements.hpp"
#include "transpile/c/variables.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

std::string parameter_list(function& in) {
  const std::vector<const syntax*> parameters = parameters_of(in.source.tree);
  std::vector<fragment> list;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const std::string& name = (*parameters[k])["arg"].text();
    const type& given = in.own.parameters[k];
    if (given.is == kind::pointer && in.all.is_checked)
      in.lengths[name] = add_unique(in.symbols, c_name(name, false) + "_length");
    const value place = place_of(in, name, in.own.tree.stored(name, parameters[k]->number).value_or(given));
    value passed({place.code}, given);
    passed.is_simple = true;
    if (in.all.spell(place.type) != in.all.spell(given)) passed.code = add_unique(in.symbols, place.code + "_given");
    if (const fragment held = given.is == kind::list ? passed : assignable(in, passed, place.type, *parameters[k]);
        held.code != place.code)
      in.out.line(fmt::format("{} = {};", place.code, held.as_argument()));
    in.parameter_symbols.push_back(passed.code);
    list.push_back(
        {given.is == kind::list
             ? in.all.declare(given, passed.code)
             : fmt::format("{} {}", given.is == kind::nothing ? "void*" : in.all.spell(given), passed.code)});
    if (given.is != kind::pointer || !in.all.is_checked) continue;
    list.push_back({"long " + in.lengths[name]});
    if (is_kernel(in.source)) in.out.line(fmt::format("{} /= sizeof *{};", in.lengths[name], passed.code));
  }
  if (!in.all.context(true).empty()) list.push_back({std::string(in.all.context(true))});
  return list.empty() ? "void" : listed(list);
}

}  // namespace

void translate(function& in) {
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
  const std::string parameters = parameter_list(in);
  if (in.source.rewrite) in.all.note_library_call();
  if (in.own.is_recursive && in.all.is_checked) in.out.line("FERRY_CHECK_STACK();");
  if (in.own.is_recursive) poll(in);
  if (tree.is("Lambda")) {
    if (in.all.is_checked) in.out.directive = line_directive(in, tree["body"]);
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
    in.out.line(fmt::format("return ({}){{0}};", in.all.spell(result)));
  }

  block_writer start;
  for (const variable& each : in.variables) {
    if (std::ranges::count(in.parameter_symbols, each.symbol) > 0 || each.type.is == kind::nothing) continue;
    const char* zero =
        each.type.is_number() || each.type.is == kind::pointer || each.type.is == kind::buffer ? " = 0" : "";
    start.line(in.all.declare(each.type, each.symbol) + (each.may_be_unset ? zero : "") + ';');
  }
  for (const std::string& each : in.temporaries) start.line(each);
  std::string prefix = in.source.prefix == "kernel" ? "__kernel" : in.source.prefix;
  if (!in.source.is_exported) prefix = "static";
  in.own.head = fmt::format("{}{}{} {}({})", prefix, prefix.empty() || prefix.ends_with(' ') ? "" : " ",
                            in.all.spell(result), in.own.symbol, parameters);
  in.own.body = fmt::format("{}{} {{\n{}{}}}", in.all.is_checked ? line_directive(in, tree) + '\n' : "", in.own.head,
                            start.text, in.out.text);
}

std::string line_directive(function& in, const syntax& at) {
  return fmt::format("#line {} {}", std::max(at.line, 1), c_string(place(in.source, at).file));
}

}  // namespace ferry::transpile::c
