#include "runtime/call_data.hpp"

#include <algorithm>

#include "runtime/storage.hpp"

namespace ferry::runtime {

call_data::call_data(const module::module& code, const detail::loop_call& call, device_state& device, windows shape)
    : code_(code), call_(call), device_(device), bound_(code, call), host_data_(code, bound_, call, device, shape) {}

call_data::~call_data() {
  if (is_running_) device_.drain();  // the kernel may be working on the caller's memory
}

bool call_data::are_apart() const {
  for (const module::buffer& written : code_.buffers) {
    const storage* vector = bound_[written.source].vector;
    if (written.use == module::role::read) continue;
    for (const module::buffer& other : code_.buffers) {
      const storage* second = bound_[other.source].vector;
      if (&other == &written) continue;
      // Nothing is known of what lies under a view.
      if ((vector != nullptr && (second == vector || vector->is_borrowed())) ||
          (second != nullptr && second->is_borrowed())) {
        return false;
      }
    }
  }
  return host_data_.are_apart();
}

void call_data::place(std::span<memory_handle> memory, std::span<std::uint64_t> shifts) {
  for (std::size_t k = 0; k < code_.buffers.size(); ++k) {
    const module::buffer& buffer = code_.buffers[k];
    storage* vector = bound_[buffer.source].vector;
    if (vector == nullptr) continue;
    if (buffer.use != module::role::read) vector->before_write();
    const auto overwrites_all = [this, &buffer] {
      if (std::ranges::any_of(buffer.accesses, &module::access::reads)) return false;
      range_set rest;
      rest.add({0, bound_[buffer.source].bytes});
      rest.remove(footprints(to_intervals(call_.box), bound_.scalars()).overwritten(buffer));
      return rest.empty();
    };
    memory[k] = vector->place_on(device_, label_of(call_.where, code_.sources[buffer.source].name), overwrites_all);
  }
  host_data_.upload(memory, shifts);
}

void call_data::finish(failure_flag* failure) {
  for (const module::buffer& buffer : code_.buffers) {
    if (storage* vector = bound_[buffer.source].vector) vector->note_use(device_, buffer.use != module::role::read);
  }
  if (failure != nullptr) failure->check(device_.id());
  if (has_host_data()) {
    host_data_.download();
    device_.driver().finish();
  }
  is_running_ = false;
}

}  // namespace ferry::runtime
