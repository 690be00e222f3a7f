#pragma once

// What FERRY_TRACE prints, and FERRY_REPORT sums up.

#include <cstdint>
#include <string_view>

#include "support/clock.hpp"
#include "support/label.hpp"

namespace ferry::runtime {

bool is_tracing();
/// A decision and its reason. Call it only if is_tracing().
void trace_note(std::string_view device, std::string_view action, const label& what, std::string_view reason);

/// Times one build, transfer or launch for FERRY_TRACE.
class trace_event {
 public:
  trace_event() : start_(is_tracing() ? seconds_now() : 0) {}

  void finish(std::string_view device, std::string_view action, const label& what, std::uint64_t amount,
              std::string_view unit) const;

 private:
  double start_;
};

}  // namespace ferry::runtime
