#pragma once

// The inputs of both halves of the dependence test: the proof of independence, and the search for a witness.

#include <cstdint>
#include <span>

#include "module/module.hpp"

namespace ferry::runtime {

/// What the test must know of a buffer where a module has links.
struct buffer_facts {
  std::int64_t address = 0;
  module::byte_range touched;  ///< This and the next count from the address.
  module::byte_range readable;
  std::int64_t vector_stride = 0;  ///< if it holds std::vectors, the distance between them
  std::int64_t vector_phase = 0;
  int group = module::none;  ///< This and the next are set for linked data, as linked_data::buffer_reach has them.
  std::int64_t spacing = 0;

  bool is_linked() const { return group != module::none; }
};

/// The values of one call.
struct call_values {
  module::box indices;
  std::span<const std::uint64_t> scalars;
  std::span<const buffer_facts> buffers;
};

/// Two accesses that may meet. The first writes.
struct access_pair {
  const module::access& store;
  const module::access& other;
  std::int64_t distance = 0;  ///< from the store's source to the other's, in bytes
  /// These are set if either is to linked data.
  int store_buffer = module::none;
  int other_buffer = module::none;
};

}  // namespace ferry::runtime
