#pragma once

#include <cstdint>
#include <string>

#include "module/module.hpp"
#include "runtime/memory_pool.hpp"

namespace ferry::runtime {

/// Gives a module's failures codes that are unique in the process, and returns the first.
std::uint32_t register_failures(const module::module& code);
[[noreturn]] void throw_failure(std::uint32_t code, const std::string& device_id);

/// Memory on a device, in which a kernel leaves a throw or a failed assert, its first overrun, and what it prints.
class kernel_report {
 public:
  /// ferry_report, of the dialect.
  struct contents {
    std::uint32_t failure, has_overrun, buffer, site;
    std::int64_t offset, size, row;     ///< the offset and the size are in bytes, and of the array or the row
    std::uint32_t printed, print_room;  ///< in words
    std::uint64_t spare[10];
  };

  kernel_report(backend& driver, memory_pool& pool, bool prints = false);

  memory_handle handle() const { return memory_.handle(); }
  /// Waits for the queue, and clears a failure.
  contents read();
  /// Writes the records to stdout.
  void print(const module::module& code, const contents& found, const label& loop);

 private:
  backend& driver_;
  device_buffer memory_;
};

}  // namespace ferry::runtime
