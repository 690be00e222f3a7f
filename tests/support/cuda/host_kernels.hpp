#pragma once

// Compiles the CUDA text of a module for the host, and runs its kernels there.

#include <array>
#include <string>

namespace fake_cuda {

using triple = std::array<unsigned, 3>;

/// A library that is never closed; null if the text does not compile.
void* build_for_host(const std::string& text);

/// Runs the groups in order. A group's threads take turns wherever they meet.
void run_kernel(void* library, void* kernel, triple groups, triple sides, void** parameters);

}  // namespace fake_cuda
