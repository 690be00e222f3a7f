// Hands each statement to the code for its kind, and has branches, `return` and `raise`.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

void block(function& in, const std::vector<syntax>& statements);
std::vector<stmt> body_of(function& in, const std::vector<syntax>& statements);
void return_value(function& in, const syntax& given, const syntax& at);
void fail(function& in, const syntax& at, std::string exception, std::string message);

}  // namespace ferry::transpile::c
