#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "module/module.hpp"
#include "runtime/backends/backend.hpp"
#include <optional>

namespace ferry::runtime {

/// The kernels, written once in the dialect, that call a module's hooks.
struct skeleton {
  std::vector<const char*> kernels;
  std::string text;
  std::size_t own_buffers = 0;  ///< named own0, own1, ...
  /// One that is not `restrict`, under which a compiler may move a load past a barrier and another item's store.
  std::optional<std::size_t> updated_in_place;
};

/// A kernel takes the module's buffers, the failure flag if it can fail, and the skeleton's own buffers. Then comes
/// one struct of 64-bit values, laid out as here.
struct value_layout {
  explicit value_layout(const module::module& code)
      : scalars(shifts + code.buffers.size()), size(scalars + code.scalars.size()) {}

  static constexpr std::size_t own = 0;  ///< six, for the skeleton
  static constexpr std::size_t first_failure = 6;
  static constexpr std::size_t shifts = 7;
  std::size_t scalars;
  std::size_t size;
};

/// The whole text for a device's compiler. `apart` promises that no written buffer overlaps another.
std::string kernel_source(const module::module& code, const skeleton& frame, const device_info& device, bool apart);

}  // namespace ferry::runtime
