// The arrays of one call of a compiled function: those that it was given, and those that it makes.
#pragma once

#include <ferry/resident.hpp>

#include "captures.hpp"

namespace ferry::python {

/// The function's own code uses plain pointers. Where its loops run on a device with memory of its own, large arrays
/// stay there, and a fault fetches what that code then touches.
class native_memory {
 public:
  /// Takes the call's arguments, which must outlive this object. Without a target, loops go to the default device.
  /// A part of a loop never calls this, and so allocates only plain memory on the host.
  void adopt(const signature& assumed, const captures& given, const device* target);

  const device* target() const { return target_; }
  /// Whether the user has chosen a device other than the host.
  bool is_device_named() const { return is_device_named_; }
  /// The device that loops may go to, unless that is the host. The first use may load the drivers.
  const device* accelerator();
  /// Makes NumPy's arrays resident for the rest of the call. Call it before a loop goes to the accelerator.
  void keep_arguments_there();
  /// Writes back what stayed on the accelerator.
  void release_arguments();
  /// Counts the arguments, and the arrays that the function has made.
  std::uint64_t bytes_of_arrays() const;

  /// Any earlier array that is not in `kept` is dead, so this may free its memory or hand it out again.
  void* allocate(dtype type, std::int64_t count, std::span<void* const> kept);
  /// Appends the words of the array whose first element is there to a loop's root.
  void add_array(std::vector<std::uint64_t>& root, dtype type, const void* address) const;
  /// For the array library: all the elements round that address, and its place among them. They are not copied if they
  /// are in a storage.
  std::pair<nd::array, std::int64_t> borrow(dtype type, const void* address);
  /// Fills an array that `allocate` gave.
  void store(void* address, const nd::array& elements);
  /// (address, owner) for Python. The owner is an argument's slot, a bytearray, a capsule or a Ferry array. It needs
  /// the GIL.
  nb::tuple hand_over(dtype type, void* address, bool as_ferry_array);

 private:
  struct allocation {
    dtype type;
    std::int64_t count;
    std::size_t capacity;  ///< in bytes
    void* address = nullptr;
    std::unique_ptr<void, void (*)(void*)> owner{nullptr, nullptr};
    detail::storage_header* storage = nullptr;
    std::size_t room = 0;  ///< the bytes of the storage
    bool is_dead = false;
  };

  void make_room(allocation& wanted);
  static const void* first_element(const capture& given);

  const captures* given_ = nullptr;
  const device* target_ = nullptr;
  bool is_device_named_ = false;
  std::optional<device> likely_;
  std::vector<allocation> allocations_;
  std::unique_ptr<resident> keep_;
  std::vector<std::pair<void*, nb::tuple>> handed_over_;
};

}  // namespace ferry::python
