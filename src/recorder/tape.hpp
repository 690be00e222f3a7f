#pragma once

// Recorded code, in a form that is cheap to write at every call. Equal bytes mean equal code, so the tape is printed
// and analysed only when it proves to be new.

#include <algorithm>
#include <array>
#include <cstdint>
#include <ferry/detail/recording.hpp>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ferry::recorder {

/// Each is the function of that name in detail::record.
enum class action {
  begin_hook,      ///< `value` is its hook_kind, and operand 0 its rank
  argument,        ///< at position `value`
  read_argument,   ///< from offset `value` of the one at the position that operand 1 gives
  write_argument,  ///< operand 0, to the same
  parameter,       ///< number `value`
  literal,         ///< `value`, or a real's bits
  compute,
  load,   ///< from element operand 0 of buffer `value`
  store,  ///< operand 1, to the same
  add,    ///< operand 1, to the same
  load_atomically,
  compare_exchange,  ///< operand 1 for operand 2, in the same
  assign,            ///< operand 1 to operand 0
  begin_if,
  begin_loop,
  leave_loop_unless,
  end_block,
};

/// A term is the number of the step that defines it, and `type` is that of the term or of what the step writes.
struct step {
  static constexpr int none = -1;

  action what;
  dtype type = dtype::boolean;
  std::array<char, 12> name{};  ///< of the operation, and then zeros
  std::array<int, 3> operands{none, none, none};
  std::int64_t value = 0;

  std::string_view operation() const { return name.data(); }
  int arity() const { return static_cast<int>(std::ranges::find(operands, none) - operands.begin()); }
  bool is_atomic() const { return what >= action::add && what <= action::compare_exchange; }
  /// A function of <math.h>.
  bool is_call() const {
    return what == action::compute && name[0] >= 'a' && name[0] <= 'z' && operation() != "convert" &&
           operation() != "reinterpret";
  }
};
static_assert(std::has_unique_object_representations_v<step>, "a tape is compared as bytes");

using tape = std::vector<step>;

struct recorded_buffer {
  detail::memory_range memory;
  bool is_written;
};

/// How many of a hook's arguments are indices.
int indices_of(const step& begin_hook);

}  // namespace ferry::recorder
