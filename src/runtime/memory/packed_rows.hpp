#pragma once

// The form in which a vector of vectors reaches a device.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "runtime/memory/snapshot.hpp"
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
  struct row_copy {
    byte_range users;
    std::byte* copy;
  };
  /// The row that has some of these addresses. An empty range may also be a row's end.
  std::optional<row_copy> row_holding(byte_range addresses) const;

  /// Keeps the elements as they are now, so that write_back() can tell what has changed.
  void expect_writes();
  void write_back() const;

 private:
  static std::vector<std::int64_t> starts_of(std::span<const header> rows, bool for_checks);

  std::span<const header> rows_;
  std::vector<std::int64_t> starts_;
  std::vector<header> headers_;
  host_memory elements_;
  std::optional<snapshot> before_;
};

}  // namespace ferry::runtime
