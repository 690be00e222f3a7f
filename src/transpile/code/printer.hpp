// Writes the tree as C99, OpenCL C, a loop's C++, or a native function's C. It notes the headers, structs and helpers
// that it has used, and `file` puts those first.
#pragma once

#include <set>
#include <span>

#include "transpile/code/tree.hpp"
#include "transpile/text.hpp"

namespace ferry::transpile::code {

class printer {
 public:
  printer(target chosen, bool is_checked) : target_(chosen), is_checked_(is_checked) {}

  std::string spell(const type& given);
  passed_type describe_passed(const type& given);
  /// Without a semicolon.
  std::string declare(const declaration& given);
  fragment expression(const expr& given);
  std::string statements(const definition& source, std::span<const stmt> given, int depth);
  std::string function(const procedure& given);
  std::string file(const std::vector<const procedure*>& functions, bool with_prototypes);

  /// Where the user wrote `double`, a device that lacks it must not use floats instead.
  void note_declared(const type& given);

 private:
  void include(std::string_view header);
  std::string math(std::string_view name, dtype real);
  std::string helper(std::string_view name, dtype number);
  fragment print_literal(const expr_node& node);
  fragment print_intrinsic(const expr_node& node, std::vector<fragment>& operands);
  fragment print_node(const expr_node& node, std::vector<fragment>& operands);
  void write(block_writer& out, const definition& source, std::span<const stmt> given);
  void write_statement(block_writer& out, const definition& source, const stmt& given);
  std::string line_directive(const definition& source, const syntax* at) const;
  /// All functions pass on the root, or in checked OpenCL C the place for a failure.
  bool passes_context() const { return is_like_loop(target_) || (target_ == target::opencl && is_checked_); }
  std::string head(const procedure& given);

  target target_;
  bool is_checked_;
  std::set<std::string> headers_;
  std::vector<std::string> structs_;
  std::vector<std::string> helpers_;
  bool uses_double_ = false;
  bool names_double_ = false;
};

}  // namespace ferry::transpile::code
