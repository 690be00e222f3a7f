#include "transpile/c/statements.hpp"

#include "transpile/c/assignments.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"
#include "transpile/c/frame.hpp"
#include "transpile/c/logic.hpp"
#include "transpile/c/loops.hpp"
#include "transpile/c/sequencing.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {
namespace {

void branch(function& in, const syntax& node) {
  // The branches are translated even if the test cannot be yet, since they may give its variables their types.
  const auto test_of = [&](const syntax& each) -> std::string {
    try {
      return fmt::format("if ({})", condition(in, each["test"]).as_argument());
    } catch (const translation_error& error) {
      in.all.note_error(error);
      return "";
    }
  };
  in.out.open(test_of(node));
  const syntax* last = &node;
  block(in, last->list("body"));
  while (last->list("orelse").size() == 1 && (*last)["orelse"].is("If")) {
    last = &(*last)["orelse"];
    in.out.reopen("else " + test_of(*last));
    block(in, last->list("body"));
  }
  if ((*last)["orelse"]) in.out.reopen("else");
  block(in, last->list("orelse"));
  in.out.close();
}

void statement(function& in, const syntax& node) {
  in.is_update = node.is("AugAssign");
  if (node.is("Assign"))
    walk(node["value"], [&](const syntax& each) { return !(in.is_update |= are_alike(each, node["targets"])); });
  if (node.is("Assign") || node.is("AnnAssign")) return assignment(in, node);
  if (node["is_reordered"] && !in.all.is_native) {
    in.out.open("");
    in.out.line(R"c(_Pragma("clang fp reassociate(on)"))c");
    augmented_assignment(in, node);
    return in.out.close();
  }
  if (node.is("AugAssign")) return augmented_assignment(in, node);
  if (node.is("If")) return branch(in, node);
  if (node.is("For") || node.is("While")) return loop(in, node);
  if (node.is("Return")) return return_value(in, node["value"], node);
  if (node.is("Pass") || (node.is("Expr") && node["value"].is("Constant"))) return;
  if (node.is("Block")) {
    block(in, node.list("body"));
    return in.out.line(node["label"].text() + ":;");
  }
  if (node.is("Leave")) return in.out.line(fmt::format("goto {};", node["label"].text()));
  if (node.is("Continue")) return in.out.line("continue;");
  if (node.is("Break")) {
    if (!in.break_flags.back().empty()) in.out.line(in.break_flags.back() + " = 1;");
    return in.out.line("break;");
  }
  if (node.is("Expr")) {
    const value given = expression(in, node["value"]);
    return given.parts.empty() ? in.out.line(given.code + ';') : void(kept_now(in, given));
  }
  if (node.is("Assert")) {
    in.out.open(fmt::format("if ({})", prefix("!", condition(in, node["test"])).code));
    fail(in, node, "AssertionError", node["msg"]["value"].text());
    return in.out.close();
  }
  if (!node.is("Raise")) in.refuse_syntax(node);
  const syntax& raised = node["exc"];
  const std::string& name = raised.is("Call") ? raised["func"].id() : raised.id();
  fail(in, node, name.empty() ? "RuntimeError" : name, raised["args"]["value"].text());
}

}  // namespace

void block(function& in, const std::vector<syntax>& statements) {
  const std::string outer = in.out.directive;
  for (const syntax& each : statements) {
    const int depth = in.out.depth;
    const std::size_t loops = in.break_flags.size();
    if (in.all.is_checked) in.out.directive = line_directive(in, each);
    try {
      in.out.statement(in.source, each, [&] { statement(in, each); });
    } catch (const translation_error& error) {
      in.all.note_error(error);  // a later round may know more
      in.out.depth = depth;
      in.break_flags.resize(loops);
      in.substitutes.clear();
      in.assumes_fit = false;
    }
  }
  in.out.directive = outer;
}

void fail(function& in, const syntax& at, std::string exception, std::string message) {
  if (in.all.is_checked)
    return in.out.line(call_of("FERRY_FAIL", {in.add_check(at, std::move(exception), std::move(message))}).code + ';');
  if (in.all.target == target::opencl) in.refuse(at, "stand-alone OpenCL C cannot raise; store a status in a buffer");
  in.all.include("stdlib.h");
  in.out.line("abort();");
}

void return_value(function& in, const syntax& given, const syntax& at) {
  const bool is_declared_whole = in.own.has_declared_result && in.own.result && in.own.result->is_whole();
  const value made = given ? expression(in, given, {is_declared_whole}) : value();
  if (made.type.is == kind::nothing) {
    if (given && !made.constant) in.out.line(made.code + ';');
    if (in.bare_return == nullptr) in.bare_return = &at;
    return in.out.line(in.own.result && in.own.result->is == kind::pointer ? "return 0;" : "return;");
  }
  if (!in.own.has_declared_result && !(made.type.is == kind::foreign && in.own.result)) {
    if (made.type.is == kind::foreign)
      in.refuse(at, "the type of this cannot be inferred; wrap it, as in new_float(...), or annotate the result");
    if (made.type.is == kind::list)
      in.refuse(at, "in {} a list ends with its function; return a tuple, or fill an array", in.target_name());
    // Python is given one type of number, whatever the path.
    std::optional<type> both = grown(in.own.result, made.type, in.all.rule);
    if (both && in.source.is_exported) both = bare(collapsed(*both));
    if (!both)
      in.refuse(at, "this returns {}, and another `return` gives {}; give them one type", describe(made.type),
                describe(in.own.result.value_or(type())));
    if (both != in.own.result) in.all.note_change();
    in.own.result = both;
  }
  if (made.type.is == kind::pointer) in.note_write(made);
  const type result = in.own.result.value_or(type());
  const bool may_lose = in.source.is_exported && (!in.own.has_declared_result || result.number == dtype::int64);
  in.out.line(fmt::format("return {};",
                          assignable(in, may_lose ? exactly(in, made, result, at) : made, result, at).as_argument()));
}

}  // namespace ferry::transpile::c
