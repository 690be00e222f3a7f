#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <array>
#include "runtime/call/binding.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// The bytes of a container that a call may touch, counted from its source.
struct buffer_footprint {
  byte_range read;
  byte_range written;
  bool may_overrun = false;

  byte_range touched() const { return hull(read, written); }
};

using call_footprint = std::vector<buffer_footprint>;

/// Finds the reach of a module's calls. It keeps the last few, since a loop is mostly called again with the same sizes.
class footprint_cache {
 public:
  explicit footprint_cache(const module::module& code);

  /// Throws index_error if the call is sure to leave a container. `is_tight` takes longer, and may give less.
  std::shared_ptr<const call_footprint> operator()(const binding& bound, const detail::loop_call& call, bool is_tight,
                                                   std::string_view subject);

 private:
  const module::module& code_;
  std::vector<int> deciding_scalars_;
  std::mutex mutex_;
  std::vector<std::uint64_t> question_;
  std::array<std::pair<std::vector<std::uint64_t>, std::shared_ptr<const call_footprint>>, 8> answers_;
  std::size_t answered_ = 0;
};

/// The bytes that an access must stay in; nothing for a raw pointer.
std::optional<byte_range> limits_of(const module::access& access, const binding::location& source);

/// As in "element 9 of 'v', which has 9 elements". `offset` and `size` are in bytes, and of the array.
std::string describe_overrun(const module::source& source, const module::access& access, std::string_view name,
                             std::int64_t offset, std::int64_t size);

}  // namespace ferry::runtime
