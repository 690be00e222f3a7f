#pragma once

// The C compiler that builds generated code for the host: FERRY_CC, or `cc`, or else ferry-compile.

#include <memory>
#include <string>

namespace ferry::runtime {

/// Everything besides the source that decides what compile_c makes.
const std::string& c_compiler_identity();

/// The bytes of a shared library. Throws build_error.
std::string compile_c(const std::string& source);

/// A handle for dlsym, which closes the library with its last copy. Null if the bytes are no library.
std::shared_ptr<void> load_library(const std::string& binary);

}  // namespace ferry::runtime
