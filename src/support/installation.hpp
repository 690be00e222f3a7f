#pragma once

// Finds ferry-compile, which is installed with the library.

#include <filesystem>
#include <string>

namespace ferry::runtime {

/// FERRY_COMPILER, or ferry-compile in the `bin` beside this library's folder.
std::filesystem::path compiler_path();

/// A text that changes whenever that file does, for the keys of the cache.
std::string compiler_stamp();

}  // namespace ferry::runtime
