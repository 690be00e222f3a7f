#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "support/os/host_memory.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// A copy of consecutive std::vectors in one block, with headers that hold offsets into it in place of pointers.
///
/// For checks, the headers say that row k starts at `k << spacing`, so that an overrun cannot reach another row. The
/// block then begins with the number of rows, and the offsets at which they really start and the last ends.
class packed_rows {
 public:
  static constexpr int spacing = 36;

  /// As libstdc++ lays it out.
  struct header {
    std::int64_t begin, end, end_of_capacity;
  };

  /// The whole headers that these addresses touch, in a container that starts at `start`.
  static std::span<const header> headers_in(const std::byte* start, byte_range offsets);
  static std::int64_t bytes_in(std::span<const header> rows);

  packed_rows(std::span<const header> rows, bool with_elements, bool for_checks);

  std::span<const header> rows() const { return rows_; }
  /// Where an address among the user's headers lies among the copies.
  std::byte* header_for(const std::byte* users);
  std::span<std::byte> elements() const {
    return {static_cast<std::byte*>(elements_.data()), static_cast<std::size_t>(starts_.back())};
  }
  /// Null unless the address is in a row.
  std::byte* element_for(const std::byte* users) const;

  void write_back() const;

 private:
  static std::vector<std::int64_t> starts_of(std::span<const header> rows, bool for_checks);

  std::span<const header> rows_;
  std::vector<std::int64_t> starts_;
  std::vector<header> headers_;
  host_memory elements_;
};

}  // namespace ferry::runtime
