// What ferry::vector calls.

#include <fmt/format.h>

#include <ferry/error.hpp>
#include <memory>

#include "runtime/memory/redirected_calls.hpp"
#include "runtime/memory/storage.hpp"

namespace ferry::detail {
namespace {

runtime::storage& whole(storage_header& header) { return static_cast<runtime::storage&>(header); }

std::size_t bytes_for(const device& home, std::size_t count, std::size_t element_size) {
  if (count <= home.memory() / element_size) return count * element_size;
  throw out_of_memory(
      fmt::format("{} has {} bytes of memory, too few for a ferry::vector of {} elements of {} bytes; "
                  "use a smaller one, or another device",
                  home.id(), home.memory(), count, element_size));
}

}  // namespace

storage_header* create_storage(const device& home, std::size_t count, std::size_t element_size, const void* fill) {
  auto made = std::make_unique<runtime::storage>(home, bytes_for(home, count, element_size), nullptr);
  if (fill != nullptr) made->fill({static_cast<const std::byte*>(fill), element_size});
  return made.release();
}

storage_header* borrow_storage(const device& home, void* handle, std::size_t count, std::size_t element_size) {
  if (count == 0) return new runtime::storage(home, 0, nullptr);
  if (handle == nullptr) throw argument_error("ferry::view was given a null handle; pass memory that is allocated");
  const std::size_t available =
      home.state().is_host() ? home.memory() : home.state().driver().size_of(handle, count * element_size);
  if (count > available / element_size) {
    throw argument_error(
        fmt::format("ferry::view was given {} bytes, too few for {} elements of {} bytes; pass the "
                    "number of elements that the memory holds",
                    available, count, element_size));
  }
  return new runtime::storage(home, count * element_size, handle);
}

void destroy_storage(storage_header* storage) noexcept {
  runtime::storage::release(std::unique_ptr<runtime::storage>(static_cast<runtime::storage*>(storage)));
}

void grant_host_access(storage_header& storage, host_access wanted) {
  whole(storage).grant(wanted, {"ferry::vector"}, false);
  if (!whole(storage).is_in_place_on(whole(storage).home().state())) runtime::redirect_libc_calls();
}

void read_storage(storage_header& storage, std::size_t offset, std::size_t bytes, void* to) {
  whole(storage).read(offset, bytes, to);
}

void write_storage(storage_header& storage, std::size_t offset, std::size_t bytes, const void* from) {
  whole(storage).write(offset, bytes, from);
}

void copy_storage(storage_header& from, std::size_t from_offset, storage_header& to, std::size_t to_offset,
                  std::size_t bytes) {
  whole(to).copy_from(whole(from), from_offset, to_offset, bytes);
}

void set_used_bytes(storage_header& storage, std::size_t bytes) { whole(storage).set_used_bytes(bytes); }

std::size_t capacity_of(const storage_header& storage) noexcept {
  return static_cast<const runtime::storage&>(storage).bytes();
}

void* native_handle_of(storage_header& storage) { return whole(storage).expose(); }

device home_of(const storage_header& storage) noexcept { return static_cast<const runtime::storage&>(storage).home(); }

void throw_bad_positions(const char* method, std::ptrdiff_t first, std::ptrdiff_t last, std::size_t size) {
  throw index_error(
      fmt::format("ferry::vector::{}: the positions from {} to {} do not lie in its {} elements; name "
                  "elements of this vector, in order",
                  method, first, last, size));
}

}  // namespace ferry::detail
