// Puts together the prelude, which defines the dialect for one device, from the files in dialect/.
#pragma once

#include <span>
#include <string>

namespace ferry::module {

/// The compiler that a text in the dialect is for.
struct dialect_target {
  bool is_cuda = false;  ///< else OpenCL C
  bool is_gpu = true;
  bool compiles_ptx = false;  ///< This and the next two are capabilities of the device.
  bool has_shuffles = false;
  bool has_clock = false;
  bool is_c = false;  ///< for the host
};

/// What makes the dialect compile there. `needs` are its optional parts.
std::string prelude(const dialect_target& target, bool uses_fp64, std::span<const std::string> needs);

}  // namespace ferry::module
