// Finds the libraries that arrays call, and lists them for `ferry devices`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/os/shared_library.hpp"

namespace ferry::nd {

enum class maths_library : std::uint8_t { blas, lapack, clblast, cublas, cusolver, cufft };

/// Throws device_error, with what to install, if it is missing.
const runtime::shared_library& open_library(maths_library which);
bool is_installed(maths_library which);

struct library_report {
  std::string name;
  std::string path;     ///< empty if it is missing
  std::string problem;  ///< what its absence means, and the cure
};

/// Those that the devices of this machine would use.
std::vector<library_report> library_reports();

}  // namespace ferry::nd
