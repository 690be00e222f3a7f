#include "transpile/c/statements.hpp"

#include "transpile/c/assignments.hpp"
#include "transpile/c/conversions.hpp"
#include "transpile/c/expressions.hpp"

#include "transpile/c/logic.hpp"
#include "transpile/c/loops.hpp"
#include "transpile/c/sequencing.hpp"

namespace ferry::transpile::c {
namespace {

void branch(function& in, const syntax& node) {
  // The branches are translated even if the test cannot be yet, since they may give its variables their types.
  const auto test_of = [&](const syntax& each) -> expr {
    try {
      return condition(in, each["test"]);
    } catch (const translation_error& error) {
      in.all.note_error(error);
      return {};
    }
  };
  stmt made{stmt_kind::branch};
  const syntax* last = &node;
  for (;; last = &(*last)["orelse"]) {
    made.operands.push_back(test_of(*last));
    made.bodies.push_back(body_of(in, last->list("body")));
    if (last->list("orelse").size() != 1 || !(*last)["orelse"].is("If")) break;
  }
  if ((*last)["orelse"]) made.bodies.push_back(body_of(in, last->list("orelse")));
  in.emit(std::move(made));
}

/// Passes the statements from `start` on through the function's hook.
void rewrite(function& in, const syntax& node, std::size_t start) {
  if (!in.source.rewrite || start >= in.out.size()) return;
  std::string text = in.all.print.statements(in.source, std::span(in.out).subspan(start), in.depth);
  text.pop_back();
  in.out.resize(start);
  in.emit({.is = stmt_kind::verbatim, .text = in.source.rewrite(node, text)});
}

void statement(function& in, const syntax& node) {
  if (node.is("Assign") || node.is("AnnAssign")) return assignment(in, node);
  if (node["is_reordered"])
    return in.emit({stmt_kind::reordered, {}, {in.nested([&] { augmented_assignment(in, node); })}});
  if (node.is("AugAssign")) return augmented_assignment(in, node);
  if (node.is("If")) return branch(in, node);
  if (node.is("For") || node.is("While")) return loop(in, node);
  if (node.is("Return")) return return_value(in, node["value"], node);
  if (node.is("Pass") || (node.is("Expr") && node["value"].is("Constant"))) return;
  if (node.is("Block")) {
    block(in, node.list("body"));
    return in.emit({.is = stmt_kind::label, .text = node["label"].text()});
  }
  if (node.is("Leave")) return in.emit({.is = stmt_kind::jump, .text = node["label"].text()});
  if (node.is("Continue")) return in.emit({stmt_kind::next_trip});
  if (node.is("Break")) {
    if (!in.break_flags.back().empty()) in.evaluate(assigning(in.break_flags.back(), int_literal(1)));
    return in.emit({stmt_kind::leave_loop});
  }
  if (node.is("Expr")) {
    const value given = expression(in, node["value"]);
    return given.parts.empty() ? in.evaluate(given) : void(kept_now(in, given));
  }
  if (node.is("Assert")) {
    const expr fails = prefix("!", condition(in, node["test"]));
    return in.emit({stmt_kind::branch, {fails}, {in.nested([&] {
                      fail(in, node, "AssertionError", node["msg"]["value"].text());
                    })}});
  }
  if (!node.is("Raise")) in.refuse_syntax(node);
  const syntax& raised = node["exc"];
  const std::string& name = raised.is("Call") ? raised["func"].id() : raised.id();
  fail(in, node, name.empty() ? "RuntimeError" : name, raised["args"]["value"].text());
}

}  // namespace

void block(function& in, const std::vector<syntax>& statements) {
  const syntax* outer = in.statement;
  for (const syntax& each : statements) {
    const int depth = in.depth;
    const std::size_t loops = in.break_flags.size();
    const std::size_t start = in.out.size();
    in.statement = &each;
    try {
      statement(in, each);
      rewrite(in, each, start);
    } catch (const translation_error& error) {
      in.all.note_error(error);  // a later round may know more, and this one's tree is never used
      in.depth = depth;
      in.break_flags.resize(loops);
      in.substitutes.clear();
      in.assumes_fit = false;
    }
  }
  in.statement = outer;
}

std::vector<stmt> body_of(function& in, const std::vector<syntax>& statements) {
  return in.nested([&] { block(in, statements); });
}

void fail(function& in, const syntax& at, std::string exception, std::string message) {
  if (in.all.is_checked)
    return in.evaluate(call_of(intrinsic::fail, {in.add_check(at, std::move(exception), std::move(message))}));
  if (in.all.target == target::opencl) in.refuse(at, "stand-alone OpenCL C cannot raise; store a status in a buffer");
  in.evaluate(call_of(external("abort"), {}));
}

void return_value(function& in, const syntax& given, const syntax& at) {
  const bool is_declared_whole = in.own.has_declared_result && in.own.result && in.own.result->is_whole();
  const value made = given ? expression(in, given, {is_declared_whole}) : value();
  if (made.type.is == kind::nothing) {
    if (given && !made.constant) in.evaluate(made);
    if (in.bare_return == nullptr) in.bare_return = &at;
    const bool gives_null = in.own.result && in.own.result->is == kind::pointer;
    return in.emit({stmt_kind::leave_function, gives_null ? std::vector{int_literal(0)} : std::vector<expr>()});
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
  in.emit({stmt_kind::leave_function, {assignable(in, may_lose ? exactly(in, made, result, at) : made, result, at)}});
}

}  // namespace ferry::transpile::c
