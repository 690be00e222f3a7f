#pragma once

// The kinds of loop and of hook, which the templates, the compiler and the runtime must agree on.
// src/module/hooks.hpp says which hooks each kind of loop has.

#include <cstdint>

// How deep a body's recursion may go on a device, and how much it may have from `new` and `malloc` at one time.
#ifndef FERRY_RECURSION_DEPTH
#define FERRY_RECURSION_DEPTH 128
#endif
#ifndef FERRY_SCRATCH_BYTES
#define FERRY_SCRATCH_BYTES 16384
#endif

namespace ferry::detail {

static_assert(FERRY_RECURSION_DEPTH > 0 && FERRY_SCRATCH_BYTES >= 0,
              "ferry: FERRY_RECURSION_DEPTH must be positive, and FERRY_SCRATCH_BYTES must not be negative");

/// Each has a skeleton of its own.
enum class loop_kind : std::uint8_t { for_each, reduction, groups, scan, merge_sort, radix_sort, merge_walk };

/// A hook is a function of the loop's, which its skeleton calls.
enum class hook_kind {
  iterate,
  load,
  combine,
  finish,
  work_item,
  scan_load,
  store,
  less,
  touch,
  load_left,
  load_right,
  load_split,
  note
};

/// As scan_shape has them.
struct scan_settings {
  std::int64_t value_size = 0;
  std::int64_t payload_size = 0;
  std::int64_t alignment = 1;
  bool has_flags = false;
  bool needs_before = false;
  bool packs = false;
};

struct sort_settings {
  std::int64_t key_size = 0;
  std::int64_t key_alignment = 1;
  std::int64_t value_size = 0;
  std::int64_t value_alignment = 1;
  bool is_signed = false;  ///< This and the rest give the order of a radix sort.
  bool is_real = false;
  bool descending = false;
};

/// What a skeleton must know of a loop, and its hooks' code does not show. The plugin copies this from the bytes of a
/// constant, so it holds no pointers.
struct loop_traits {
  loop_kind kind = loop_kind::for_each;
  std::int64_t value_size = 0;  ///< This and the next two are of a reduction.
  std::int64_t value_alignment = 1;
  bool commutes = false;  ///< The compiler finds this out for itself, and the recorder must be told.
  scan_settings scan = {};
  sort_settings sort = {};
  std::int64_t recursion_depth = FERRY_RECURSION_DEPTH;
  std::int64_t scratch_bytes = FERRY_SCRATCH_BYTES;
};

}  // namespace ferry::detail
