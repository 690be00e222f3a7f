#pragma once

// The untyped memory under ferry::vector.

#include <cstddef>
#include <type_traits>

#include <ferry/device.hpp>

namespace ferry::detail {

enum host_access : int { no_access, may_read, may_write };

/// The part of a storage that element access reads inline.
struct storage_header {
  int access = no_access;     ///< a host_access, read and written atomically
  void* host_data = nullptr;  ///< fixed for life; its pages stay untouched until the host needs them
};

/// `fill` is one element, or null to leave the contents to a write that follows.
storage_header* create_storage(const device& home, std::size_t count, std::size_t element_size, const void* fill);
storage_header* borrow_storage(const device& home, void* handle, std::size_t count, std::size_t element_size);
void destroy_storage(storage_header* storage) noexcept;

void grant_host_access(storage_header& storage, host_access wanted);
void read_storage(storage_header& storage, std::size_t offset, std::size_t bytes, void* to);
void write_storage(storage_header& storage, std::size_t offset, std::size_t bytes, const void* from);
/// The two ranges must not overlap.
void copy_storage(storage_header& from, std::size_t from_offset, storage_header& to, std::size_t to_offset,
                  std::size_t bytes);
/// A vector may have room to grow after the bytes that it uses. No loop or algorithm may touch that room.
void set_used_bytes(storage_header& storage, std::size_t bytes);
std::size_t capacity_of(const storage_header& storage) noexcept;
void* native_handle_of(storage_header& storage);
device home_of(const storage_header& storage) noexcept;

[[noreturn]] void throw_out_of_range(std::size_t index, std::size_t size);
/// For positions [first, last) that `method` was given, and that do not lie in the vector.
[[noreturn]] void throw_bad_positions(const char* method, std::ptrdiff_t first, std::ptrdiff_t last, std::size_t size);

/// The plugin makes this false in the copies of a body that run after their vectors were put in place.
inline bool checks_access() noexcept { return true; }

template <class T>
void require_access(storage_header* storage) {
  constexpr host_access wanted = std::is_const_v<T> ? may_read : may_write;
  if (checks_access() && storage != nullptr && __atomic_load_n(&storage->access, __ATOMIC_ACQUIRE) < wanted) {
    grant_host_access(*storage, wanted);
  }
}

}  // namespace ferry::detail
