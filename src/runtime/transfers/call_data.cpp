#include "runtime/transfers/call_data.hpp"

#include "runtime/devices/registry.hpp"

namespace ferry::runtime {

call_data::call_data(const bound_call& loop, device_state& device, bool is_undoable)
    : loop_(loop),
      device_(device),
      plan_(loop, device),
      staying_(plan_, device, is_undoable),
      linked_(plan_, device),
      travelling_(plan_, device, is_undoable) {
  // A call with nothing else on the device waits in any case.
  if (!staying_.empty() && !device.is_zero_copy() && !plan_.regions().empty())
    small_ = plan_.take_out([&](const region& area) { return is_small_input(area, device); });
}

call_data::~call_data() {
  if (!is_running_) return;
  device_.drain();  // the kernel may be working on the caller's memory
  try {
    staying_.abandon();     // or a replica that the kernel has changed would pass for a copy of the host's
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): the caller is throwing the first error
  }
}

void call_data::hold_on_host(const region& area) {
  const label what = plan_.label_for(area);
  for (const int buffer : area.buffers) {
    storage* named = loop_.location_of(buffer).vector;
    if (named != nullptr) vector_holds_.push_back(named->hold_for_loop(!area.writes.empty(), what));
  }
  if (area.home != nullptr && area.home->vector != nullptr && !area.writes.empty()) area.home->vector->before_write();
  if (!area.buffers.empty()) return static_cast<void>(holds_.emplace_back(area.reads, area.writes, what));
  // Loose pages lie all over, and a hold takes in every block between its ends.
  for (const byte_range& run : area.reads) holds_.emplace_back(run, area.writes.within(run), what);
}

/// A hold takes a block's lock for a moment, so all are taken before any lock is kept.
void call_data::lock_and_allocate(bool may_stream) {
  for (const region& area : small_) hold_on_host(area);
  if (const linked_data* linked = loop_.linked()) {
    for (storage* each : linked->vectors) {
      if (linked->touched.overlaps(each->addresses()))
        vector_holds_.push_back(
            each->hold_for_loop(linked->written.overlaps(each->addresses()), plan_.label_of_links()));
    }
  }
  while (true) {
    for (; held_regions_ < plan_.regions().size(); ++held_regions_) hold_on_host(plan_.regions()[held_regions_]);
    if (!staying_.lock() || !staying_.allocate()) continue;
    try {
      if (loop_.linked() != nullptr) {
        linked_.add_loose(plan_.take_out([](const region& area) { return area.is_linked; }));
        held_regions_ = plan_.regions().size();
        linked_.allocate(staying_.regions());
      }
      return travelling_.allocate(may_stream);
    } catch (const out_of_memory&) {
      if (!staying_.give_up_host_data()) throw;
    }
  }
}

void call_data::upload(const buffer_arguments& arguments, bool may_stream) {
  lock_and_allocate(may_stream);
  for (const region& area : small_) {
    const small_input& copy = *small_copies_.emplace_back(upload_small_input(plan_, area, device_));
    arguments.bind(loop_, area, copy.memory.handle(), copy.base);
  }
  staying_.upload(arguments);
  linked_.upload(arguments);
  travelling_.upload(arguments);
}

void call_data::commit() {
  // Without a launch, what it would have overwritten is on the device in no form.
  if (is_running_) after_first_write([&] { staying_.commit(); });
}

void call_data::download() {
  if (!is_running_) return;
  commit();
  after_first_write([&] {
    linked_.download();
    if (plan_.regions().empty()) return;
    travelling_.download();
    device_.driver().finish();
    for (const region& area : plan_.regions()) {
      for (const int buffer : area.buffers) {
        if (storage* vector = loop_.location_of(buffer).vector) vector->note_use(host_device(), loop_.writes(buffer));
      }
    }
  });
  is_running_ = false;
  if (staying_.has_host_data()) note_queued_host_loop();
}

void call_data::abandon() { staying_.abandon(); }

}  // namespace ferry::runtime
