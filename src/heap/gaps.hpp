#pragma once

// The free room between medium blocks. Blocks of all sizes share spans, so that rows of unequal lengths lie in order,
// and so that freed room can serve any size. Neighbouring gaps are joined, and a block goes to one that fits closely.

#include <array>

#include "heap/slabs.hpp"

namespace ferry::heap {

inline constexpr word medium_classes = 113;

/// There are 16 classes for each doubling, so a block wastes a thirtieth on average.
constexpr word class_shift(word units) { return std::bit_width(units - 1) - 5; }
constexpr word class_of(word units) { return 16 * class_shift(units) + ((units - 1) >> class_shift(units)) - 31; }
static_assert(class_of(most_slot_units + 1) == 0 && class_of(units_for(smallest_large)) + 1 == medium_classes);

/// The room that a medium block takes. Like a slot, it has 8 bytes to spare at least.
constexpr word room_for(word units) { return slot_bytes(round_up(units, word{1} << class_shift(units))); }

/// An arena's spans for medium blocks. It never touches their pages. All sizes are results of room_for.
class gap_pool {
 public:
  /// Zero if there is no memory.
  word take(span_accounts& accounts, owner whose, word bytes, word alignment);

  void give_back(span& home, word begin, word bytes);

  /// False if the block cannot have that size where it lies.
  bool resize(span& home, word begin, word old_bytes, word bytes);

  /// Retires empty spans and purges wide gaps, until the arena has only so many idle bytes. With zero it purges narrow
  /// gaps too.
  void trim(word kept_bytes);

 private:
  static constexpr word bin_count = class_of(largest_span / 16);

  gap* find_gap(word bytes) const;
  void enter(gap& added);
  void remove(gap& removed);
  void cut_front(gap& from, word end);
  void retire(span& empty);

  span_list spans_;
  std::array<gap*, bin_count> bins_{};  ///< by the largest class that fits
  std::array<std::uint64_t, bin_count / 64 + 1> filled_bins_{};
};

}  // namespace ferry::heap
