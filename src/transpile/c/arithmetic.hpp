// Unary and binary operators, by the rules of Python and NumPy.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

value binary(function& in, std::string_view op, value a, value b, const syntax& at, context wanted = {});
value binary_node(function& in, const syntax& node, context wanted);
value in_common_type(function& in, std::string_view op, const value& a, const value& b, const type& common,
                     const syntax& at, context wanted);
/// C's own operator, with only the casts that it needs to run in that type.
value in_type(function& in, const value& a, std::string_view symbol, const value& b, const type& result);
value with_helper(function& in, std::string_view helper, const std::vector<value>& operands, const type& result);
value unary_node(function& in, const syntax& node, context wanted);
value unary(function& in, std::string_view op, value given, const syntax& at, context wanted = {});

}  // namespace ferry::transpile::c
