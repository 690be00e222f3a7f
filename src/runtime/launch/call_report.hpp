#pragma once

// How what a kernel prints, and what it fails with, reaches the caller.

#include <optional>

#include "runtime/devices/kernel_report.hpp"
#include "runtime/launch/guard_plan.hpp"
#include "runtime/transfers/call_data.hpp"

namespace ferry::runtime {

class call_report {
 public:
  /// A call that `is_queued` shares the device's report. Any other that may fail has its own, so that a failure reaches
  /// this caller and not another thread.
  call_report(const bound_call& loop, device_state& device, const guard_plan& plan,
              std::span<const local_argument> locals, bool is_queued);

  /// Null if the kernel makes no report.
  memory_handle handle() const { return handle_; }
  /// After the launches. If the kernel failed, this abandons the data and throws.
  void check(call_data& data);
  /// After the download. Throws if Ctrl-C came during the call.
  void check_interrupts();

 private:
  void throw_findings(const kernel_report::contents& found) const;
  std::string describe_place(const kernel_report::contents& found) const;
  [[noreturn]] void throw_late(const kernel_report::contents& found) const;

  const bound_call& loop_;
  device_state& device_;
  const guard_plan& plan_;
  std::span<const local_argument> locals_;
  bool is_queued_;
  std::optional<kernel_report> own_;
  memory_handle handle_ = nullptr;
};

}  // namespace ferry::runtime
