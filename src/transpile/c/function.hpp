// Translates one instance. Each group of methods has a file.
#pragma once

#include <algorithm>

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
  /// Cheaper code for the same number as another type. A conversion to that type uses it.
  std::optional<std::pair<dtype, fragment>> also_as;
  std::vector<value> parts;         ///< of a tuple or list that is written out, which then has no code
  std::string length;               ///< of a pointer's elements, if that is known
  std::string owner;                ///< the variable that a pointer, or its element, came from; `#` for a buffer
  std::set<std::size_t> arrays;     ///< the captured ones that a buffer's element may lie in
  std::optional<std::size_t> slot;  ///< that it was read from, if it is a captured number
  bool is_simple = false;           ///< a name or a literal
  bool is_fixed = false;            ///< made of literals alone, though perhaps through variables
  bool is_c_int = false;            ///< in C, whatever its type
  bool has_effects = false;
};

/// What the place of an expression asks of it.
struct wish {
  bool integer = false;   ///< so `/` on integers truncates
  bool may_wrap = false;  ///< only 32 bits are kept, so sums and products need no more
};

/// A variable of C's.
struct variable {
  std::string name;  ///< in Python
  std::string symbol;
  c::type type;
  bool may_be_unset = false;
};

/// Whether it is an integer, whichever type it turns out to have.
inline bool holds_integers(const type& given) {
  return std::ranges::all_of(alternatives_of(given),
                             [](const type& each) { return each.is_whole() || each.is == kind::large; });
}

/// A captured number or array, or one of an array's sizes and strides.
value slot_value(const unit& all, std::size_t number, std::string_view field = "");

class function {
 public:
  function(unit& all, instance& own) : all_(all), own_(own), source_(*own.source) {}

  void translate();

  // conversions.cpp
  /// A function's result, as the type of a reduction's values.
  value as_total(const value& given, const type& total);
  /// The declarations that the code so far needs.
  std::string temporaries() const { return fmt::format("{}", fmt::join(temporaries_, " ")); }

 private:
  friend class primitives;

  static constexpr std::size_t most_parts = 4096;  ///< of a list or a tuple
  using operation = std::function<value(const std::vector<value>&)>;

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
  value temporary(const type& wanted, const std::string& name = "t");
  /// The same value, in a variable unless it is simple. The assignment is added to `steps`.
  value kept(const value& given, std::vector<std::string>& steps, bool even_if_simple = false);
  /// The same, with the assignment as a statement.
  value kept_now(const value& given, bool even_if_simple = false);
  /// C leaves the order of operands open.
  void keep_order(std::vector<value>& operands, std::vector<std::string>& steps);
  static value after(const std::vector<std::string>& steps, value last);
  /// The same, for steps that only fill temporaries and test them, and so may run in any order with other operands.
  static value checked(const std::vector<std::string>& steps, value last);
  /// `known`, once `given` has run for its effects and checks.
  static value instead_of(const value& given, value known);
  fragment add_check(const syntax& at, std::string exception, std::string message);
  void note_write(const value& place);
  void note_effects();

  // variables.cpp
  bool is_local(const std::string& name) const;
  bool is_parameter(const std::string& name) const;
  bool is_never_assigned(const std::string& name) const;
  value place_of(const std::string& name, const type& stored);
  std::string flag_of(const std::string& name);
  value read(const syntax& node, bool may_be_unset = false);
  /// Tells the tree what a Name is assigned, and gives its place.
  value bind(const syntax& target, const type& given);
  void declare(const syntax& target, const type& declared);
  /// A list takes the type of what is stored in it.
  void widen_list(const syntax& target, const type& element);

  // mixed.cpp
  struct typed_case {
    fragment condition;
    std::vector<value> operands;
  };
  value alternative(const value& held, const type& which);
  std::vector<fragment> members_for(const value& given, const type& mixed, const syntax& at);
  value as_mixed(const value& given, const type& wanted, const syntax& at);
  /// For C, which must know the type.
  value as_one_type(const value& given, const syntax& at);
  /// The operands are simple.
  std::vector<typed_case> cases_of(const std::vector<value>& operands, const syntax& at);
  /// `apply` sees no mixed operand.
  value for_each_type(std::vector<value> operands, const syntax& at, const operation& apply,
                      const std::optional<type>& wanted = {});
  /// A real type that has both values, or at least their order, and in which one is at hand.
  static std::optional<dtype> shared_form(const value& a, const value& b, bool only_compares = false);

  // integers.cpp
  struct overflow_test {
    fragment fails;
    fragment doubt;  ///< true at least where it fails
  };
  std::optional<value> folded(std::string_view op, const value& a, const value& b, const syntax& at);
  value low_bits(const value& given);
  fragment is_outside(const value& given, const interval& range);
  fragment high_word(const value& given);
  overflow_test test_of(std::string_view op, const value& a, const value& b, const value& wrapped);
  fragment masks_fail(const demand& wanted);
  std::optional<demand::mask> mask_named(const value& mask, const syntax& name, bool is_modulus) const;
  value overflowed(const syntax& at);
  std::string require(const syntax& at, const overflow_test& test);
  value as_long(const value& given, const syntax& at);
  value truncated(const value& real, const syntax& at);
  value with_large_operand(std::string_view op, const value& a, const value& b, const syntax& at);
  value divided_by_unsigned(std::string_view op, const value& a, const value& b, const syntax& at);
  value of_either_sign(std::string_view op, const value& a, const value& b, const value& wrapped,
                       std::vector<std::string>& steps, const syntax& at);
  value on_integers(std::string_view op, value a, value b, const syntax& at, wish wanted);
  /// What is left of the other operand of `&` or `%`.
  demand kept_by(std::string_view op, const value& mask, const syntax& node);
  void note_mask(std::string_view op, const value& a, const syntax& left, const value& b, const syntax& right);

  // conversions.cpp
  value constant(const literal& given, const syntax& at);
  value integer(std::int64_t given);
  value real_constant(double given, const type& wanted);
  value cast(const value& given, const type& wanted);
  value convert(const value& given, const type& wanted, const syntax& at);
  /// Raises OverflowError where the conversion would change a plain integer.
  value exactly(const value& given, const type& wanted, const syntax& at);
  /// For an assignment or an argument, where C converts numbers by itself.
  fragment assignable(const value& given, const type& wanted, const syntax& at);
  value within(const value& given, const interval& range, const syntax& at, std::string exception, std::string message);
  value fitting(const value& given, const type& wanted, const syntax& at);
  /// As NumPy stores it in an array.
  value as_stored(const value& given, const type& element, const syntax& at);
  value as_real(const value& large, const syntax& at);
  std::vector<value> parts_of(const value& whole, std::vector<std::string>& steps);
  value sequence_of(std::vector<value> parts, kind is, const syntax& at);
  type as_element(type stored) const;

  // expressions.cpp
  value expression(const syntax& node, wish wanted = {});
  value plain_expression(const syntax& node, wish wanted);
  value whole_number(const syntax& node, std::string_view purpose);
  value name(const syntax& node);
  outside look_up(const syntax& node);
  value from_outside(const outside& found, const syntax& at);
  value attribute(const syntax& node);
  static value complex_part(const value& z, std::string_view member);
  value repeated_list(const syntax& node);
  value comprehension(const syntax& node);
  std::int64_t list_length(const syntax& node);

  // arithmetic.cpp
  value binary(std::string_view op, value a, value b, const syntax& at, wish wanted = {});
  value binary_node(const syntax& node, wish wanted);
  value on_numbers(std::string_view op, const value& a, const value& b, const syntax& at, wish wanted);
  value in_common_type(std::string_view op, const value& a, const value& b, const type& common, const syntax& at,
                       wish wanted);
  value on_others(std::string_view op, const value& a, const value& b, const syntax& at);
  value in_type(const value& a, std::string_view symbol, const value& b, const type& result);
  value with_helper(std::string_view helper, const std::vector<value>& operands, const type& result);
  value divide(std::string_view op, const value& a, value b, const type& common, const syntax& at, wish wanted);
  value power(const value& a, const value& b, const type& common, const syntax& at);
  value whole_power(const value& base, std::int64_t exponent, const type& common);
  value unary_node(const syntax& node, wish wanted);
  value unary(std::string_view op, value given, const syntax& at, wish wanted = {});

  // logic.cpp
  value condition(const syntax& node);
  value truth(const value& given, const syntax& at);
  value comparison(const syntax& node);
  value compare_numbers(std::string_view op, const value& a, const value& b, const syntax& at);
  value compare_large(std::string_view op, const value& a, const value& b, const syntax& at);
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

  // calls.cpp
  value call(const syntax& node);
  std::optional<value> pseudo_function(const syntax& node);
  std::vector<const syntax*> argument_nodes(const definition& callee, const syntax& node);
  std::vector<value> arguments_for(const definition& callee, const syntax& node, const std::vector<type>& declared);
  value call_function(const definition& callee, const syntax& node);
  value call_foreign(const fragment& callee, const syntax& node);

  // builtins.cpp
  value print(const syntax& node);
  value print_numbers(const std::vector<value>& given, const syntax& at);
  value call_builtin(std::string_view name, const syntax& node);
  std::optional<value> python_builtin(std::string_view name, const std::vector<value>& given, const syntax& at);

  // numeric_functions.cpp
  std::optional<value> numeric_function(std::string_view module, std::string_view name, const std::vector<value>& given,
                                        const syntax& at);
  std::optional<value> of_one_number(std::string_view name, const value& x, bool is_numpy, const syntax& at);
  std::optional<value> of_two_numbers(std::string_view name, const value& x, const value& y, bool is_numpy,
                                      const syntax& at);
  value math_call(std::string_view name, const std::vector<value>& given, bool is_numpy, const syntax& at);
  /// Python's `min` or `max`, which gives one of its operands as it is.
  value extreme(std::string_view name, const std::vector<value>& given, const syntax& at);
  /// For NumPy's choices, which convert.
  std::vector<value> in_one_type(const value& a, const value& b, const syntax& at);
  value bound_by(std::string_view helper, const value& a, const value& b, const syntax& at);

  // assignments.cpp
  void assignment(const syntax& node);
  bool update_extreme(const syntax& target, const syntax& call);
  void augmented_assignment(const syntax& node);
  void declaration(const syntax& target, const type& declared, const syntax& initial);
  void assign(const syntax& target, const value& given);
  void store(const value& place, const value& given, const syntax& at);
  /// The steps that store it in a variable or an element.
  std::vector<std::string> storing(const value& place, const value& given, const syntax& at);
  void update(const syntax& node, const value& place, const value& operand, wish wanted);
  void store_in(const value& place, const value& given, const syntax& target);
  void note_cut(const syntax& given, const type& its_type, const syntax& target);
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
  void poll();
  void loop(const syntax& node);
  void for_loop(const syntax& node);
  range bounds_of(const syntax& node, const syntax& loop);
  void count(const syntax& node, const range& over, const value& counter, const std::function<void()>& start_of_body);
  index_tests tests_before(const syntax& node, const range& over, const value& counter);

  unit& all_;
  instance& own_;
  const definition& source_;
  block_writer out_;
  std::list<variable> variables_;
  std::map<std::string, std::string> bound_flags_;
  std::map<int, value> invariants_;  ///< what each assignment of a fixed or a captured number was given
  std::set<std::string> symbols_;
  std::map<std::string, std::string> lengths_;  ///< the variable beside each checked pointer; -1 in it for unknown
  std::vector<std::string> parameter_symbols_;
  std::vector<std::string> temporaries_;
  std::vector<std::string> break_flags_;      ///< for each loop round this place; empty without an `else`
  std::set<const syntax*> inside_;            ///< subscripts that are known to need no check
  std::map<std::string, value> substitutes_;  ///< for variables
  const syntax* bare_return_ = nullptr;
  bool assumes_fit_ = false;  ///< in an index that is tested before its loop
  bool is_update_ = false;    ///< in a statement that reads the element which it stores
  int effects_ = 0;           ///< how many have been met
};

}  // namespace ferry::transpile::c
