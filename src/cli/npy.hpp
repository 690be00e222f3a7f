#pragma once

// NumPy's .npy files.

#include <filesystem>
#include <vector>

#include "module/signature.hpp"

namespace ferry::cli {

struct array {
  std::vector<std::byte> bytes;
  std::vector<std::uint64_t> shape;  ///< in the file, where a vector's lanes are a dimension
};

/// Throws unless it holds whole elements of the type.
array read_npy(const std::filesystem::path& file, const module::value_type& element);

void write_npy(const std::filesystem::path& file, const array& values, const module::value_type& element);

}  // namespace ferry::cli
