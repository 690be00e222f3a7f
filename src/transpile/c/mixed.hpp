// Numbers whose type only the run knows. Each is a struct with a tag, and an operation is written out for each
// alternative. Where the alternatives give the same code the tag is not read, and the compiler then drops it.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

using operation = std::function<value(const std::vector<value>&)>;

struct typed_case {
  expr condition;
  std::vector<value> operands;
};

value alternative(function& in, const value& held, const type& which);
value as_mixed(function& in, const value& given, const type& wanted, const syntax& at);
/// For C, which must know the type.
value as_one_type(function& in, const value& given, const syntax& at);
/// The operands are simple.
std::vector<typed_case> cases_of(function& in, const std::vector<value>& operands, const syntax& at);
/// `apply` sees no mixed operand.
value for_each_type(function& in, std::vector<value> operands, const syntax& at, const operation& apply,
                    const std::optional<type>& wanted = {});
/// A real type that has both values, or at least their order, and in which one is at hand.
std::optional<dtype> shared_form(const value& a, const value& b, bool only_compares = false);

}  // namespace ferry::transpile::c
