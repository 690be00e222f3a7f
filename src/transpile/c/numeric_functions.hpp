// The functions of `math`, `operator`, NumPy and Ferry, on single numbers.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

std::optional<value> numeric_function(function& in, std::string_view module, std::string_view name,
                                      const std::vector<value>& given, const syntax& at);
std::optional<value> of_one_number(function& in, std::string_view name, const value& x, bool is_numpy,
                                   const syntax& at);
value math_call(function& in, std::string_view name, const std::vector<value>& given, bool is_numpy, const syntax& at);
/// Python's `min` or `max`, which gives one of its operands as it is.
value extreme(function& in, std::string_view name, const std::vector<value>& given, const syntax& at);

}  // namespace ferry::transpile::c
