#pragma once

// Where the libraries of NVIDIA's toolkit may be installed.

#include <string>
#include <string_view>
#include <vector>

namespace ferry::runtime::cuda {

/// What to give dlopen for lib<name>.so, best first. An empty version stands for the file without one. The places are
/// CUDA_HOME, the loader's own, pip's nvidia-* wheels, CONDA_PREFIX and /usr/local/cuda.
std::vector<std::string> toolkit_files(std::string_view name, const std::vector<std::string>& versions);

/// The cure for a missing library, given its wheel's name without "nvidia-" and a release of CUDA such as 12.
std::string how_to_install(std::string_view wheel, int release);

}  // namespace ferry::runtime::cuda
