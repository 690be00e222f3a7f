// Translates one instance. Each group of methods has a file.
#pragma once

#include <fmt/format.h>

#include "transpile/c/declarations.hpp"
#include "transpile/c/unit.hpp"

namespace ferry::transpile::c {

struct value : fragment {
  value() = default;
  value(fragment text, c::type its_type) : fragment(std::move(text)), type(std::move(its_type)) {}
  const std::int64_t* known_integer() const { return constant ? std::get_if<std::int64_t>(&*constant) : nullptr; }

  c::type type;
  std::optional<literal> constant;
  std::vector<value> parts;  ///< of a tuple or list that is written out, which then has no code
  std::string length;        ///< of a pointer's elements, if that is known
  std::string owner;         ///< the variable that a pointer, or its element, came from; `#3` for slot 3
  bool is_simple = false;    ///< a name or a literal
  bool is_c_int = false;     ///< in C, whatever its type
  bool has_effects = false;
};

/// What the place of an expression asks of it.
struct wish {
  bool integer = false;   ///< so `/` on integers truncates
  bool may_wrap = false;  ///< only 32 bits are kept, so sums and products need no more
};

class function {
 public:
  function(unit& all, instance& own) : all_(all), own_(own), source_(*own.source) {}

  void translate();

  // conversions.cpp
  value convert(const value& given, const type& wanted, const syntax& at);

 private:
  // function.cpp
  template <class... Part>
  [[noreturn]] void refuse(const syntax& at, fmt::format_string<Part...> problem, Part&&... parts) const {
    throw translation_error(source_, at, fmt::format(problem, std::forward<Part>(parts)...));
  }
  [[noreturn]] void refuse_syntax(const syntax& at) const;
  const char* target_name() const;
  bool is_loop() const { return all_.target == target::loop; }
  std::string parameter_list();
  std::string line_directive(const syntax& at) const;
  bool is_local(const std::string& name) const;
  variable* find_variable(const std::string& name);
  value temporary(const type& wanted, const std::string& name = "t");
  /// The same value, in a variable unless it is simple. The assignment is added to `steps`.
  value kept(const value& given, std::vector<std::string>& steps, bool even_if_simple = false);
  /// The same, with the assignment as a statement.
  value kept_now(const value& given, bool even_if_simple = false);
  /// C leaves the order of operands open.
  void keep_order(std::vector<value>& operands, std::vector<std::string>& steps);
  static value after(const std::vector<std::string>& steps, value last);
  fragment add_check(const syntax& at, std::string exception, std::string message);
  void note_write(const value& place);
  void note_effects();

  // conversions.cpp
  value constant(const literal& given, const syntax& at);
  value integer(std::int64_t given);
  value real_constant(double given, const type& wanted);
  value cast(const value& given, const type& wanted);
  /// For an assignment or an argument, where C converts numbers by itself.
  fragment assignable(const value& given, const type& wanted, const syntax& at);
  value within(const value& given, std::int64_t low, std::int64_t high, const syntax& at, std::string exception,
               std::string message);
  value fitting(const value& given, const type& wanted, const syntax& at);
  std::vector<value> parts_of(const value& whole, std::vector<std::string>& steps);
  value sequence_of(std::vector<value> parts, kind is, const syntax& at);
  type as_element(type stored) const;

  // expressions.cpp
  value expression(const syntax& node, wish wanted = {});
  value plain_expression(const syntax& node, wish wanted);
  value whole_number(const syntax& node, std::string_view purpose);
  value name(const syntax& node);
  value read(const variable& local);
  outside look_up(const syntax& node, bool as_constant = false);
  value from_outside(const outside& found, const syntax& at);
  value attribute(const syntax& node);
  static value complex_part(const value& z, std::string_view member);
  value array_attribute(const value& array, const syntax& node);
  value repeated_list(const syntax& node);

  // arithmetic.cpp
  value binary(std::string_view op, value a, value b, const syntax& at, wish wanted = {});
  value binary_node(const syntax& node, wish wanted);
  value on_numbers(std::string_view op, const value& a, const value& b, const syntax& at, wish wanted);
  value on_others(std::string_view op, const value& a, const value& b, const syntax& at);
  value in_type(const value& a, std::string_view symbol, const value& b, const type& result);
  value with_helper(std::string_view helper, const std::vector<value>& operands, const type& result);
  value divide(std::string_view op, const value& a, value b, const type& common, const syntax& at, wish wanted);
  value power(const value& a, const value& b, const type& common, const syntax& at);
  value unary_node(const syntax& node, wish wanted);
  value unary(std::string_view op, value given, const syntax& at, wish wanted = {});

  // logic.cpp
  value condition(const syntax& node);
  value truth(const value& given, const syntax& at);
  value comparison(const syntax& node);
  value compare_numbers(std::string_view op, const value& a, const value& b, const syntax& at);
  value compare_texts(std::string_view op, const value& a, const value& b);
  value compare(std::string_view op, const value& a, const value& b, const syntax& at);
  value either(const syntax& node, wish wanted);
  value choose(const value& test, const value& if_true, const value& if_false, const syntax& at);

  // indexing.cpp
  value subscript(const syntax& node, bool is_used_twice = false);
  value element(const value& whole, const value& index, const syntax& at, bool is_inside = false);
  value checked_index(const value& index, const value& length, const std::string& of, const syntax& at);
  std::optional<value> length_of(const value& whole);
  /// For `len` and `for`, which fail on a pointer that was computed.
  std::optional<value> required_length(const value& whole, const syntax& at);
  std::string slot_field(const type& array, std::string_view field) const;

  // calls.cpp
  value call(const syntax& node);
  std::optional<value> pseudo_function(const syntax& node);
  std::vector<value> arguments_for(const definition& callee, const syntax& node, const std::vector<type>& declared);
  value call_function(const definition& callee, const syntax& node);
  value call_foreign(const fragment& callee, const syntax& node);

  // builtins.cpp
  value print(const syntax& node);
  value call_builtin(std::string_view name, const syntax& node);
  std::optional<value> python_builtin(std::string_view name, const std::vector<value>& given, const syntax& at);
  value atomic(std::string_view name, const syntax& node);

  // numeric_functions.cpp
  std::optional<value> numeric_function(std::string_view module, std::string_view name, const std::vector<value>& given,
                                        const syntax& at);
  std::optional<value> of_one_number(std::string_view name, const value& x, bool is_numpy, const syntax& at);
  std::optional<value> of_two_numbers(std::string_view name, const value& x, const value& y, bool is_numpy,
                                      const syntax& at);
  value math_call(std::string_view name, const std::vector<value>& given, bool is_numpy, const syntax& at);
  value extreme(std::string_view helper, const std::vector<value>& given, const syntax& at);

  // assignments.cpp
  void assignment(const syntax& node);
  void augmented_assignment(const syntax& node);
  void declaration(const syntax& target, const type& declared, const syntax& initial);
  void assign(const syntax& target, const value& given);
  void store(const value& place, const value& given, const syntax& at);
  /// The steps that store it in a variable or an element.
  std::vector<std::string> storing(const value& place, const value& given, const syntax& at);
  void widen_list(const syntax& target, const type& element);
  void store_in(const value& place, const value& given, const syntax& target);
  variable& variable_for(const syntax& target, const type& needed, bool declares = false);
  wish wish_of(const syntax& target);

  // statements.cpp
  void block(const std::vector<syntax>& statements);
  void statement(const syntax& node);
  void branch(const syntax& node);
  void return_value(const syntax& given, const syntax& at);
  void fail(const syntax& at, std::string exception, std::string message);

  // loops.cpp
  struct range {
    value first, stop, step;
  };
  using index_tests = std::vector<std::pair<const syntax*, std::string>>;
  void loop(const syntax& node);
  void for_loop(const syntax& node);
  range range_of(const syntax& node, const syntax& loop);
  void count(const syntax& node, const range& over, const value& counter, const std::function<void()>& start_of_body);
  index_tests tests_before(const syntax& node, const range& over, const value& counter);

  unit& all_;
  instance& own_;
  const definition& source_;
  block_writer out_;
  std::vector<std::string> bound_;
  std::set<std::string> symbols_;
  std::map<std::string, std::string> lengths_;  ///< the variable beside each checked pointer; -1 in it for unknown
  std::map<std::string, std::string> parameter_symbols_;  ///< which differ from a variable of another type
  std::vector<std::string> temporaries_;
  std::vector<std::string> break_flags_;      ///< for each loop round this place; empty without an `else`
  std::set<const syntax*> inside_;            ///< subscripts that are known to need no check
  std::map<std::string, value> substitutes_;  ///< for variables
  const syntax* bare_return_ = nullptr;
};

}  // namespace ferry::transpile::c
