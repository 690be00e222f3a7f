#pragma once

// What FERRY_REPORT prints at exit. It sums up the events of the trace.

#include <cstdint>
#include <string_view>

#include "support/label.hpp"

namespace ferry::runtime {

/// The first call opens the report, so that a bad path throws before any work.
bool is_reporting();

// Call these only if is_reporting().

/// `action` is the trace's word for it, and `amount` counts a transfer's bytes.
void report_event(std::string_view device, std::string_view action, const label& what, double start, double seconds,
                  std::uint64_t amount);
void report_reason_for_host(const label& what, std::string_view reason);
/// One that launches kernels. A call on the host's threads is one event.
void report_call(std::string_view device, const label& what);

/// While it lasts, this thread's downloads are charged to the instruction that faulted.
class fault_origin {
 public:
  explicit fault_origin(std::uintptr_t instruction);
  fault_origin(const fault_origin&) = delete;
  fault_origin& operator=(const fault_origin&) = delete;
  ~fault_origin();
};

}  // namespace ferry::runtime
