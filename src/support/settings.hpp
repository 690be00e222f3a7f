#pragma once

// Reads the settings that the user gives in the environment.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace ferry::runtime {

/// The FERRY_* variables, read at first use.
struct settings {
  enum class scheduling : std::uint8_t { best, plain, each };

  std::string device = "auto";
  std::string trace;   ///< empty, "1", or the path of a JSON file
  std::string report;  ///< empty, "1", or the path of a page
  bool zero_copy = true;
  bool allows_llvmpipe = false;
  bool lazy = true;
  bool interprets = true;
  scheduling schedule = scheduling::best;
  bool check = false;  ///< this and the timeout only start off ferry::guards()
  double timeout = 0;
  std::optional<std::uint64_t> memory_limit;
  std::optional<std::uint64_t> chunk_size;
  std::filesystem::path compiler;  ///< empty for the one that is installed with the library
  unsigned compile_seconds = 60;
  std::string c_compiler;  ///< empty unless the user has named one
  std::uint64_t cache_size = std::uint64_t{1} << 30;
  std::filesystem::path cache_directory;  ///< empty if the user has no home
};

/// Throws argument_error for a value that makes no sense.
const settings& environment();

}  // namespace ferry::runtime
