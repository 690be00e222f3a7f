#pragma once

// What OpenMP's loops and the standard's algorithms share. Both are offered, so whatever keeps one from a device is no
// error.
//
// A GPU takes some tenths of a second to open. So `auto` leaves it closed until the offered work shows that it may pay.

#include <atomic>
#include <ferry/detail/loop_call.hpp>
#include <functional>
#include <source_location>

#include "module/openmp_interface.hpp"
#include "runtime/call/promise.hpp"

namespace ferry::offload {

/// What is known of one place in the program that offers work. It is never destroyed. Threads share it with no lock,
/// since a lost update only moves the next trial by a call or two.
class offer_history {
 public:
  /// The one that `slot` holds, which is made at the first call.
  static offer_history& at(void*& slot, const openmp::source_place& where);

  const std::source_location& where() const { return where_; }

  /// Whether this call should be offered. It takes some nanoseconds. `refusal` is the compiler's, or null.
  bool is_wanted(const char* refusal);
  /// Whether an estimate of this call is worth the time that parsing its module takes.
  bool is_worth_estimating(const detail::embedded_module& image, std::uint64_t iterations);
  /// Whether a device is open, or should be. `seconds` estimates this call's time on the host.
  bool may_use_device(const std::function<double()>& seconds);

  /// Runs `work` under the promise. False if that fails with no data changed, and then the next calls sit out.
  bool attempt(runtime::promise given, const std::function<void()>& work);

  /// Returns whether a device ran it. `result` is for a reduction. The host would run `parts` such calls side by side.
  bool run_on_a_device(const detail::loop_call& call, runtime::promise given, void* result, std::size_t parts = 1);

  /// These time the program's own run, on the thread that offered it. The first does nothing if that has begun.
  void begin_host_run() const;
  void end_host_run();

  /// Whether a team's threads all met at this loop the last time.
  bool was_met() const { return was_met_.load(std::memory_order_relaxed); }
  void note_meeting(bool has_met) {
    if (was_met() != has_met) was_met_.store(has_met, std::memory_order_relaxed);
  }

  /// Says why this call stays on the host, and returns false.
  bool decline(std::string_view reason) const;
  /// Declines this call and the next ones, which are likely to meet the same reason. Each pause is longer than the
  /// last.
  bool sit_out(std::string_view reason);

 private:
  explicit offer_history(const std::source_location& where) : where_(where) {}

  bool is_long_enough(double seconds);
  /// What counts of a long call. On a busy machine a short one may seem long, but seldom twice within a few calls.
  double without_stalls(double seconds);

  const std::source_location where_;
  std::atomic<std::uint64_t> calls_ = 0;
  std::atomic<std::uint64_t> next_estimate_ = 0;  ///< This and the next are numbers of calls.
  std::atomic<std::uint64_t> end_of_pause_ = 0;
  std::atomic<std::uint64_t> pause_ = 1;
  std::atomic<std::uint64_t> last_long_call_ = 0;
  std::atomic<double> last_long_seconds_ = 0;
  std::atomic<bool> is_parsed_ = false;
  std::atomic<bool> was_met_ = false;
};

/// For a device that is missing or has failed. The program was written with no handler for that.
[[noreturn]] void end_program(const std::exception& cause) noexcept;

}  // namespace ferry::offload
