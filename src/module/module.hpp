#pragma once

// A module is all that a front end hands to the runtime: device functions as text, and a manifest.
// Users' binaries embed it, so docs/module-format.md says what may change.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tuple>
#include "module/expression.hpp"
#include "module/hooks.hpp"
#include "module/nest.hpp"

namespace ferry::module {

inline constexpr int format_version = 7;

/// Bytes [begin, end).
struct byte_range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool overlaps(const byte_range& other) const { return begin < other.end && other.begin < end; }
  friend auto operator<=>(const byte_range&, const byte_range&) = default;
};

inline bool contains(byte_range outer, byte_range inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

/// The least range that holds both.
inline byte_range hull(byte_range a, byte_range b) {
  if (a.empty() || b.empty()) return b.empty() ? a : b;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

enum class source_kind : std::uint8_t {
  root,      ///< the object that holds the body
  global,    ///< entry number `offset` of the embedded table of addresses
  pointer,   ///< what the pointer at `offset` in `parent` points to
  linked,    ///< what links lead to. Its address is zero, so an offset into it is the host's address.
  segments,  ///< the runtime's table, which says where the device has each of those addresses
};

enum class extent_kind : std::uint8_t {
  fixed,        ///< `size` bytes
  end_pointer,  ///< up to the pointer at `extent_offset` in the parent
  count,        ///< `size` bytes times the count at `extent_offset` in the parent
  text,         ///< the same, and a terminator
  storage,      ///< a ferry::vector, whose storage pointer is at `extent_offset` in the parent
  unknown,      ///< a raw pointer
  argument,     ///< as `count`, unless the word after the count is a storage pointer and not null
};

/// A stretch of host memory that the body can reach, and the way to it from the live closure.
struct source {
  std::string name;
  source_kind kind = source_kind::root;
  int parent = none;  ///< an earlier source
  std::int64_t offset = 0;
  std::int64_t shift = 0;           ///< how far into the source the pointer points, as one to a base class does
  std::vector<std::int64_t> flags;  ///< bytes of the parent that are zero if the pointer is not there (std::optional)
  extent_kind extent = extent_kind::fixed;
  std::int64_t extent_offset = 0;
  std::int64_t size = 0;
};

/// The offsets from `low` to `high` that leave `phase` when divided by `stride`. A stride of zero leaves only `low`.
struct offset_set {
  static constexpr std::int64_t far = std::int64_t{1} << 48;  ///< stands for no bound

  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t stride = 0;
  std::int64_t phase = 0;

  friend bool operator==(const offset_set&, const offset_set&) = default;
};

/// The objects that some links lead to, and that the body uses alike.
struct pointee {
  int source = none;  ///< a linked one
  byte_range reach;   ///< what the body may touch, counted from each pointer

  bool is_bounded() const { return reach.begin > -offset_set::far && reach.end < offset_set::far; }
};

enum class link_kind : std::uint8_t {
  pointer,       ///< to what the pointer at that place points to
  same,          ///< to the place itself. If the link names a vtable, only where the place holds a pointer to it.
  virtual_base,  ///< to the place plus the distance at `vtable_place` in its vtable
};

/// A step that the body may take from some places in a source or a pointee. The runtime takes them all, to find what
/// must travel.
struct link {
  link_kind kind = link_kind::pointer;
  int source = none;  ///< one of these two is set
  int from = none;
  offset_set at;
  int to = none;
  int vtable = none;  ///< a source
  std::int64_t vtable_place = 0;
  bool starts_vector = false;  ///< each place is known to be the first pointer of a std::vector

  friend bool operator==(const link&, const link&) = default;
};

enum class scalar_kind : std::uint8_t {
  field,     ///< `size` bytes at `offset` in the source
  address,   ///< the source's host address, which is what a pointer's value means on a device too
  extent,    ///< the source's size in bytes
  distance,  ///< from the source to the pointer at `offset` in its parent
};

/// A value that the runtime reads at the call and passes as a parameter.
struct scalar {
  scalar_kind kind = scalar_kind::field;
  int source = none;
  std::int64_t offset = 0;
  int size = 8;
  bool read_after_write = false;  ///< so the copy would miss a write through another name
  bool may_be_absent = false;     ///< behind a raw pointer that the body may not follow, so reading it must not fault
  std::string name;
};

/// A load and a store such as those of `a[k] += x`, whose values go nowhere else.
struct update {
  int number = none;
  update_kind kind = update_kind::none;

  bool commutes() const { return kind != update_kind::none && kind != update_kind::other; }
  /// Its place in a set of updates. Two that share one are only made atomic together.
  std::uint64_t bit() const { return number == none ? 0 : std::uint64_t{1} << number % 64; }
};

/// What a store's value is made from.
struct stored_value {
  enum class kind : std::uint8_t {
    computed,
    exact,       ///< it is its only input
    copy,        ///< of an element or a scalar
    idempotent,  ///< a minimum, a maximum, or the bits of the old value with some set or cleared
  };

  kind made = kind::computed;
  bool reads_written_data = false;
  expression nodes;
  std::vector<int> inputs;  ///< some integers that go into it, among them the offsets that it is loaded from
};

struct access {
  std::string name;
  int site = 0;
  bool reads = false;
  bool writes = false;
  std::int64_t size = 0;
  expression nodes;
  int offset = none;                   ///< in bytes from the source's address
  int condition = none;                ///< the access happens only if this is true
  bool condition_is_complete = false;  ///< and it does happen if this is true
  byte_range member;                   ///< if not empty, the array that the offset stays in
  int member_site = none;              ///< the site that the text gives accesses to that array, and no others
  std::int64_t element_size = 0;       ///< of the array or container, if it is known
  bool trips_are_exact = false;        ///< each counter takes all its values
  std::string index_source;            ///< what the offset is loaded from, if anything
  bool stores_no_pointer = false;

  // For the dependence test.
  bool is_in_iteration = true;  ///< and not in a hook that runs between or after them
  bool is_atomic = false;
  /// Whether it is sure to happen and to matter if `decisive_if` is true, unless the iteration fails. A store does not
  /// matter if it puts back the old value, nor a load whose value goes unused.
  bool is_decisive = false;
  int decisive_if = none;
  update part_of;
  stored_value value;

  bool is_update() const { return part_of.number != none; }

  /// Whether one may stand for both, wherever they are in the source.
  bool is_same_as(const access& other) const {
    const auto effect = [](const access& a) {
      return std::tie(a.reads, a.writes, a.size, a.offset, a.condition, a.condition_is_complete, a.member_site,
                      a.is_in_iteration, a.is_atomic, a.is_decisive, a.decisive_if, a.part_of.number,
                      a.stores_no_pointer, a.nodes);
    };
    return effect(*this) == effect(other);
  }
};

enum class role : std::uint8_t { read, may_write };

/// A source that the kernel loads from or stores to.
struct buffer {
  int source = none;
  role use = role::read;
  std::vector<access> accesses;
  int alignment = 1;            ///< that the kernel expects of the source, whose host type may not have it
  bool is_alternative = false;  ///< it is loaded in place of a written buffer, and so must not be `restrict`
};

/// One that the compiler has proved for any call with two indices or more in this dimension.
struct race {
  int dimension = 0;
  int site = 0;
  std::string reason;
};

struct site {
  std::string file;
  int line = 0;

  friend bool operator==(const site&, const site&) = default;
};

/// A place where the body throws or asserts.
struct failure {
  int site = 0;
  std::string reason;
  int check = none;   ///< In a generated loop, the number of the translator's check, which has the reason.
  int ending = none;  ///< Set if the process is to end, as it does for `exit`.

  friend bool operator==(const failure&, const failure&) = default;
};

/// Memory of a fixed size that the items of a group share.
struct local_array {
  std::int64_t size = 0;
};

/// A loop inside a hook. A step is a rough unit of time, that of a simple instruction.
struct inner_loop {
  int parent = none;       ///< an earlier loop
  std::int64_t steps = 0;  ///< of one trip, without the loops inside it
  access trips;            ///< whose offset is the number of the trip
  /// Its blocks in the text of the functions, from after its header's label. Empty unless they may be written twice:
  /// none has a barrier, a strip, or the header of another loop.
  byte_range blocks;
  std::vector<std::string> labels;  ///< Those of `blocks`, of which the header's is the first.
};

/// A loop's hooks in the dialect, and what the runtime must know of them. It guards them by redefining the dialect's
/// macros, and never reads their text.
struct hook_text {
  std::string preamble;  ///< What the functions use, such as their tables. More may be put before it.
  std::string functions;
  std::vector<std::string> needs;  ///< the optional parts of the dialect that the text uses
  std::vector<inner_loop> loops;
  int tables = 0;
  bool has_back_edges = false;          ///< Recorded and irreducible loops have them too, and are not in `loops`.
  bool has_barrier_statements = false;  ///< So an item that leaves early could keep its group waiting.
  bool may_leave_own_arrays = false;    ///< An offset into a local array or a table is not proved to stay inside.

  std::string text() const { return preamble + functions; }
  bool empty() const { return functions.empty(); }
};

inline constexpr std::uint64_t literal_mark = std::uint64_t{1} << 63;

struct module {
  hook_text hooks;
  /// The same hooks, with each update atomic if `FERRY_IS_SHARED(number)`. Empty if iterations never share one.
  hook_text atomic_hooks;
  int atomic_host_code = none;       ///< its native form, in the embedded table of addresses
  std::uint64_t serial_updates = 0;  ///< those that cannot be made atomic, by update::bit
  bool runs_in_order = false;        ///< set by the runtime, for calls whose iterations may share one of those

  loop_kind kind = loop_kind::for_each;
  scan_settings scan;
  sort_settings sort;
  bool has_barriers = false;
  bool has_free_order = false;  ///< the iterations are the user's, and must not depend on each other
  int index_bits = 64;
  int rank = 1;                 ///< how many indices a for-each or a reduction has
  std::int64_t value_size = 0;  ///< of a reduction's type
  int value_alignment = 1;
  bool commutes = false;           ///< a reduction's operator is known to
  bool recurses = false;           ///< so its items part ways, and should be close neighbours
  bool is_light = false;           ///< short and without loops, so worth several iterations for each work-item
  bool may_divide_by_zero = true;  ///< in integers, which traps on a CPU
  int fp64_site = none;            ///< where it first computes in double
  bool rounds_as_host = true;      ///< division and square roots do; OpenCL's own rules are looser

  std::int64_t steps = 0;          ///< of an iteration, without its loops; zero if the module was recorded
  std::int64_t private_bytes = 0;  ///< of an iteration's own arrays

  struct nest nest;  ///< of a for-each, for the scheduler

  std::vector<source> sources;
  std::vector<scalar> scalars;
  std::vector<buffer> buffers;
  std::vector<pointee> pointees;
  std::vector<link> links;
  bool changes_links = false;  ///< the body may store a pointer that it follows
  std::vector<local_array> local_arrays;
  std::vector<race> races;
  std::vector<failure> failures;
  /// For each printf, a letter for each argument: `i` and `l` are integers of 32 and 64 bits, `f` and `d` reals, and
  /// `s` is a host address, or `literal_mark` plus the number of a text. So is `b`, whose length is the `l` after it.
  /// The first `s` is the format, and is `S` if the iteration is then sure to fail. An `o` before it is 1 for stdout or
  /// 2 for stderr.
  std::vector<std::string> prints;
  std::vector<std::string> texts;
  std::vector<site> sites;

  /// Whether the user chose the grid, so that the hook is a work-item.
  bool has_groups() const { return kind == loop_kind::groups; }
  bool is_linked(std::size_t buffer) const { return sources[buffers[buffer].source].kind == source_kind::linked; }
};

/// Those that decide where accesses fall and whether they happen.
std::vector<int> scalars_in_accesses(const module& code);

std::string serialize(const module& code);
/// Throws std::runtime_error if the text is no module, or is of another format.
module parse(std::string_view text);

}  // namespace ferry::module
