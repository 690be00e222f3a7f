#pragma once

// A quick hash of a few words, for tables that are searched at each launch.

#include <bit>
#include <cstdint>

namespace ferry::runtime {

/// Adds a word to the hash. Only the high bits depend on all of the input, and equal hashes prove nothing.
inline void mix_into(std::uint64_t& hash, std::uint64_t word) {
  hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
}

}  // namespace ferry::runtime
