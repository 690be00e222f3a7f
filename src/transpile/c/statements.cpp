#include "transpile/c/function.hpp"
#include "transpile/names.hpp"

namespace ferry::transpile::c {

void function::block(const std::vector<syntax>& statements) {
  const std::string outer = out_.directive;
  for (const syntax& each : statements) {
    const int depth = out_.depth;
    const std::size_t loops = break_flags_.size();
    if (all_.is_checked) out_.directive = line_directive(each);
    try {
      out_.statement(source_, each, [&] { statement(each); });
    } catch (const translation_error& error) {
      all_.note_error(error);  // a later round may know more
      out_.depth = depth;
      break_flags_.resize(loops);
      substitutes_.clear();
      assumes_fit_ = false;
    }
  }
  out_.directive = outer;
}

void function::statement(const syntax& node) {
  is_update_ = node.is("AugAssign");
  if (node.is("Assign"))
    walk(node["value"], [&](const syntax& each) { return !(is_update_ |= are_alike(each, node["targets"])); });
  if (node.is("Assign") || node.is("AnnAssign")) return assignment(node);
  if (node["is_reordered"] && !all_.is_native) {
    out_.open("");
    out_.line(R"c(_Pragma("clang fp reassociate(on)"))c");
    augmented_assignment(node);
    return out_.close();
  }
  if (node.is("AugAssign")) return augmented_assignment(node);
  if (node.is("If")) return branch(node);
  if (node.is("For") || node.is("While")) return loop(node);
  if (node.is("Return")) return return_value(node["value"], node);
  if (node.is("Pass") || (node.is("Expr") && node["value"].is("Constant"))) return;
  if (node.is("Block")) {
    block(node.list("body"));
    return out_.line(node["label"].text() + ":;");
  }
  if (node.is("Leave")) return out_.line(fmt::format("goto {};", node["label"].text()));
  if (node.is("Continue")) return out_.line("continue;");
  if (node.is("Break")) {
    if (!break_flags_.back().empty()) out_.line(break_flags_.back() + " = 1;");
    return out_.line("break;");
  }
  if (node.is("Expr")) {
    const value given = expression(node["value"]);
    return given.parts.empty() ? out_.line(given.code + ';') : void(kept_now(given));
  }
  if (node.is("Assert")) {
    out_.open(fmt::format("if ({})", prefix("!", condition(node["test"])).code));
    fail(node, "AssertionError", node["msg"]["value"].text());
    return out_.close();
  }
  if (!node.is("Raise")) refuse_syntax(node);
  const syntax& raised = node["exc"];
  const std::string& name = raised.is("Call") ? raised["func"].id() : raised.id();
  fail(node, name.empty() ? "RuntimeError" : name, raised["args"]["value"].text());
}

void function::fail(const syntax& at, std::string exception, std::string message) {
  if (all_.is_checked)
    return out_.line(call_of("FERRY_FAIL", {add_check(at, std::move(exception), std::move(message))}).code + ';');
  if (all_.target == target::opencl) refuse(at, "stand-alone OpenCL C cannot raise; store a status in a buffer");
  all_.include("stdlib.h");
  out_.line("abort();");
}

void function::branch(const syntax& node) {
  // The branches are translated even if the test cannot be yet, since they may give its variables their types.
  const auto test_of = [&](const syntax& each) -> std::string {
    try {
      return fmt::format("if ({})", condition(each["test"]).as_argument());
    } catch (const translation_error& error) {
      all_.note_error(error);
      return "";
    }
  };
  out_.open(test_of(node));
  const syntax* last = &node;
  block(last->list("body"));
  while (last->list("orelse").size() == 1 && (*last)["orelse"].is("If")) {
    last = &(*last)["orelse"];
    out_.reopen("else " + test_of(*last));
    block(last->list("body"));
  }
  if ((*last)["orelse"]) out_.reopen("else");
  block(last->list("orelse"));
  out_.close();
}

void function::return_value(const syntax& given, const syntax& at) {
  const bool is_declared_whole = own_.has_declared_result && own_.result && own_.result->is_whole();
  const value made = given ? expression(given, {is_declared_whole}) : value();
  if (made.type.is == kind::nothing) {
    if (given && !made.constant) out_.line(made.code + ';');
    if (bare_return_ == nullptr) bare_return_ = &at;
    return out_.line(own_.result && own_.result->is == kind::pointer ? "return 0;" : "return;");
  }
  if (!own_.has_declared_result && !(made.type.is == kind::foreign && own_.result)) {
    if (made.type.is == kind::foreign)
      refuse(at, "the type of this cannot be inferred; wrap it, as in new_float(...), or annotate the result");
    if (made.type.is == kind::list)
      refuse(at, "in {} a list ends with its function; return a tuple, or fill an array", target_name());
    // Python is given one type of number, whatever the path.
    std::optional<type> both = grown(own_.result, made.type, all_.rule);
    if (both && source_.is_exported) both = bare(collapsed(*both));
    if (!both)
      refuse(at, "this returns {}, and another `return` gives {}; give them one type", describe(made.type),
             describe(own_.result.value_or(type())));
    if (both != own_.result) all_.note_change();
    own_.result = both;
  }
  if (made.type.is == kind::pointer) note_write(made);
  const type result = own_.result.value_or(type());
  const bool may_lose = source_.is_exported && (!own_.has_declared_result || result.number == dtype::int64);
  out_.line(
      fmt::format("return {};", assignable(may_lose ? exactly(made, result, at) : made, result, at).as_argument()));
}

}  // namespace ferry::transpile::c
