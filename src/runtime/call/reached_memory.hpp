#pragma once

// Gathers what a walk finds, in any order, and sorts it into ranges, blocks and pages.

#include <vector>

#include "runtime/call/linked_data.hpp"

namespace ferry::runtime {

class reached_memory {
 public:
  reached_memory(const module::module& code, bool keeps_objects);

  void add(int pointee, byte_range bytes);
  /// `object` is empty if the bounds of what it points into are not known.
  void note_pointer(int pointee, std::int64_t slot, std::int64_t value, byte_range object);
  /// One of its pointers is not loaded from anywhere, so slots do not tell its objects apart.
  void note_no_slot(int pointee);
  void note_unbounded(int pointee);

  /// Sets the ranges and the pieces.
  void describe(linked_data& made);

 private:
  struct followed_pointer {
    std::int64_t value;
    std::int64_t slot;
    std::int64_t reach;  ///< a later pointer up to here may lead to the same object

    friend auto operator<=>(const followed_pointer&, const followed_pointer&) = default;
  };
  struct of_buffer {
    std::vector<byte_range> ranges;
    std::vector<followed_pointer> pointers;
    bool has_slots = true;
  };

  void find_groups(linked_data& made) const;
  void find_spacing(linked_data& made, int group);
  void add_pieces(linked_data& made, int buffer) const;

  const module::module& code_;
  const bool keeps_objects_;
  bool wants_spacing_ = false;
  std::vector<int> buffer_of_;  ///< by pointee; none if the optimiser has left it no access
  std::vector<of_buffer> buffers_;
  std::vector<byte_range> objects_;
  int unbounded_ = module::none;
};

}  // namespace ferry::runtime
