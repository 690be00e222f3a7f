#pragma once

// What an algorithm's template hands to the runtime.

#include <ferry/detail/recording.hpp>
#include <memory>
#include <string>
#include <vector>

namespace ferry::detail {

/// Consecutive elements, in a vector's storage or in host memory.
struct sequence {
  void* data = nullptr;  ///< null where the elements are counted and not stored
  storage_header* storage = nullptr;
  std::int64_t first = 0;
  bool is_range = false;  ///< else a lone iterator, which has no size
  std::int64_t size = 0;
  std::size_t element_size = 0;
  std::size_t alignment = 1;
};

enum class body_code : std::uint8_t { recorded, compiled, host_only, needs_plugin };

/// One call of an algorithm. It chooses the device, checks sizes and overlaps, and brings host data to the device and
/// back. All that can be wrong is thrown before anything is written. Ask for what is read first.
class job_base {
 public:
  /// `auto` remembers times by the algorithm and `kind`, which is any address.
  job_base(const char* algorithm, std::initializer_list<sequence> all, body_code code, bool uses_double,
           const void* kind);
  job_base(const job_base&) = delete;
  job_base& operator=(const job_base&) = delete;
  ~job_base();

  const device& target() const noexcept { return target_; }
  /// Whether native code does the work, and no module.
  bool on_host() const noexcept { return on_host_; }

  /// Calls `work(length)` once, or for each chunk if the host data does not fit the device. It must place all its
  /// ranges, and gets the chunk's part of them. Each chunk but the first starts `halo` elements early, and must not
  /// write those.
  template <class Work>
  void in_chunks(std::int64_t count, const Work& work, std::int64_t halo = 0) {
    start_chunks(count, halo);
    do {
      work(chunk_.count);
    } while (next_chunk());
  }

  struct chunk {
    std::int64_t first = 0;  ///< with the halo
    std::int64_t count = 0;
    std::int64_t halo = 0;
    std::int64_t delivered = 0;  ///< so far, to an output that is written `at_most`
    bool is_last = true;
  };
  const chunk& now() const noexcept { return chunk_; }

  /// Whether a selection reads each tile before a later one writes.
  bool scans_in_one_pass(std::size_t element_size) const noexcept;

  /// With `may_be_output`, an output may be the very same elements; any other that overlaps gets a temporary.
  sequence place_input(const sequence& whole, std::int64_t count, bool may_be_output);

  enum class output : std::uint8_t { all, at_most, updated };
  sequence place_output(const sequence& whole, std::int64_t count, output written);

  /// Filled with zeros.
  sequence make_scratch(std::size_t element_size, std::int64_t count);

  /// How many elements the range has; for a lone iterator, its vector, if it has one.
  static std::int64_t room_in(const sequence& given, std::int64_t otherwise);

  void require_same_length(std::int64_t first, std::int64_t second) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  /// Delivers the outputs. `count` is for those that are written `at_most`.
  void finish(std::int64_t count = 0);

 private:
  struct placement {
    sequence given;
    sequence placed;
    std::int64_t count;
    bool may_be_output;
    output written;
  };

  struct extras;

  void start_chunks(std::int64_t count, std::int64_t halo);
  bool next_chunk();
  void go_to_chunk(std::int64_t first);
  sequence chunk_of_input(const sequence& given, std::int64_t count, bool may_be_output);
  sequence chunk_of_output(const sequence& given, std::int64_t count, output written);
  void drop_temporaries() noexcept;
  sequence with_residency(const sequence& given, std::int64_t count, bool writes);
  sequence temporary(const sequence& like, std::int64_t count, const void* fill = nullptr);
  sequence in_place(const sequence& given, host_access wanted) const;

  const char* algorithm_;
  std::unique_ptr<extras> extras_;
  device target_;
  bool on_host_;
  chunk chunk_;
  std::int64_t least_room_;
  std::vector<placement> inputs_;
  std::vector<placement> outputs_;
  std::vector<storage_header*> temporaries_;
};

/// Between any two places, which may overlap. Throws argument_error if `to` is too short.
void copy_elements(const sequence& from, const sequence& to, std::int64_t count);

// These take what a job placed. Without values, `values` has no element size.

/// Returns how many were flagged, if `counts`; else the work stays queued.
std::int64_t scan_on_device(const loop_call& call, bool counts);
void merge_sort_on_device(const loop_call& call, const sequence& keys, const sequence& values);
void radix_sort(const device& target, const sequence& keys, dtype type, bool descending, const sequence& values,
                std::int64_t count);

}  // namespace ferry::detail
