// This file is C++17, for the sake of Octave's headers.
#include "parse_tree.hpp"

#include <octave/interpreter.h>
#include <octave/ov-fcn-handle.h>
#include <octave/ov-usr-fcn.h>
#include <octave/pt-all.h>
#include <octave/pt-walk.h>
#include <octave/version.h>

#include <string_view>
#include <typeinfo>

namespace ferry::ocl::arrayfun {
namespace {

octave::symbol_table& symbols() { return octave::interpreter::the_interpreter()->get_symbol_table(); }

bool stops_early(const octave::tree_binary_expression& node) {
#if OCTAVE_MAJOR_VERSION < 8
  return node.is_eligible_for_braindead_shortcircuit();
#else
  // Octave 8 has a class for these, but does not export it, so only its name can be asked.
  return std::string_view(typeid(node).name()).find("braindead") != std::string_view::npos;
#endif
}

/// Copies the body of one function.
class tree_copier final : public octave::tree_walker {
 public:
  explicit tree_copier(parsed_function& into) : into_(into) {}

  void copy_parameters(octave::tree_parameter_list* list) {
    if (list == nullptr) return;
    into_.has_variable_lists |= list->takes_varargs();
    for (octave::tree_decl_elt* each : *list) {
      (list->is_input_list() ? into_.parameters : into_.outputs).push_back(each->name());
      if (each->expression() != nullptr) into_.defaults[each->name()] = copy(each->expression());
    }
  }

  void copy_anonymous(octave::tree_expression* body) {
    into_.is_anonymous = true;
    into_.body = copy(body);
    std::string names;
    for (const std::string& each : into_.parameters) names += (names.empty() ? "" : ", ") + each;
    if (into_.has_variable_lists) names += names.empty() ? "varargin" : ", varargin";
    into_.name = "@(" + names + ") " + body->str_print_code();
  }

  parsed copy(octave::tree_statement_list* statements) {
    parsed block{construct::block};
    if (statements == nullptr) return block;
    for (octave::tree_statement* each : *statements) {
      if (each->is_expression()) block.parts.push_back(copy(each->expression()));
      if (each->is_command()) block.parts.push_back(copy(each->command()));
    }
    return block;
  }

 private:
  parsed copy(octave::tree* node) {
    node->accept(*this);
    // For a kind of node that has no visit here, the walker goes on to its children.
    parsed made = visited_ == node ? std::move(made_) : parsed{construct::unsupported, "this syntax"};
    made.line = node->line();
    return made;
  }

  void give(const octave::tree& node, parsed made) {
    visited_ = &node;
    made_ = std::move(made);
  }

  void copy_all(octave::tree_argument_list* list, std::vector<parsed>& into) {
    if (list == nullptr) return;
    for (octave::tree_expression* each : *list) into.push_back(copy(each));
  }

  /// `x += y` as `x = x + y`.
  static parsed updated(const parsed& target, const std::string& function, parsed operand) {
    return {construct::assignment, "", {target, {construct::operation, function, {target, std::move(operand)}}}};
  }

  void unary(octave::tree_unary_expression& node, bool is_postfix) {
    const octave_value::unary_op op = node.op_type();
    const parsed operand = copy(node.operand());
    if (op != octave_value::op_incr && op != octave_value::op_decr)
      return give(node, {construct::operation, octave_value::unary_op_fcn_name(op), {operand}});
    parsed step = updated(operand, op == octave_value::op_incr ? "plus" : "minus", {construct::constant, "", {}, 1.0});
    give(node, is_postfix ? parsed{construct::step_after, "", {operand, step}} : step);
  }

  void visit_prefix_expression(octave::tree_prefix_expression& node) override { unary(node, false); }
  void visit_postfix_expression(octave::tree_postfix_expression& node) override { unary(node, true); }

  void visit_constant(octave::tree_constant& node) override { give(node, {construct::constant, "", {}, node.value()}); }

  void visit_identifier(octave::tree_identifier& node) override {
    if (into_.is_nested && !node.is_black_hole() && node.symbol().frame_offset() > 0) into_.shared.insert(node.name());
    give(node, {construct::name, node.name()});
  }

  void visit_binary_expression(octave::tree_binary_expression& node) override {
    parsed made{
        construct::operation, octave_value::binary_op_fcn_name(node.op_type()), {copy(node.lhs()), copy(node.rhs())}};
    // In a condition, `&` and `|` stop early too.
    if (stops_early(node)) made.is = node.op_type() == octave_value::op_el_and ? construct::both : construct::either;
    give(node, std::move(made));
  }

  void visit_compound_binary_expression(octave::tree_compound_binary_expression& node) override {
    visit_binary_expression(node);
  }

  void visit_boolean_expression(octave::tree_boolean_expression& node) override {
    const bool is_and = node.op_type() == octave::tree_boolean_expression::bool_and;
    give(node, {is_and ? construct::both : construct::either, "", {copy(node.lhs()), copy(node.rhs())}});
  }

  void visit_colon_expression(octave::tree_colon_expression& node) override {
    parsed step = node.increment() != nullptr ? copy(node.increment()) : parsed{construct::constant, "", {}, 1.0};
    give(node, {construct::operation, "colon", {copy(node.base()), std::move(step), copy(node.limit())}});
  }

  void visit_index_expression(octave::tree_index_expression& node) override {
    parsed whole = copy(node.expression());
    std::list<octave::tree_argument_list*> arguments = node.arg_lists();
    std::list<string_vector> fields = node.arg_names();
    for (const char tag : node.type_tags()) {
      parsed part{tag == '(' ? construct::index : tag == '{' ? construct::cell_index : construct::field};
      part.parts.push_back(std::move(whole));
      if (tag != '.') copy_all(arguments.front(), part.parts);
      if (tag == '.') part.text = fields.front()(0);
      if (tag == '.' && part.text.empty()) part = {construct::unsupported, "a computed field name"};
      whole = std::move(part);
      arguments.pop_front();
      fields.pop_front();
    }
    give(node, std::move(whole));
  }

  void visit_matrix(octave::tree_matrix& node) override {
    parsed rows{construct::operation, "vertcat"};
    for (octave::tree_argument_list* row : node)
      copy_all(row, rows.parts.emplace_back(parsed{construct::operation, "horzcat"}).parts);
    give(node, std::move(rows));
  }

  void visit_cell(octave::tree_cell& node) override {
    parsed all{construct::cell};
    for (octave::tree_argument_list* row : node) copy_all(row, all.parts);
    give(node, std::move(all));
  }

  void visit_fcn_handle(octave::tree_fcn_handle& node) override { give(node, {construct::handle, node.name()}); }

  void visit_anon_fcn_handle(octave::tree_anon_fcn_handle& node) override {
    const auto function = std::make_shared<parsed_function>();
    function->home = into_.home;
    tree_copier inner(*function);
    inner.copy_parameters(node.parameter_list());
    inner.copy_anonymous(node.expression());
    give(node, {construct::lambda, "", {}, {}, function});
  }

  void visit_simple_assignment(octave::tree_simple_assignment& node) override {
    const parsed target = copy(node.left_hand_side());
    const parsed given = copy(node.right_hand_side());
    if (node.op_type() == octave_value::op_asn_eq) return give(node, {construct::assignment, "", {target, given}});
    const octave_value::binary_op op = octave_value::assign_op_to_binary_op(node.op_type());
    give(node, updated(target, octave_value::binary_op_fcn_name(op), given));
  }

  void visit_multi_assignment(octave::tree_multi_assignment& node) override {
    parsed made{construct::assignment};
    copy_all(node.left_hand_side(), made.parts);
    made.parts.push_back(copy(node.right_hand_side()));
    give(node, std::move(made));
  }

  void visit_if_command(octave::tree_if_command& node) override {
    parsed made{construct::branch};
    for (octave::tree_if_clause* each : *node.cmd_list()) {
      if (!each->is_else_clause()) made.parts.push_back(copy(each->condition()));
      made.parts.push_back(copy(each->commands()));
    }
    give(node, std::move(made));
  }

  void visit_switch_command(octave::tree_switch_command& node) override {
    parsed made{construct::selection, "", {copy(node.switch_value())}};
    if (node.case_list() == nullptr) return give(node, std::move(made));
    for (octave::tree_switch_case* each : *node.case_list()) {
      if (!each->is_default_case()) made.parts.push_back(copy(each->case_label()));
      made.parts.push_back(copy(each->commands()));
    }
    give(node, std::move(made));
  }

  void visit_while_command(octave::tree_while_command& node) override {
    give(node, {construct::while_loop, "", {copy(node.condition()), copy(node.body())}});
  }

  void visit_do_until_command(octave::tree_do_until_command& node) override {
    give(node, {construct::until_loop, "", {copy(node.condition()), copy(node.body())}});
  }

  void visit_simple_for_command(octave::tree_simple_for_command& node) override {
    give(node, {construct::for_loop, "", {copy(node.left_hand_side()), copy(node.control_expr()), copy(node.body())}});
  }

  void visit_break_command(octave::tree_break_command& node) override { give(node, {construct::leave_loop}); }
  void visit_continue_command(octave::tree_continue_command& node) override { give(node, {construct::next_trip}); }
  void visit_return_command(octave::tree_return_command& node) override { give(node, {construct::leave_function}); }
  void visit_no_op_command(octave::tree_no_op_command& node) override { give(node, {construct::block}); }

  void visit_decl_command(octave::tree_decl_command& node) override {
    give(node, {construct::unsupported, "a " + node.name() + " variable"});
  }
  void visit_try_catch_command(octave::tree_try_catch_command& node) override {
    give(node, {construct::unsupported, "`try`"});
  }
  void visit_unwind_protect_command(octave::tree_unwind_protect_command& node) override {
    give(node, {construct::unsupported, "`unwind_protect`"});
  }

  parsed_function& into_;
  const octave::tree* visited_ = nullptr;
  parsed made_;
};

}  // namespace

octave_value find_function(const std::string& name, const octave_value& from) {
  // Without a scope of its own the search would take the present one, which is that of this package's method.
  octave::interpreter& interpreter = *octave::interpreter::the_interpreter();
  return symbols().find_function(name,
                                 from.is_defined() ? from.user_function_value()->scope() : interpreter.get_top_scope());
}

bool is_library_function(const octave_value& function) {
  if (!function.is_user_function()) return true;
  static const std::string package = [] {
    const std::string file = symbols().find_function("__ocl__").function_value()->fcn_file_name();
    return file.substr(0, file.rfind('/') + 1);
  }();
  const octave_user_function& source = *function.user_function_value();
  return source.is_system_fcn_file() || source.fcn_file_name().rfind(package, 0) == 0;
}

std::shared_ptr<const parsed_function> parse(const octave_value& function) {
  if (!function.is_user_function()) return nullptr;
  octave_user_function& source = *function.user_function_value();
  const auto made = std::make_shared<parsed_function>();
  made->name = source.name();
  made->home = function;
  made->is_nested = source.is_nested_function();
  made->has_nested = source.is_parent_function();
  tree_copier copier(*made);
  copier.copy_parameters(source.parameter_list());
  if (source.is_special_expr()) {
    copier.copy_anonymous(source.special_expr());
  } else {
    copier.copy_parameters(source.return_list());
    made->body = copier.copy(source.body());
  }
  return made;
}

handle_contents open_handle(const octave_value& handle) {
  octave_fcn_handle& inside = *handle.fcn_handle_value();
  handle_contents found{inside.fcn_name(), inside.fcn_val()};
  // A call through such a handle looks for the name again, and so sees a function that was defined anew.
  if (inside.is_simple()) {
    const octave_value present = find_function(found.name, {});
    const auto file_of = [](const octave_value& each) { return each.function_value()->fcn_file_name(); };
    const bool is_anew = present.is_function() && (!found.function.is_function() || file_of(present).empty() ||
                                                   file_of(present) == file_of(found.function));
    if (is_anew) found.function = present;
  }
  const octave_value workspace = inside.workspace();
  if (!workspace.is_defined()) return found;
  const Cell frames = workspace.iscell() ? workspace.cell_value() : Cell(workspace);
  for (octave_idx_type k = 0; k < frames.numel(); ++k) {
    const octave_scalar_map frame = frames(k).scalar_map_value();
    for (auto each = frame.begin(); each != frame.end(); ++each)
      found.variables.emplace(frame.key(each), frame.contents(each));
  }
  return found;
}

}  // namespace ferry::ocl::arrayfun
