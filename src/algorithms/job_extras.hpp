#pragma once

#include <memory>
#include <optional>

#include "algorithms/sequences.hpp"
#include "runtime/launch/timed_choice.hpp"

namespace ferry::detail {

/// The part of a job that the public header does not show.
struct job_base::extras {
  /// As a loop's device, except that the vectors' home stands for the default.
  device choose(const char* algorithm, std::initializer_list<sequence> all, body_code code, bool uses_double,
                const void* kind);

  std::optional<runtime::timed_choice> choice;
  const int exceptions_before = std::uncaught_exceptions();
  runtime::resident_use residents;

  std::int64_t host_bytes_each = 0;  ///< that one element of each range brings to the device
  std::int64_t widest_element = 1;

  struct stream {
    std::int64_t total, length, halo;
    std::vector<placement> inputs;
    /// An output that may prove too short. The chunks then run twice, at first only to count.
    std::optional<sequence> in_doubt;
    bool has_counted = false;
  };
  std::unique_ptr<stream> chunks;
};

}  // namespace ferry::detail
