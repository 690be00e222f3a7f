// Hands each expression to the code for its kind, and finds what names mean.
#pragma once

#include "transpile/c/function.hpp"

namespace ferry::transpile::c {

/// A captured number or array, or one of an array's sizes and strides.
value slot_value(const unit& all, std::size_t number, std::string_view field = "");
value expression(function& in, const syntax& node, context wanted = {});
/// `purpose` names it in a refusal.
value whole_number(function& in, const syntax& node, std::string_view purpose);
outside look_up(function& in, const syntax& node);
value from_outside(function& in, const outside& found, const syntax& at);
value complex_part(const value& z, std::string_view member);
value repeated_list(function& in, const syntax& node);

}  // namespace ferry::transpile::c
