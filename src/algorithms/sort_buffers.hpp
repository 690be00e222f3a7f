#pragma once

#include <ferry/detail/job.hpp>

#include "runtime/launch/device_call.hpp"

namespace ferry::algorithms {

/// The own buffers of sort_buffers.cl, and one for the sort's notes. All are allocated before anything is written.
class sort_buffers {
 public:
  static constexpr std::size_t count = 5;
  static constexpr std::size_t users_values = 2;

  sort_buffers(runtime::device_call& loop, runtime::device_state& device, const detail::sequence& keys,
               const detail::sequence& values, std::uint64_t elements, std::size_t note_bytes);

  /// The last two are the sort's own.
  void launch(std::size_t kernel, std::uint64_t groups, unsigned group, bool to_spare, std::uint64_t fifth,
              std::uint64_t sixth);

  /// For a result that is in the spare arrays.
  void copy_back();

 private:
  struct array {
    detail::sequence users;
    runtime::memory_handle placed = nullptr;
    runtime::device_buffer spare;
  };

  runtime::device_call& loop_;
  runtime::device_state& device_;
  std::uint64_t elements_;
  std::array<array, 2> arrays_;
  runtime::device_buffer notes_;
};

/// The types and macros that sort_buffers.cl needs, and its text.
std::string sort_prelude(const module::module& code, unsigned group, unsigned rows, unsigned at_once);

}  // namespace ferry::algorithms
