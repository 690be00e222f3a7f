#pragma once

// Builds kernel text with NVIDIA's run-time compiler.

#include <atomic>
#include <string>

namespace ferry::runtime::cuda {

/// Its version and Ferry's options. Throws device_error if NVRTC is not installed.
std::string compiler_identity();

/// Machine code for a compute capability such as 90; or PTX, if NVRTC is older than the GPU. Needs no GPU.
std::string compile(const std::string& source, int capability, const std::atomic<bool>* is_cancelled = nullptr);

}  // namespace ferry::runtime::cuda
