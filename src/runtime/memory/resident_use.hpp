#pragma once

#include "runtime/memory/resident_set.hpp"

namespace ferry::runtime {

/// The resident data that one call touches.
class resident_use {
 public:
  resident_use() = default;
  resident_use(const resident_use&) = delete;
  resident_use& operator=(const resident_use&) = delete;
  ~resident_use();

  /// The storage that holds all of these addresses. If there is none, the host's memory is made current.
  storage* find(byte_range addresses, bool writes, const label& what);
  void bring_to_host(byte_range addresses, bool writes, const label& what);
  /// For code whose accesses are not known.
  void bring_all_to_host(const label& what);

 private:
  void begin(const resident_ranges& ranges, bool writes, const label& what);

  resident_ranges used_;
};

/// Copies a few bytes of the user's, which may be resident.
void read_wherever(const std::byte* from, std::size_t bytes, void* to);

}  // namespace ferry::runtime
