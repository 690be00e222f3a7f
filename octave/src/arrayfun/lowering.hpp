// Turns one call of an Octave function into a function of the translator's. The translator finds the types, so this
// knows none: each operator becomes a call that is written once the types of its operands are known.
#pragma once

#include "meaning.hpp"

namespace ferry::ocl::arrayfun {

/// A call first runs with real types for functions such as `sqrt`. If that fails, it runs again, widened.
struct attempt {
  bool is_widened = false;
  std::optional<std::uint64_t> seed;  ///< so that both runs draw the same numbers
};

/// What the functions of one kernel share.
struct kernel_scope {
  unit& all;
  attempt& run;
  std::vector<const parsed_function*> callers;
  std::string seed;  ///< the slot, once a function draws a random number
};

/// The variable with an element's stream of random numbers: its number, and how many it has given.
inline constexpr const char* stream_variable = "stream#g";

class lowering {
 public:
  /// For the kernel's own function, which has no source.
  lowering(kernel_scope& kernel, location at) : kernel_(kernel), all_(kernel.all), at_(std::move(at)) {}

  /// For several outputs it gives a tuple. For none, the result must not be used.
  meaning call(const closure& callee, const std::vector<meaning>& arguments, int outputs);
  syntax number(const meaning& given);
  bool draws() const { return draws_; }

 private:
  // calls.cpp
  meaning call_source(const closure& callee, const std::vector<meaning>& arguments, int outputs);
  syntax write_function(const closure& callee, std::vector<std::string> parameters,
                        const std::vector<meaning>& arguments);
  std::shared_ptr<const closure> find(const std::string& name);

  // builtins.cpp
  meaning builtin(const std::string& name, const std::vector<meaning>& arguments, int outputs);
  std::optional<meaning> about_the_call(const std::string& name, const std::vector<meaning>& arguments, int outputs);
  meaning random_number(const std::string& name, std::vector<meaning> arguments);
  meaning polynomial(const meaning& coefficients, const meaning& x);
  meaning failure(const std::vector<meaning>& arguments);
  meaning describe(const std::string& name, std::vector<meaning> arguments, int outputs);
  meaning on_host(const std::string& name, const std::vector<meaning>& arguments, bool is_literal, int outputs = 1);
  /// One of operations.hpp.
  syntax operation(const std::string& name, const std::vector<meaning>& arguments);

  // expressions.cpp
  meaning expression(const parsed& node, int outputs = 1);
  meaning variable_or_call(const std::string& name, int outputs);
  meaning index(const parsed& node, int outputs);
  std::vector<meaning> subscripts(const parsed& node, const meaning& whole);
  meaning element(const meaning& whole, const std::vector<meaning>& indices, const std::string& name);
  meaning part(const parsed& node);
  meaning lambda(const parsed& node);
  meaning short_circuit(const parsed& node);
  /// What a function gives back.
  syntax output(const meaning& given);
  /// A literal, or else code for a bool.
  meaning truth(const meaning& given);

  // statements.cpp
  /// Whether its end can be reached.
  bool block(const parsed& node);
  bool statement(const parsed& node);
  /// The statements of a branch or a loop.
  statements nested(const std::function<void()>& lower);
  void assignment(const parsed& node);
  void masked_assignment(const parsed& target, const parsed& given);
  void assign(const std::string& name, const meaning& given);
  /// Notes that the variable holds a number from now on, and gives it as a target.
  syntax bind_number(const parsed& target);
  void check_rebinding(const std::string& name, bool is_number);
  bool branches(const std::vector<parsed>& parts, std::size_t first, const std::function<meaning(const parsed&)>& test);
  meaning matches(const meaning& given, const parsed& label);
  meaning matches(const meaning& given, const meaning& wanted);
  void loop(const parsed& node);
  void for_loop(const parsed& node);
  void expect_assignments(const parsed& loop);
  /// Runs an expression for its effects, and gives whether it can end.
  bool discard(const meaning& given);
  void leave_function();
  void emit(syntax made);
  std::string temporary();
  /// Its code is evaluated now, and only read later.
  meaning held(const meaning& given);

  kernel_scope& kernel_;
  unit& all_;
  location at_;
  const closure* self_ = nullptr;
  scope variables_;
  std::set<std::string> expected_;  ///< variables that a loop will assign, and that nothing has used so far
  int argument_count_ = 0;
  int output_count_ = 0;
  statements out_;
  int depth_ = 0;
  int temporaries_ = 0;
  std::vector<std::string> trip_labels_;  ///< of each loop round here, where `continue` must jump; else empty
  std::vector<meaning> ends_;             ///< what `end` stands for
  bool has_returned_ = false;
  bool draws_ = false;
};

}  // namespace ferry::ocl::arrayfun
