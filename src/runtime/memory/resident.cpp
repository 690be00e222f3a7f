#include <ferry/resident.hpp>

#include <ferry/error.hpp>
#include <utility>

#include "runtime/devices/device.hpp"
#include "runtime/memory/resident_set.hpp"

namespace ferry {

resident::resident(std::vector<detail::storage_finder> containers, detail::from_finders /*tag*/)
    : set_(new runtime::resident_set(std::move(containers))) {}

resident::~resident() {
  try {
    release();
  } catch (const error&) {
    runtime::leave_for_next_call(std::current_exception());
  }
}

void resident::release() {
  const std::unique_ptr<runtime::resident_set> set(std::exchange(set_, nullptr));
  if (set) set->write_back();
}

void resident::fetch_bytes(std::span<const std::byte> part) {
  if (set_ != nullptr) set_->fetch(runtime::addresses_of(part.data(), part.size()));
}

void resident::push_bytes(std::span<const std::byte> part) {
  if (set_ != nullptr) set_->push(runtime::addresses_of(part.data(), part.size()));
}

}  // namespace ferry
