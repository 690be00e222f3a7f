#pragma once

// What an algorithm's template hands to the runtime.

#include <ferry/detail/recording.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ferry::detail {

/// Consecutive elements, in a vector's storage or in host memory.
struct sequence {
  void* data = nullptr;  ///< null where the elements are computed and not stored
  storage_header* storage = nullptr;
  std::int64_t first = 0;
  bool is_range = false;  ///< else a lone iterator, which has no size
  std::int64_t size = 0;
  std::size_t element_size = 0;
  std::size_t alignment = 1;
  bool is_reversed = false;  ///< Its algorithm goes through it from the end.
};

// These throw argument_error.
[[noreturn]] void throw_for(const char* algorithm, const std::string& problem);
void check_bounds(const char* algorithm, const sequence& given);
void require_room(const char* algorithm, const sequence& given, std::int64_t count, const char* what);
void require_same_length(const char* algorithm, std::int64_t first, std::int64_t second);

/// Where a scan put the elements that it kept, as places in its output. Each chunk of a stream gives one.
struct stretch {
  std::int64_t first;
  std::int64_t count;
};

enum class body_code { recorded, compiled, host_only, needs_plugin };

/// The arguments of one call of an algorithm. It checks their sizes and overlaps, and puts scratch memory in the place
/// of an output that cannot be written directly. All that can be wrong is thrown before anything is written. Ask for
/// what is read first.
///
/// It moves no data. Each range is a source of the algorithm's loops, and travels as a loop's captures do.
class job_base {
 public:
  /// `all` are the arguments. `behind` is the memory from which the computed ones make their elements.
  job_base(const char* algorithm, std::initializer_list<sequence> all, std::span<const sequence> behind, body_code code,
           bool uses_double);
  job_base(const job_base&) = delete;
  job_base& operator=(const job_base&) = delete;
  ~job_base();

  const char* algorithm() const noexcept { return algorithm_; }
  /// The device that was named, or that the vectors are on. Null if `auto` is to place each loop.
  const device* target() const noexcept { return target_ ? &*target_ : nullptr; }
  /// Whether native code is sure to do the work, so that no module need be recorded.
  bool on_host() const noexcept { return on_host_; }

  /// A job has no target only if `auto` has a GPU to choose.
  bool may_use_gpu() const { return !target_ || target_->is_gpu(); }

  /// Whether a selection is sure to read each tile before a later one writes.
  bool scans_in_one_pass(std::size_t element_size) const noexcept;

  // These return a range of `count` elements.

  /// With `may_be_output`, an output may be the very same elements; any other that overlaps gets scratch memory.
  sequence checked_input(const sequence& given, std::int64_t count, bool may_be_output);

  /// `by_function` is for elements that the user's function changes, which may overlap as they could in a loop.
  enum class output { all, at_most, updated, by_function };
  sequence checked_output(const sequence& given, std::int64_t count, output written);

  /// Scratch memory for at most `count` elements of an output that is not stored. finish() hands each part that was
  /// kept to `deliver`, with its place in the output.
  using delivery = std::function<void(const sequence& part, std::int64_t place)>;
  sequence staged_output(const sequence& given, std::int64_t count, delivery deliver);

  /// Scratch memory lasts as long as the job.
  sequence make_scratch(const sequence& like, std::int64_t count, bool is_zeroed);

  /// Returns scratch memory of 32-bit zeros.
  sequence make_counters(std::int64_t count);

  /// Whether every output goes through scratch memory, so that finish() can close gaps in it.
  bool may_leave_gaps() const noexcept;

  /// How many elements the range has; for a lone iterator, its vector, if it has one.
  static std::int64_t room_in(const sequence& given, std::int64_t otherwise);

  [[noreturn]] void refuse(const std::string& problem) const;

  /// Copies scratch memory to the outputs that it stood for. `kept` is for those that are written `at_most`; the result
  /// is its total length.
  std::int64_t finish(std::span<const stretch> kept = {});

 private:
  struct argument {
    sequence given;
    sequence used;  ///< by the loops
    std::int64_t count;
    bool may_be_output;
    output written;
    delivery deliver = {};
  };

  class scratch;

  void copy(const sequence& from, const sequence& to, std::int64_t count) const;

  const char* algorithm_;
  std::optional<device> target_;
  bool on_host_;
  bool has_host_data_ = false;
  std::int64_t least_room_;
  std::vector<argument> inputs_;
  std::vector<argument> outputs_;
  std::vector<std::unique_ptr<scratch>> scratch_;
  std::vector<std::shared_ptr<void>> holds_;  ///< on the vectors that native code writes
};

/// Between any two places, which may overlap. Throws argument_error if `to` is too short.
void copy_elements(const sequence& from, const sequence& to, std::int64_t count);

struct scan_options {
  bool counts = false;      ///< The caller waits to learn how many flags were set.
  bool may_stream = false;  ///< nothing is lost if each chunk packs its flagged elements at its own start
};

// A call's `on_host`, if it has one, does all of a scan or a sort at once. A scan's leaves the number of flags in its
// last argument.

std::vector<stretch> run_scan(const loop_call& call, scan_options options);

/// The skeleton finds the keys and the values at these elements of their buffers.
struct sort_starts {
  std::int64_t keys;
  std::int64_t values;
};
void run_merge_sort(const loop_call& call, sort_starts starts);

/// Without values, `values` has no element size. A null target is this thread's default.
void radix_sort(const device* target, const sequence& keys, dtype type, bool descending, const sequence& values,
                std::int64_t count);

/// Whether a loop that writes one range may also write elsewhere, or print.
bool has_side_effects(embedded_module& loop);

/// The `bins + 1` numbers that numpy.linspace gives.
std::vector<double> equal_bin_edges(double low, double high, std::int64_t bins);

/// For the native code of scans and sorts: calls `work` for each number below `count`, on all cores.
void on_host_threads(std::int64_t count, const std::function<void(std::int64_t)>& work);

}  // namespace ferry::detail
