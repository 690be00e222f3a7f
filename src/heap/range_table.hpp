#pragma once

// A short list of ranges of addresses that threads, signal handlers and forked children may use at any moment.

#include <array>
#include <atomic>
#include <cstddef>

#include "heap/next_function.hpp"

namespace ferry::heap {

struct address_range {
  word begin = 0;
  word end = 0;

  bool contains(word address) const { return begin <= address && address < end; }
};

/// It takes no lock. A slot's version is odd while its range is valid, and rises with each change, so a reader that
/// sees one odd version before and after has read a whole range.
template <std::size_t Capacity>
class range_table {
 public:
  /// A full table drops the range. Each user has a safe answer for an address that it does not know.
  void add(address_range range) {
    for (std::size_t k = 0; k < Capacity; ++k) {
      slot& each = slots_[k];
      if (each.is_taken.load() || each.is_taken.exchange(true)) continue;
      each.begin = range.begin;
      each.end = range.end;
      ++each.version;
      for (std::size_t used = used_; used <= k && !used_.compare_exchange_weak(used, k + 1);) {
      }
      return;
    }
  }

  void remove_overlapping(address_range range) {
    for (std::size_t k = 0, used = used_; k < used; ++k) {
      slot& each = slots_[k];
      word version = each.version;
      if (version % 2 == 1 && each.begin < range.end && range.begin < each.end &&
          each.version.compare_exchange_strong(version, version + 1)) {
        each.is_taken = false;
      }
    }
  }

  /// Empty if no range has the address.
  address_range find(word address) const {
    for (std::size_t k = 0, used = used_; k < used; ++k) {
      const slot& each = slots_[k];
      const word version = each.version;
      const address_range range{each.begin, each.end};
      if (range.contains(address) && version % 2 == 1 && each.version == version) return range;
    }
    return {};
  }

  bool contains(const void* pointer) const { return find(address_of(pointer)).end != 0; }

 private:
  struct slot {
    std::atomic<word> begin = 0;
    std::atomic<word> end = 0;
    std::atomic<word> version = 0;
    std::atomic<bool> is_taken = false;
  };

  std::atomic<std::size_t> used_ = 0;
  std::array<slot, Capacity> slots_{};
};

}  // namespace ferry::heap
