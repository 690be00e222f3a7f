#include "runtime/transfers/call_data.hpp"

#include <algorithm>

#include "runtime/memory/storage.hpp"

namespace ferry::runtime {

call_data::call_data(const bound_call& loop, device_state& device, bool is_undoable)
    : loop_(loop), device_(device), is_undoable_(is_undoable), host_data_(loop, device, is_undoable) {}

call_data::~call_data() {
  if (is_running_) device_.drain();  // the kernel may be working on the caller's memory
}

bool call_data::are_apart() const {
  const std::size_t buffers = loop_.code().buffers.size();
  for (std::size_t written = 0; written < buffers; ++written) {
    if (!loop_.writes(written)) continue;
    const storage* vector = loop_.location_of(written).vector;
    for (std::size_t other = 0; other < buffers; ++other) {
      const storage* second = loop_.location_of(other).vector;
      if (other == written) continue;
      // Nothing is known of what lies under a view.
      if ((vector != nullptr && (second == vector || vector->is_borrowed())) ||
          (second != nullptr && second->is_borrowed())) {
        return false;
      }
    }
  }
  return host_data_.are_apart();
}

void call_data::place(const buffer_arguments& arguments, bool may_stream) {
  for (std::size_t k = 0; k < loop_.code().buffers.size(); ++k) {
    storage* vector = loop_.location_of(k).vector;
    if (vector == nullptr) continue;
    if (loop_.writes(k)) vector->before_write();
    const auto overwrites_all = [this, k] {
      const module::buffer& buffer = loop_.code().buffers[k];
      const auto& [address, bytes, holder] = loop_.location_of(k);
      if (is_undoable_ || std::ranges::any_of(buffer.accesses, &module::access::reads)) return false;
      range_set rest;
      rest.add(moved(addresses_of(holder->host_data, holder->bytes()), -address_of(address)));
      rest.remove(footprint_solver(to_intervals(loop_.call().box), loop_.bound().scalars()).overwritten(buffer));
      return rest.empty();
    };
    arguments.bind(loop_, k, vector->place_on(device_, loop_.label_for(k), overwrites_all),
                   address_of(vector->host_data));

    const byte_range written = moved(loop_.footprint_of(k).written, static_cast<std::int64_t>(arguments.shifts[k]));
    if (!is_undoable_ || written.empty()) continue;
    backups_.push_back({device_.pool().allocate(written.size(), loop_.label_for(k)), arguments.memory[k], written});
    device_.driver().copy(arguments.memory[k], written.begin, backups_.back().copy.handle(), 0, written.size());
  }
  host_data_.upload(arguments, may_stream);
}

void call_data::finish() {
  loop_.note_use(device_);
  if (has_host_data()) {
    after_first_write([&] {
      host_data_.download();
      device_.driver().finish();
    });
    loop_.unpack_rows();
  }
  is_running_ = false;
}

void call_data::abandon() {
  for (const auto& [copy, original, bytes] : backups_)
    device_.driver().copy(copy.handle(), 0, original, bytes.begin, bytes.size());
  loop_.note_use(device_);
}

}  // namespace ferry::runtime
