#include "runtime/memory/in_place_views.hpp"

#include <utility>

namespace ferry::runtime {

memory_handle in_place_views::on(device_state& device, const label& what) {
  for (const auto& [owner, view] : views_) {
    if (owner == &device) return view.handle();
  }
  return views_
      .emplace_back(&device, device.pool().wrap(pointer_to(addresses_.begin), addresses_.size(), true, true, what))
      .second.handle();
}

void in_place_views::settle(const device_state* next) {
  if (in_use_by_ == nullptr || in_use_by_ == next) return;
  in_use_by_->driver().publish(on(*in_use_by_, {}), addresses_.size());
  std::exchange(in_use_by_, nullptr)->throw_queued_failure();
}

void in_place_views::drain() noexcept {
  if (in_use_by_ != nullptr) in_use_by_->drain();
}

}  // namespace ferry::runtime
