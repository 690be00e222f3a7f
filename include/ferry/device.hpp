#pragma once

// Names devices, chooses the one that loops use, and waits for their work.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <ferry/detail/standard_library.hpp>

namespace ferry {

namespace runtime {
class device_state;
}

/// A handle to a place where loops run. It is cheap to copy and never dangles.
class device {
 public:
  /// This thread's default: that of the innermost device_scope, else FERRY_DEVICE, else `auto`.
  device();
  /// `auto`, `host`, `opencl[:N]`, `cuda[:N]`, or part of a device's name in any letter case.
  explicit device(std::string_view selector);
  explicit device(runtime::device_state& state, bool automatic = false) noexcept
      : state_(&state), automatic_(automatic) {}

  const std::string& id() const noexcept;
  const std::string& name() const noexcept;
  const std::string& vendor() const noexcept;
  /// In bytes.
  std::uint64_t memory() const noexcept;
  bool has_fp64() const noexcept;
  bool is_gpu() const noexcept;
  /// The in-order CUstream or cl_command_queue that carries all of Ferry's work; null for the host.
  void* native_queue() const;

  /// Whether `auto` chose this device. A loop that cannot run on it then runs on the host.
  bool is_automatic() const noexcept { return automatic_; }
  runtime::device_state& state() const noexcept { return *state_; }

  friend bool operator==(const device& a, const device& b) noexcept { return a.state_ == b.state_; }

 private:
  runtime::device_state* state_;
  bool automatic_;
};

/// Every device, the host included.
std::vector<device> devices();

/// Devices that share a loop's iterations, each in proportion to its measured speed.
class device_group {
 public:
  /// Throws argument_error if there is none.
  explicit device_group(std::vector<device> members);
  device_group(std::initializer_list<device> members) : device_group(std::vector(members)) {}

  const std::vector<device>& devices() const noexcept { return members_; }

 private:
  std::vector<device> members_;
};

/// Sets this thread's default device until the end of the scope.
class device_scope {
 public:
  explicit device_scope(const device& chosen) noexcept;
  explicit device_scope(std::string_view selector) : device_scope(device(selector)) {}
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();

 private:
  device chosen_;
  const device* outer_;
};

/// Waits for the work queued on every device, and throws what it failed with.
void synchronize();
void synchronize(const device& target);

}  // namespace ferry
