#pragma once

// What a kernel tells the host: its failures and its printed lines.

#include <cstdint>
#include <string>

#include <cstdlib>
#include <thread>
#include "module/ending.hpp"
#include "module/module.hpp"
#include "runtime/devices/memory_pool.hpp"

namespace ferry::runtime {

/// The failure of a kernel that has given up.
inline constexpr std::uint32_t stopped_by_ctrl_c = 1;

/// Gives a module's failures codes that last for the process, and returns the first. Equal lists share theirs.
std::uint32_t register_failures(const module::module& code);
/// Throws a kernel_error, or a process_ending. `reported` is a code, with an exit's status above it.
[[noreturn]] void throw_failure(std::uint32_t reported, const std::string& device_id);
/// Whether that would throw a process_ending.
bool ends_process(std::uint32_t reported);

/// A body's call of `exit` or its kin. It is thrown as far as the start of the call, so that exit handlers find none
/// of the call's locks held. A loop that may cause one is never left queued.
struct process_ending {
  module::ending how;
  int status;
  std::string message;

  [[noreturn]] void carry_out() const;
};

bool may_end_process(const module::module& code);
/// Whether the module prints or spills, for which the report that queued loops share has no room.
bool needs_own_report(const module::module& code);

/// An array within the memory that a group shares. A kernel's offsets into the k-th carry k in their top bits.
struct local_argument {
  static constexpr int tag_shift = 48;
  static constexpr std::size_t most = 16;

  std::string name;  ///< empty for all of the memory, which has no tag
  module::byte_range bytes;
  std::int64_t element_size = 1;
  std::int64_t tag = 0;  ///< already shifted
};

struct report_options {
  bool prints = false;       ///< An iteration may print and go on.
  bool prints_last = false;  ///< One may print on its way to a failure, which takes little room.
  bool spills = false;
  double timeout = 0;
  bool has_clock = false;  ///< the device does; if not, the host keeps the time
};

/// With the room that the module's prints need.
report_options report_options_for(const module::module& code, double timeout, bool has_clock);

/// Memory on a device, in which a kernel leaves a throw or a failed assert, its first overrun, a loop that it gave up,
/// and what it prints.
class kernel_report {
 public:
  enum class array_kind : std::uint32_t { none, buffer, own, local };

  /// ferry_report, of the dialect.
  struct contents {
    std::uint32_t failure;
    array_kind kind : 2;  ///< of the array that was overrun
    std::uint32_t buffer : 12, site : 18;
    std::uint32_t printed, print_room;  ///< in words
    std::int64_t offset;
    std::int64_t size, object;         ///< the bytes of an own array or of a linked object, and the object's address
    std::uint32_t is_late, late_site;  ///< the site's number plus two, or 1 if the module names none
    std::uint32_t interrupts;
    std::uint32_t printed_last;  ///< The words that failing iterations have printed. They follow the `print_room`.
    std::uint64_t last_look;
    std::uint64_t spare[8];
    std::uint64_t started, nanoseconds;
    std::uint32_t spill_chunks, spill_start, chunks_in_use, next_chunk;  ///< The chunks start at that word.

    bool has_overrun() const { return kind != array_kind::none; }
  };

  kernel_report(backend& driver, memory_pool& pool, const report_options& options = {});

  memory_handle handle() const { return memory_.handle(); }
  /// Waits for the queue, and clears a failure.
  contents read();
  /// Writes the records to stdout and stderr.
  void print(const module::module& code, const contents& found, const label& loop);

 private:
  void print_records(const module::module& code, std::size_t offset, std::uint32_t printed, std::uint32_t room,
                     const label& loop);

  backend& driver_;
  std::size_t records_start_ = 0;
  std::unique_ptr<void, void (*)(void*)> on_host_{nullptr, std::free};
  device_buffer memory_;
  std::jthread watchdog_;
};

}  // namespace ferry::runtime
