// The hash by which the caches know a text.
#pragma once

#include <string>
#include <string_view>

namespace ferry::module {

inline constexpr std::size_t hash_length = 32;

/// 128 bits, in hexadecimal.
std::string hash_of(std::string_view bytes);

}  // namespace ferry::module
