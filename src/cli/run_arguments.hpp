// The arguments that `ferry run` passes to a kernel, and where their values come from.
#pragma once

#include <ferry/detail/group_shape.hpp>

#include "cli/commands.hpp"
#include "cli/npy.hpp"

namespace ferry::cli {

struct run_argument {
  module::parameter parameter;
  array values;
  std::string origin;            ///< for the report
  bool is_zeros = false;         ///< so there is nothing to upload
  bool is_size_assumed = false;  ///< Nothing gave its size.
};

/// One for each parameter: as the command line gives it, or else made up to suit its role. An array of an assumed size
/// has an element for each item, or as many more as it takes to have `least_bytes`, which has one for each parameter.
std::vector<run_argument> make_arguments(const module::signature& kernel, const run_settings& settings,
                                         const detail::group_shape& shape, std::span<const std::int64_t> least_bytes);

}  // namespace ferry::cli
