// Hands arrays to a library that Ferry did not compile.
#pragma once

#include <vector>

#include "array/node.hpp"
#include "runtime/devices/device_state.hpp"

namespace ferry::nd {

/// Puts the storages of stored nodes where a library on `device` finds them, which need not be their home. When it
/// ends, it notes which of them the library wrote. Every kernel that makes an input must be queued before its first
/// use.
class library_call {
 public:
  explicit library_call(runtime::device_state& device) : device_(device) {}
  library_call(const library_call&) = delete;
  library_call& operator=(const library_call&) = delete;
  ~library_call();

  runtime::device_state& device() const { return device_; }

  /// These give the start of the storage: an address on the host and under CUDA, and a cl_mem under OpenCL.
  runtime::memory_handle read(const node_ptr& stored) { return place(stored, use::read); }
  /// Only for a node that no array has seen yet.
  runtime::memory_handle update(const node_ptr& stored) { return place(stored, use::update); }
  /// The same, where the library reads none of it.
  runtime::memory_handle overwrite(const node_ptr& stored) { return place(stored, use::overwrite); }

  /// Memory on the device for the library's own use, which lasts until its queued work is done.
  runtime::memory_handle scratch(std::size_t bytes);

 private:
  enum class use : std::uint8_t { read, update, overwrite };

  struct placed {
    node_ptr contents;
    bool is_written;
    runtime::block_hold hold;
  };

  runtime::memory_handle place(const node_ptr& stored, use how);

  runtime::device_state& device_;
  std::vector<placed> placed_;
};

/// The arrays' own device, unless they hold doubles and it has no fp64. Then it is the host under `auto`, and otherwise
/// a build_error.
runtime::device_state& device_for_library(const device& home, dtype type);

/// BLAS and LAPACK put this letter before each name: s, d, c or z.
inline char letter_for(dtype type, const char* letters = "sdcz") {
  return letters[static_cast<int>(type) - static_cast<int>(dtype::float32)];
}

}  // namespace ferry::nd
