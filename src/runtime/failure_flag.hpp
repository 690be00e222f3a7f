#pragma once

#include <cstdint>
#include <string>

#include "module/module.hpp"
#include "runtime/memory_pool.hpp"

namespace ferry::runtime {

/// Gives a module's failures codes that are unique in the process, and returns the first.
std::uint32_t register_failures(const module::module& code);

/// A word on a device, in which a kernel leaves the code of a throw or a failed assert.
class failure_flag {
 public:
  failure_flag(backend& driver, memory_pool& pool);

  memory_handle handle() const { return word_.handle(); }
  /// Waits for the queue. If the flag is set, clears it and throws kernel_error.
  void check(const std::string& device_id);

 private:
  backend& driver_;
  device_buffer word_;
};

}  // namespace ferry::runtime
