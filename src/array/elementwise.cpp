// The types of operands and results.
#include <algorithm>
#include <array>
#include <complex>

#include <ferry/detail/expression_types.hpp>

#include "array/checks.hpp"
#include "array/node.hpp"
#include "array/symbol.hpp"

namespace ferry::nd {
namespace {

enum class takes : std::uint8_t {
  any,
  numeric,  ///< not bools
  ordered,  ///< not complex numbers
  inexact,  ///< bools and integers become float64
  real,     ///< both of the last two
  bits,     ///< bools and integers
  logical,  ///< all become bools
};

enum class gives : std::uint8_t { same, part, whole, truth };

struct rule {
  std::string_view name;
  takes operands;
  gives result;
};

#define FERRY_RULE(name, operands, result) rule{#name, takes::operands, gives::result},
constexpr std::array rules{FERRY_UNARY_OPERATIONS(FERRY_RULE) FERRY_BINARY_OPERATIONS(FERRY_RULE)};
#undef FERRY_RULE

const rule& rule_for(operation op, int operands) {
  const rule& found = rules.at(static_cast<int>(op));
  const int wanted = op < operation::add ? 1 : 2;
  if (operands != wanted) refuse(found.name, "it was given {} operands; give it {}", operands, wanted);
  return found;
}

dtype working_type(const rule& op, dtype given) {
  const takes kind = op.operands;
  if (kind == takes::logical) return dtype::boolean;
  if (kind == takes::numeric && given == dtype::boolean) {
    refuse(op.name, "it does not take bool; cast to an integer, or use a logical operation");
  }
  if ((kind == takes::ordered || kind == takes::real) && is_complex(given)) {
    refuse(op.name, "it does not take {}; use the real part, or abs", to_string(given));
  }
  if (kind == takes::bits && given >= dtype::float32)
    refuse(op.name, "it does not take {}; cast to an integer", to_string(given));
  return (kind == takes::inexact || kind == takes::real) && given < dtype::float32 ? dtype::float64 : given;
}

dtype result_type(const rule& op, dtype working) {
  switch (op.result) {
    case gives::part: return part_type(working);
    case gives::whole: return promote(working, dtype::complex64);
    case gives::truth: return dtype::boolean;
    default: return working;
  }
}

int kind_of(dtype type) { return is_complex(type) ? 3 : is_real(type) ? 2 : is_integer(type) ? 1 : 0; }

dtype common_type(const node& a, const node& b) {
  if (a.home.has_value() == b.home.has_value()) return promote(a.type, b.type);
  const dtype firm = a.home ? a.type : b.type;
  const dtype plain = a.home ? b.type : a.type;
  if (kind_of(plain) <= kind_of(firm)) return firm;
  return promote(firm, is_real(firm) ? dtype::complex64 : plain);
}

bool can_hold(dtype type, const node& x) {
  if (x.home || !is_integer(type) || !is_integer(x.type)) return true;
  const scalar held = x.value.to(type);
  return held.as<std::uint64_t>() == x.value.as<std::uint64_t>() &&
         (held.as<double>() < 0) == (x.value.as<double>() < 0);
}

node_ptr as_operand(std::string_view function, node_ptr x, dtype type) {
  if (!can_hold(type, *x)) {
    refuse(function, "{} does not fit {}; cast the array to a wider type", x->value.as<double>(), to_string(type));
  }
  return converted(std::move(x), type);
}

array computed(operation op, dtype type, std::vector<node_ptr> operands) {
  node_ptr made = pending_node(symbolic::name_of(op), node_kind::computed, type, std::move(operands));
  made->op = op;
  made->range = derived_range(*made);
  return to_array(std::move(made));
}

/// Those that are exact and much faster than pow.
std::optional<array> simple_power(node_ptr& base, const node& exponent) {
  if (exponent.home || exponent.value.as<std::complex<double>>().imag() != 0) return std::nullopt;
  const auto power = exponent.value.as<double>();
  if (power == 1) return to_array(std::move(base));
  if (power == 2) return square(operand(std::move(base)));
  if (power == -1 && !is_integer(base->type)) return divide(1, operand(std::move(base)));
  return std::nullopt;
}

/// No type holds both a uint64 and a signed integer, but a negative one is below every unsigned one.
array compare_across_signs(operation op, const node_ptr& left, const node_ptr& right) {
  const bool is_left_signed = is_signed_integer(left->type);
  const bool holds_if_below = op == operation::less || op == operation::less_equal;
  const bool if_negative = op == operation::not_equal || (op != operation::equal && holds_if_below == is_left_signed);
  array as_unsigned = computed(op, dtype::boolean, {converted(left, dtype::uint64), converted(right, dtype::uint64)});
  const node_ptr signed_one = is_left_signed ? left : right;
  if (signed_one->home) return where(operand(signed_one) < 0, if_negative, std::move(as_unsigned));
  return signed_one->value.as<std::int64_t>() < 0 ? full(as_unsigned.shape(), if_negative, as_unsigned.device())
                                                  : std::move(as_unsigned);
}

void check_same_length(std::string_view function, const operand& a, const operand& b) {
  if (a.shape().empty() || b.shape().empty() || a.shape() == b.shape()) return;
  refuse(function, "its vectors have {} and {} elements; give them the same length", a.shape()[0], b.shape()[0]);
}

}  // namespace

std::string_view symbolic::name_of(operation op) { return rules.at(static_cast<int>(op)).name; }

std::optional<operation> find_operation(std::string_view name) noexcept {
  const auto* found = std::ranges::find(rules, name, &rule::name);
  return found == rules.end() ? std::nullopt : std::optional(static_cast<operation>(found - rules.begin()));
}

array apply(operation op, operand x) {
  const auto lock = lock_graph();
  const rule& types = rule_for(op, 1);
  const dtype working = working_type(types, x.type());
  return computed(op, result_type(types, working), {converted(x.take(), working)});
}

array apply(operation op, operand a, operand b) {
  const auto lock = lock_graph();
  const rule& types = rule_for(op, 2);
  node_ptr left = a.take();
  node_ptr right = b.take();
  dtype working = working_type(types, common_type(*left, *right));
  if (types.result == gives::truth && !(can_hold(working, *left) && can_hold(working, *right))) {
    working = promote(left->type, right->type);
  }
  if (types.result == gives::truth && is_real(working) && is_integer(left->type) && is_integer(right->type))
    return compare_across_signs(op, left, right);
  const bool scales_left = op == operation::multiply || op == operation::divide || op == operation::quotient;
  const bool keeps_right = scales_left && is_complex(left->type) && !is_complex(right->type);
  const bool keeps_left = op == operation::multiply && is_complex(right->type) && !is_complex(left->type);
  left = as_operand(types.name, std::move(left), keeps_left ? part_type(working) : working);
  right = as_operand(types.name, std::move(right), keeps_right ? part_type(working) : working);
  if (op == operation::pow) {
    if (std::optional<array> simple = simple_power(left, *right)) return std::move(*simple);
  }
  return computed(op, result_type(types, working), {std::move(left), std::move(right)});
}

array cast(operand x, dtype type) {
  const auto lock = lock_graph();
  return to_array(converted(x.take(), type));
}

array where(operand condition, operand if_true, operand if_false) {
  const auto lock = lock_graph();
  node_ptr a = if_true.take();
  node_ptr b = if_false.take();
  const dtype type = common_type(*a, *b);
  return to_array(pending_node("where", node_kind::chosen, type,
                               {converted(condition.take(), dtype::boolean), as_operand("where", std::move(a), type),
                                as_operand("where", std::move(b), type)}));
}

}  // namespace ferry::nd

namespace ferry::detail {

nd::operand as_type(nd::operand x, dtype type) {
  const auto lock = nd::lock_graph();
  return nd::operand(nd::as_operand("ferry::expression", x.take(), type));
}

nd::array as_elements(nd::operand x, dtype type) {
  if (x.shape().size() != 1) {
    nd::refuse("ferry::expression", "the shape {} is no vector's; reshape it to one axis", nd::to_string(x.shape()));
  }
  return nd::cast(std::move(x), type);
}

nd::array combine_elements(nd::operation op, dtype type, nd::operand a, nd::operand b) {
  nd::check_same_length(nd::symbolic::name_of(op), a, b);
  // Plain numbers are left to the array's rules, which compare them by value; and a real factor stays real.
  for (nd::operand* x : {&a, &b}) {
    if (!x->shape().empty()) {
      const dtype wanted = is_complex(x->type()) ? type : nd::part_type(type);
      *x = as_type(std::move(*x), wanted);
    }
  }
  return nd::apply(op, std::move(a), std::move(b));
}

nd::array choose_elements(dtype type, nd::operand condition, nd::operand if_true, nd::operand if_false) {
  nd::check_same_length("where", condition, if_true);
  nd::check_same_length("where", condition, if_false);
  return nd::where(std::move(condition), as_type(std::move(if_true), type), as_type(std::move(if_false), type));
}

}  // namespace ferry::detail
