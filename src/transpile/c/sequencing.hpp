// The order of evaluation. C leaves that of operands open, and an operand may be needed twice, so values go into
// temporaries. *Steps* are the expressions that must run first.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

/// The same value, in a variable unless it is simple. The assignment is added to `steps`.
value kept(function& in, const value& given, std::vector<expr>& steps, bool even_if_simple = false);
/// The same, with the assignment as a statement.
value kept_now(function& in, const value& given, bool even_if_simple = false);
/// Keeps them all, if the effects of one could change another.
void keep_order(function& in, std::vector<value>& operands, std::vector<expr>& steps);
/// `last`, once the steps have run.
value after(const std::vector<expr>& steps, value last);
/// The same, for steps that only fill temporaries and test them, and so may run in any order with other operands.
value checked(const std::vector<expr>& steps, value last);
/// `known`, once `given` has run for its effects and checks.
value instead_of(const value& given, value known);

}  // namespace ferry::transpile::c
