#pragma once

// The globals that the plugin lists in each executable and library.

#include <cstddef>
#include <span>

#include "heap/address_map.hpp"

namespace ferry::heap {

/// An entry of the section `ferry_globals`.
struct global_entry {
  word address;
  std::size_t bytes;
};

/// Each object file of an image passes the same section, and only the first call counts.
void register_globals(std::span<const global_entry> section);
void unregister_globals(const global_entry* section);

/// The listed global that has the address. A pointer just past one is not found, since it may start one that is not
/// listed.
allocation global_at(word address);

}  // namespace ferry::heap
