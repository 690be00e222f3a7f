#pragma once

// Guesses whether the machine has a GPU, far sooner than a driver could say.

#include <unistd.h>

#include <algorithm>
#include <array>

namespace ferry::runtime {

/// Whether the kernel shows a GPU, which needs no driver to be loaded. One that is remote, or of a rare make, has no
/// file here.
inline bool has_gpu_files() {
  constexpr std::array files{"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dri",   "/dev/kfd",
                             "/dev/dxg",       "/dev/nvmap",          "/dev/mali0", "/dev/kgsl-3d0"};
  return std::ranges::any_of(files, [](const char* file) { return ::access(file, F_OK) == 0; });
}

}  // namespace ferry::runtime
