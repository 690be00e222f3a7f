#pragma once

// Making and reading values whose type is known only at run time.

#include <optional>
#include <random>
#include <span>

#include "module/signature.hpp"

namespace ferry::cli {

/// Reals lie in [0, 1), and integers in [0, `bound`) so that they can serve as indices.
void fill_randomly(std::span<std::byte> elements, const module::value_type& type, std::uint64_t bound,
                   std::mt19937_64& engine);

/// From one number for all of its numbers, or one for each with commas between. Nothing if they do not fit.
std::optional<std::vector<std::byte>> parse_element(std::string_view text, const module::value_type& type);

/// The first few numbers, and what is worth knowing of them all.
std::string summarize(std::span<const std::byte> elements, const module::value_type& type);

}  // namespace ferry::cli
