#pragma once

// One device as the runtime sees it.

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backends/backend.hpp"
#include "runtime/devices/kernel_report.hpp"
#include "runtime/devices/memory_pool.hpp"
#include "runtime/devices/stager.hpp"
#include "support/trace.hpp"

namespace ferry::runtime {

/// Which total of stats() a copy adds to.
enum class tally : std::uint8_t { with_host, between_devices, none };

/// All that the process knows of one device. It is opened at first use, and never destroyed.
class device_state {
 public:
  device_state(std::string id, found_device found) : id_(std::move(id)), found_(std::move(found)) {}

  const std::string& id() const { return id_; }
  const device_info& info() const { return found_.info; }
  bool is_host() const { return info().speaks == language::host; }
  /// Whether kernels work on host memory in place.
  bool is_zero_copy() const;

  backend& driver() { return *opened().driver; }
  memory_pool& pool() { return opened().pool; }
  stager& staging() { return opened().staging; }

  void upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes, const label& what,
              tally counted = tally::with_host, stager::lane* through = nullptr);
  void download(memory_handle from, std::size_t offset, void* to, std::size_t bytes, const label& what,
                tally counted = tally::with_host, stager::lane* through = nullptr);
  /// It leaves the failure of a queued loop for a caller that can throw it.
  void download_unchecked(memory_handle from, std::size_t offset, void* to, std::size_t bytes, const label& what,
                          tally counted = tally::with_host, stager::lane* through = nullptr);

  /// The report that all queued loops share. Call expect_queued_failure() once one that uses it is launched.
  memory_handle queued_report();
  void expect_queued_failure() { may_have_failed_ = true; }
  void throw_queued_failure();

  /// Where a kernel finds the count of interrupts. Null if it cannot see the host's memory.
  memory_handle interrupt_word();
  /// Before a launch. Queued work cannot be taken back, so this waits if its shares would come to more than 1, which
  /// stands for some tenths of a second.
  void add_backlog(double share);
  /// Once this thread has queued a kernel that stops if the count of interrupts passes this.
  void expect_stop(std::uint32_t interrupts);
  /// Waits for the kernels that Ctrl-C has stopped, and spares this thread their error.
  void forget_stopped_work() noexcept;
  /// The same, for a call that Ctrl-C has cut short.
  [[noreturn]] void throw_stopped();

  /// Waits for queued work, and throws what it failed with.
  void wait();
  /// Waits, for a caller that cannot throw. An error stays for the next call that can.
  void drain() noexcept;
  /// Whether a caller has waited for it since this was last asked.
  bool take_sign_of_waiting() { return was_waited_for_ && was_waited_for_.exchange(false); }
  bool has_sign_of_waiting() const { return was_waited_for_; }

 private:
  struct open_device {
    open_device(std::unique_ptr<backend> opened, const device_state& owner)
        : driver(std::move(opened)), pool(*driver, owner.id(), owner.info()), staging(*driver, owner.info()) {}

    std::unique_ptr<backend> driver;
    memory_pool pool;
    stager staging;
    std::optional<kernel_report> queued_failure;
    std::optional<memory_handle> interrupt_word;
  };

  open_device& opened();

  std::string id_;
  found_device found_;
  std::mutex mutex_;
  std::atomic<open_device*> opened_ = nullptr;
  std::mutex failure_mutex_;
  std::atomic<bool> may_have_failed_ = false;
  std::atomic<double> backlog_ = 0;
  std::atomic<bool> may_be_stopped_ = false;
  std::uint32_t interrupts_at_last_read_ = 0;  ///< of the shared report
  std::uint32_t interrupts_at_last_stop_ = 0;
  std::atomic<bool> was_waited_for_ = false;
};

[[noreturn]] void throw_forked(std::string_view device);

}  // namespace ferry::runtime
