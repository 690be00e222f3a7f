#pragma once

// What the body of a ferry::launch knows of its place in the grid.

#include <cstddef>
#include <cstdint>

#include <ferry/detail/group_shape.hpp>

namespace ferry {

/// One work-item of a launch. A dimension that the grid lacks has one item, as in OpenCL.
class item {
 public:
  /// Named values and not an array, so that choosing a dimension at run time keeps them in registers.
  struct triple {
    std::size_t x, y, z;
  };

  item(triple global, triple local, triple group, const detail::group_shape& shape,
       detail::group_scheduler* scheduler) noexcept
      : global_(global),
        local_(local),
        group_(group),
        global_size_{shape.items[0], shape.items[1], shape.items[2]},
        local_size_{shape.group[0], shape.group[1], shape.group[2]},
        scheduler_(scheduler) {}

  /// With the grid's offset.
  std::size_t global_id(unsigned dimension) const noexcept { return pick(global_, dimension, 0); }
  std::size_t local_id(unsigned dimension) const noexcept { return pick(local_, dimension, 0); }
  std::size_t group_id(unsigned dimension) const noexcept { return pick(group_, dimension, 0); }
  std::size_t global_size(unsigned dimension) const noexcept { return pick(global_size_, dimension, 1); }
  std::size_t local_size(unsigned dimension) const noexcept { return pick(local_size_, dimension, 1); }
  std::size_t group_count(unsigned dimension) const noexcept { return global_size(dimension) / local_size(dimension); }

  /// Waits until all items of the group are here. Each then sees what the others wrote, to any memory.
  void barrier() const { detail::wait_at_barrier(scheduler_); }

 private:
  static std::size_t pick(triple values, unsigned dimension, std::size_t beyond) noexcept {
    if (dimension == 0) return values.x;
    if (dimension == 1) return values.y;
    return dimension == 2 ? values.z : beyond;
  }

  triple global_;
  triple local_;
  triple group_;
  triple global_size_;
  triple local_size_;
  detail::group_scheduler* scheduler_;
};

}  // namespace ferry

/// `auto& tile = FERRY_LOCAL(float[16][16]);` is memory that the items of a group share, one for each place and
/// template instance. Nothing is constructed in it. A group runs on one host thread, and the compiler knows the
/// variable by name.
#define FERRY_LOCAL(...)                                                                              \
  (*[] {                                                                                              \
    alignas(16) static thread_local unsigned char ferry_group_memory[sizeof(__VA_ARGS__)];            \
    static_assert(alignof(__VA_ARGS__) <= 16, "FERRY_LOCAL aligns its elements to at most 16 bytes"); \
    return reinterpret_cast<::ferry::detail::same_type<__VA_ARGS__>*>(ferry_group_memory);            \
  }())
