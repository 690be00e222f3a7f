#include "frontend/translate/c_statements.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace ferry::frontend {
namespace {

using statement_form = c_statement::form;

bool ends_in_jump(const c_block& block) { return !block.empty() && block.back().is == statement_form::jump; }

bool any_statement(const c_block& block, llvm::function_ref<bool(const c_statement&)> holds, bool enters_loops) {
  return llvm::any_of(block, [&](const c_statement& each) {
    if (holds(each)) return true;
    return (enters_loops || each.is != statement_form::loop) &&
           (any_statement(each.body, holds, enters_loops) || any_statement(each.otherwise, holds, enters_loops));
  });
}

/// Whether the loop's last statement can move to its head, with the one before the loop.
bool is_counted(const c_block& before, const c_statement& loop) {
  if (before.empty() || loop.body.empty()) return false;
  const c_statement& step = loop.body.back();
  if (step.is != statement_form::assignment || before.back().target != step.target || !loop.reads.contains(step.target))
    return false;
  const auto continues = [](const c_statement& each) { return each.text == "continue"; };
  const auto feeds_step = [&](const c_statement& each) {
    return each.target != step.target && step.reads.contains(each.target);
  };
  return !any_statement(loop.body, continues, false) && !any_statement(loop.body, feeds_step, true);
}

/// Whether the two arms only assign to one variable, and a `?:` of them would convert neither value.
bool is_choice(const c_statement& branch) {
  if (branch.body.size() != 1 || branch.otherwise.size() != 1) return false;
  const c_statement& a = branch.body.front();
  const c_statement& b = branch.otherwise.front();
  const auto is_digits = [](const c_statement& each) { return llvm::all_of(each.value.text, llvm::isDigit); };
  return a.is == statement_form::assignment && a.target == b.target &&
         (a.value.type == b.value.type || is_digits(a) || is_digits(b));
}

c_statement as_choice(c_statement branch) {
  c_statement made = std::move(branch.body.front());
  c_statement& other = branch.otherwise.front();
  made.value = {fmt::format("{} ? {} : {}", branch.value.inside(binding::either), made.value.inside(binding::either),
                            other.value.text),
                llvm::all_of(made.value.text, llvm::isDigit) ? other.value.type : made.value.type, binding::choice};
  made.text = assignment(made.place, made.value);
  made.reads.merge(branch.reads);
  made.reads.merge(other.reads);
  return made;
}

class declarations {
 public:
  void visit(c_block& block) {
    for (c_statement& each : block) {
      path_.emplace_back(&block, &each);
      // A `for` is a scope of its own, which begins with its first assignment.
      const bool has_start = each.is == statement_form::loop && !each.otherwise.empty();
      if (has_start) {
        path_.emplace_back(&each.otherwise, &each.otherwise.front());
        note(each.otherwise.front());
      }
      note(each);
      visit(each.body);
      if (has_start) {
        path_.pop_back();
      } else {
        visit(each.otherwise);
      }
      path_.pop_back();
    }
  }

  void place() const {
    for (const auto& [variable, home] : homes_) home.back().second->declares.push_back(variable);
  }

 private:
  using path = std::vector<std::pair<const c_block*, c_statement*>>;

  void note(const c_statement& statement) {
    for (const int variable : statement.reads) mention(variable);
    if (statement.target != module::none) mention(statement.target);
  }

  /// Keeps the part of the first mention's path that lies in the same blocks as this one.
  void mention(int variable) {
    path& home = homes_.try_emplace(variable, path_).first->second;
    std::size_t common = 0;
    while (common < std::min(home.size(), path_.size()) && home[common].first == path_[common].first) ++common;
    home.resize(common);
  }

  path path_;
  std::map<int, path> homes_;
};

class statement_printer {
 public:
  explicit statement_printer(const c_variables& variables) : variables_(variables) {}

  void print(const c_block& block, int depth) {
    std::vector<std::string> labels_ahead;
    for (const c_statement& each : block) {
      if (each.is == statement_form::label) labels_ahead.push_back("goto " + each.text);
    }
    for (const c_statement& each : block) {
      // C++ lets no goto cross an initialisation.
      const bool is_crossed = llvm::any_of(
          labels_ahead, [&](const std::string& jump) { return text.find(jump + ";") != std::string::npos; });
      const bool initialises = !is_crossed && llvm::is_contained(each.declares, each.target);
      for (const int variable : each.declares) {
        if (!initialises || variable != each.target) line(depth, declaration(variable) + ";");
      }
      if (each.is == statement_form::label) {
        line(depth - 1, each.text + ":;");
        labels_ahead.erase(labels_ahead.begin());
      } else if (each.is == statement_form::branch) {
        print_branch(each, depth, "");
      } else if (each.is == statement_form::loop) {
        print_loop(each, depth);
      } else {
        line(depth, (initialises ? declaration(each.target) + " = " + each.value.text : each.text) +
                        (each.text.ends_with('}') ? "" : ";"));
      }
    }
  }

  std::string text;

 private:
  void line(int depth, const std::string& words) {
    text.append(2 * static_cast<std::size_t>(depth), ' ').append(words) += '\n';
  }

  std::string declaration(int variable) const {
    return variables_[variable].type.name() + " " + variables_[variable].name;
  }

  void print_branch(const c_statement& branch, int depth, const char* before) {
    const std::string head = fmt::format("{}if ({})", before, branch.value.text);
    if (*before == '\0' && branch.otherwise.empty() && branch.body.size() == 1 && ends_in_jump(branch.body)) {
      line(depth, fmt::format("{} {};", head, branch.body.front().text));
      return;
    }
    line(depth, head + " {");
    print(branch.body, depth + 1);
    const c_block& rest = branch.otherwise;
    if (rest.size() == 1 && rest.front().is == statement_form::branch && rest.front().declares.empty()) {
      print_branch(rest.front(), depth, "} else ");
      return;
    }
    if (!rest.empty()) line(depth, "} else {");
    print(rest, depth + 1);
    line(depth, "}");
  }

  void print_loop(const c_statement& loop, int depth) {
    if (loop.is_unrolled) line(0, "#pragma unroll");
    if (loop.otherwise.empty()) {
      line(depth, loop.value.text.empty() ? "for (;;) {" : fmt::format("while ({}) {{", loop.value.text));
    } else {
      const c_statement& start = loop.otherwise.front();
      line(depth,
           fmt::format("for ({}; {}; {}) {{",
                       start.declares.empty() ? start.text : declaration(start.target) + " = " + start.value.text,
                       loop.value.text, loop.text));
    }
    print(loop.body, depth + 1);
    line(depth, "}");
  }

  const c_variables& variables_;
};

}  // namespace

void add_branch(c_block& block, c_statement branch) {
  if (is_choice(branch)) return block.push_back(as_choice(std::move(branch)));
  const bool leaves_sooner =
      ends_in_jump(branch.otherwise) && (!ends_in_jump(branch.body) || branch.otherwise.size() < branch.body.size());
  if (branch.body.empty() || leaves_sooner) {
    std::swap(branch.body, branch.otherwise);
    branch.value = negated(branch.value);
  }
  if (branch.body.empty()) return;
  c_block rest = ends_in_jump(branch.body) ? std::exchange(branch.otherwise, {}) : c_block();
  block.push_back(std::move(branch));
  std::ranges::move(rest, std::back_inserter(block));
}

void add_loop(c_block& block, c_statement loop) {
  if (const c_block& body = loop.body; !body.empty() && body.front().is == statement_form::branch &&
                                       body.front().body.size() == 1 && body.front().body.front().text == "break") {
    loop.value = negated(body.front().value);
    loop.reads = body.front().reads;
    loop.body.erase(loop.body.begin());
  }
  if (is_counted(block, loop)) {
    loop.text = loop.body.back().text;
    loop.reads.merge(loop.body.back().reads);
    loop.body.pop_back();
    loop.otherwise.push_back(std::move(block.back()));
    block.pop_back();
  }
  block.push_back(std::move(loop));
}

void declare_variables(c_block& body) {
  declarations homes;
  homes.visit(body);
  homes.place();
}

void name_variables(const c_block& body, name_scope scope, c_variables& variables) {
  const auto name_own = [&](const c_block& block, name_scope& names) {
    for (const c_statement& each : block) {
      for (const int variable : each.declares) variables.name_in(names, variable);
    }
  };
  name_own(body, scope);
  for (const c_statement& each : body) {
    if (each.is == statement_form::loop) {
      name_scope of_head = scope;
      name_own(each.otherwise, of_head);
      name_variables(each.body, of_head, variables);
    } else if (each.is == statement_form::branch) {
      name_variables(each.body, scope, variables);
      name_variables(each.otherwise, scope, variables);
    }
  }
}

std::string print_body(const c_block& body, const c_variables& variables) {
  statement_printer printer(variables);
  printer.print(body, 1);
  return printer.text;
}

}  // namespace ferry::frontend
