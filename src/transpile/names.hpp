// Python's names, made safe for other languages.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace ferry::transpile {

/// Whether a word is in a list of words that are separated by spaces.
bool is_among(std::string_view word, std::string_view list);

/// A type's name such as `float4`, without the number; else empty.
std::string_view lane_type_of(std::string_view name);
/// The header that declares a well-known function of C's library; else empty.
std::string_view header_of(std::string_view function);

/// For C, OpenCL C and C++ alike. A function's name must also keep clear of their libraries.
std::string c_name(std::string_view name, bool of_function);
std::string javascript_name(std::string_view name);

/// Adds the name, with a number if it is taken, and returns it.
std::string add_unique(std::set<std::string>& taken, const std::string& wanted);

}  // namespace ferry::transpile
