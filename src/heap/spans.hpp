#pragma once

// Spans: runs of whole pages for blocks under 64 KiB. Each lies in a chunk from glibc, after all records of it:
//
//   | span | its pool's records ... | blocks | ... glibc's next header |
//                                   ^ page   ^ page
//
// So the runtime may close the pages, as it does a large block's. The program's blocks never share a span with those
// of libraries, since a driver or the thread that serves faults must not fault.

#include "heap/address_map.hpp"

namespace ferry::heap {

inline constexpr word largest_span = word{32} << 20;

struct span;

/// What the pools under one lock share.
struct span_accounts {
  /// Free bytes that the system could have back.
  word idle_bytes = 0;
  /// Bytes that were taken from the system while others were idle.
  word wanted_bytes = 0;
  word span_bytes = 0;
  /// They are released once the lock is, since that may wait for the runtime.
  span* retired = nullptr;
};

struct span {
  large_block* record;
  span_accounts* accounts;
  word begin;
  word end;
  span* previous = nullptr;
  span* next = nullptr;
  word used_bytes = 0;

  void note_taken(word bytes) {
    if (used_bytes == 0) record->is_freed = false;
    used_bytes += bytes;
  }

  /// True if it is empty now, and should not be used again as it is: the runtime has closed it, or never may.
  bool note_given_back(word bytes) {
    used_bytes -= bytes;
    if (used_bytes != 0) return false;
    record->is_freed = true;
    return record->shared.block.load() != nullptr || record->shared.has_escaped;
  }
};

/// The address must be in one.
inline span& span_at(word address) { return *static_cast<span*>(large_at(address)->chunk); }

/// The spans of one pool, from the oldest.
class span_list {
 public:
  span* first() const { return first_; }
  span* last() const { return last_; }

  /// Adds one as long as all the others together, so that much data has few. `header_bytes` gives the room for it and
  /// its pool's records. Null if there is no memory.
  span* grow(span_accounts& accounts, owner whose, word least_bytes, word (*header_bytes)(word bytes));

  /// No mark or gap may be left in it.
  void retire(span& empty);

 private:
  span* first_ = nullptr;
  span* last_ = nullptr;
  word bytes_ = 0;
};

/// Gives glibc a list of retired spans. No lock may be held.
void release_spans(span* first);

/// Gives the system the whole pages among these free addresses.
void purge(word begin, word end);

}  // namespace ferry::heap
