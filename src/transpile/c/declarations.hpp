// The types that a user wrote.
#pragma once

#include "transpile/c/unit.hpp"

namespace ferry::transpile::c {

inline bool is_kernel(const definition& source) { return source.prefix.find("kernel") != std::string::npos; }

/// From the type strings and annotations of an exported function.
std::vector<type> declared_parameters(const definition& source, target chosen);
/// Nothing for one that names no type of the target's.
std::optional<type> annotated_type(const definition& source, const syntax& annotation, target chosen);
/// Throws translation_error if the text names no type.
type type_from_string(const definition& source, const syntax& at, std::string_view text, target chosen);

}  // namespace ferry::transpile::c
