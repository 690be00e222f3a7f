#pragma once

// Stands packed copies in for a call's vectors of vectors, which a kernel cannot follow.

#include <list>

#include "runtime/call/binding.hpp"
#include "runtime/call/footprint.hpp"
#include "runtime/memory/packed_rows.hpp"

namespace ferry::runtime {

/// For the headers or the elements of a vector of vectors: the rows that a call may touch.
std::span<const packed_rows::header> rows_of(const module::module& code, const binding& bound,
                                             std::span<const buffer_footprint> footprints, std::size_t buffer);

class row_packing {
 public:
  /// Relocates the rows' sources, and whatever else points into the rows. False if the call has none.
  bool pack(const module::module& code, binding& bound, std::span<const buffer_footprint> footprints, bool for_checks);
  /// Copies what the kernel changed to the user's rows.
  void unpack() const;
  /// The number that the user knows a row of the copy by.
  std::int64_t users_row(const std::byte* elements, const std::byte* users_headers, std::int64_t packed) const;

 private:
  std::list<packed_rows> packs_;
};

}  // namespace ferry::runtime
