#pragma once

// What the drivers of both sorts share.

#include <ferry/detail/job.hpp>

#include "runtime/launch/device_call.hpp"

namespace ferry::algorithms {

/// The own buffers of sort_buffers.cl, and one for the sort's notes. All are allocated before anything is written.
class sort_buffers {
 public:
  static constexpr std::size_t count = 3;

  sort_buffers(runtime::device_call& loop, runtime::device_state& device, detail::sort_starts starts,
               std::uint64_t elements, std::size_t note_bytes);

  /// The last two are the sort's own.
  void launch(std::size_t kernel, std::uint64_t groups, unsigned group, bool to_spare, std::uint64_t fifth,
              std::uint64_t sixth);

 private:
  runtime::device_call& loop_;
  detail::sort_starts starts_;
  std::uint64_t elements_;
  std::array<runtime::device_buffer, count> memory_;
};

/// The numbers of the module's buffers that hold them. They are one buffer if there are no values, and may be if both
/// lie in one vector.
struct sorted_buffers {
  explicit sorted_buffers(const module::module& code);

  std::size_t keys;
  std::size_t values;
};

/// The types and macros that sort_buffers.cl needs, and its text.
std::string sort_prelude(const module::module& code, unsigned group, unsigned rows, unsigned at_once);

}  // namespace ferry::algorithms
