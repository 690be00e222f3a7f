#pragma once

// Joins prelude, module and skeleton into the text that a driver builds.

#include <cstddef>
#include <string>
#include <vector>

#include <array>
#include <optional>
#include <tuple>
#include "backends/backend.hpp"
#include "module/module.hpp"

namespace ferry::runtime {

/// The kernels, written once in the dialect, that call a module's hooks.
struct skeleton {
  std::vector<const char*> kernels;
  std::string text;
  std::size_t own_buffers = 0;  ///< named own0, own1, ...
  /// A buffer of the module that is not `restrict`, under which a compiler may move a load past a barrier and another
  /// item's store.
  std::optional<std::size_t> updated_in_place;
  bool has_own_body = false;   ///< written from the module's nest, so it calls no hook
  bool orders_stores = false;  ///< by its barriers, so no written buffer is `restrict`
};

/// What a call's data decide about its kernel.
struct kernel_variant {
  bool are_apart = true;      ///< no written buffer overlaps another
  std::vector<bool> checked;  ///< for each buffer, whether its accesses are; empty if none is
  bool is_timed = false;      ///< then all loops poll
  std::size_t locals = 0;     ///< the arrays in a group's memory that checks tell apart
  std::vector<int> weights;   ///< for each loop, zero if it does not poll; empty if none does
  bool is_stoppable = false;  ///< by Ctrl-C
  bool polls_items = false;
  bool takes_turns = false;  ///< The module needs the guards' loop over stretches, even with nothing to guard.

  bool is_guarded() const { return takes_turns || is_timed || is_stoppable || !checked.empty(); }
  bool reports(const module::module& code) const {
    return !code.failures.empty() || !code.prints.empty() || is_guarded();
  }
  friend auto operator<=>(const kernel_variant&, const kernel_variant&) = default;
};

using own_values = std::array<std::uint64_t, 7>;

/// A kernel takes the module's buffers, its report if it makes one, the count of interrupts if it is stoppable, and the
/// skeleton's own buffers. Then comes one struct of 64-bit values, laid out as here.
struct value_layout {
  value_layout(const module::module& code, const kernel_variant& variant)
      : scalars(shifts + code.buffers.size()),
        limits(scalars + code.scalars.size()),
        local_limits(limits + 2 * variant.checked.size()),
        size(local_limits + 2 * variant.locals) {}

  static constexpr std::size_t own = 0;  ///< the skeleton's
  /// Its upper half is the count of interrupts when the call began.
  static constexpr std::size_t first_failure = std::tuple_size_v<own_values>;
  static constexpr std::size_t shifts = first_failure + 1;
  std::size_t scalars;
  std::size_t limits;  ///< for each buffer, the first offset that it may touch and the end
  std::size_t local_limits;
  std::size_t size;
};

/// Whether the host adds each buffer's shift to its address, which saves an addition at each access. Otherwise the
/// kernel adds it, since the host of OpenCL has only handles.
inline bool takes_addresses(const device_info& device) { return device.speaks == language::cuda; }

/// The whole text for a device's compiler.
std::string device_text(const module::module& code, const skeleton& frame, const device_info& device,
                        const kernel_variant& variant = {});

}  // namespace ferry::runtime
