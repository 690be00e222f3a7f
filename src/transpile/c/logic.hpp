// Truth, comparisons and choices.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

value condition(function& in, const syntax& node);
value truth(function& in, const value& given, const syntax& at);
value comparison(function& in, const syntax& node);
value compare(function& in, std::string_view op, const value& a, const value& b, const syntax& at);
value either(function& in, const syntax& node, context wanted);
value choose(function& in, const value& test, const value& if_true, const value& if_false, const syntax& at);

}  // namespace ferry::transpile::c
