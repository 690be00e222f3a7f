// The state of a translation to JavaScript. A `script` is the whole of it, and a `scope` is one function.
#pragma once

#include <set>

#include <fmt/format.h>

#include "transpile/javascript/kinds.hpp"
#include "transpile/text.hpp"

namespace ferry::transpile::javascript {

/// What the functions of one translation share.
class script {
 public:
  explicit script(const std::vector<const definition*>& functions);

  /// The function's name. It is translated in its turn.
  std::string name_of(const definition& function);
  /// One of helpers.js.
  std::string helper(std::string_view name);
  /// Whether some function says that it is `global`.
  bool is_shared(const std::string& name) const { return shared_.contains(name); }
  std::string global(const std::string& name, const std::string& first_value);

  translation finish();

 private:
  std::vector<std::pair<const definition*, std::string>> functions_;
  std::set<std::string> names_;
  std::set<std::string> shared_;
  std::map<std::string, std::string> helpers_;
  std::map<std::string, std::string> globals_;
};

/// Translates one function or lambda.
class scope {
 public:
  scope(script& all, const definition& source, const syntax& tree, const scope* outer);

  /// `function(...) {...}`, to stand at that depth.
  fragment translate(int depth);

 private:
  // script.cpp
  template <class... Part>
  [[noreturn]] void refuse(const syntax& at, fmt::format_string<Part...> problem, Part&&... parts) const {
    throw translation_error(source_, at, fmt::format(problem, std::forward<Part>(parts)...));
  }
  [[noreturn]] void refuse_syntax(const syntax& at) const;
  bool is_local(const std::string& name) const;
  std::string temporary(const std::string& name = "t");
  fragment help(std::string_view helper, const std::vector<fragment>& arguments) {
    return call_of(all_.helper(helper), arguments);
  }
  /// The first use, which computes it, and any later one.
  std::pair<fragment, fragment> twice(const syntax& node);

  // expressions.cpp
  fragment expression(const syntax& node);
  fragment plain_expression(const syntax& node);
  std::vector<fragment> expressions(const std::vector<syntax>& nodes);
  fragment constant(const literal& given, const syntax& at);
  outside look_up(const syntax& node) const;
  fragment from_outside(const outside& found, const syntax& at);
  fragment named(const syntax& node);
  fragment builtin(const std::string& name, const syntax& at);
  fragment call(const syntax& node);
  fragment comprehension(const syntax& node);
  fragment formatted(const syntax& node);

  // operators.cpp
  fragment binary(const syntax& node, const fragment& left, const syntax& left_node, const syntax& right_node);
  fragment unary(const syntax& node);
  fragment truth(const fragment& value, kind of);
  fragment condition(const syntax& node);
  fragment either(const syntax& node, std::size_t first = 0);
  fragment comparison(const syntax& node);

  // statements.cpp
  void block(const std::vector<syntax>& statements);
  void statement(const syntax& node);
  std::string pattern(const syntax& target);
  void assign(const syntax& target, const fragment& value);
  void assignment(const syntax& node);
  void augmented_assignment(const syntax& node);
  void branch(const syntax& node);
  void loop(const syntax& node);
  void begin_count(const syntax& node);
  void attempt(const syntax& node);
  void handlers(const syntax& node, const std::string& caught);
  void raise(const syntax& node);

  script& all_;
  const definition& source_;
  const syntax& tree_;
  const scope* outer_;
  const kinds kinds_;
  block_writer out_;
  std::set<std::string> locals_;
  std::set<std::string> symbols_;
  std::vector<std::string> declared_;
  std::vector<std::string> break_flags_;
  std::vector<std::string> caught_;
};

}  // namespace ferry::transpile::javascript
