// Python's built-in functions.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

value call_builtin(function& in, std::string_view name, const syntax& node);
std::optional<value> python_builtin(function& in, std::string_view name, const std::vector<value>& given,
                                    const syntax& at);

}  // namespace ferry::transpile::c
