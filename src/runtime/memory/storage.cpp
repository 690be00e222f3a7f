#include "runtime/memory/storage.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <ferry/error.hpp>
#include <utility>

#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "support/os/process.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {
namespace {

constexpr label unnamed{"ferry::vector"};

/// The word that, repeated, gives the element repeated.
std::optional<std::uint32_t> as_repeated_word(std::span<const std::byte> element) {
  std::array<std::byte, 4> word{};
  for (std::size_t k = 0; k < word.size(); ++k) word[k] = element[k % element.size()];
  for (std::size_t k = 0; k < word.size() * element.size(); ++k) {
    if (element[k % element.size()] != word[k % word.size()]) return std::nullopt;
  }
  return std::bit_cast<std::uint32_t>(word);
}

/// Calls `copy(offset, bytes)` to copy the start of the memory onwards, until the first element fills it.
void double_up(std::size_t element_size, std::size_t bytes, const auto& copy) {
  for (std::size_t done = element_size; done < bytes; done *= 2) copy(done, std::min(done, bytes - done));
}

}  // namespace

storage::storage(const device& home, std::size_t bytes, void* borrowed)
    : home_(home),
      bytes_(bytes),
      is_borrowed_(borrowed != nullptr),
      owned_host_(is_borrowed_ && home.state().is_host() ? 0 : bytes),
      is_exposed_(is_borrowed_) {
  device_state& device = home.state();
  host_data = is_borrowed_ && device.is_host() ? borrowed : owned_host_.data();
  host_is_current_ = bytes == 0 || mirrors_host(device);
  if (bytes == 0 || device.is_host()) return;
  if (is_borrowed_) replicas_.push_back({&device, device_buffer(borrowed)});
  replica_on(device, unnamed).is_current = true;
}

storage::storage(const device& home, std::span<std::byte> users)
    : home_(home),
      bytes_(users.size()),
      is_borrowed_(false),
      owned_host_(0),
      host_is_current_(true),
      is_exposed_(false) {
  host_data = users.data();
}

storage::~storage() {
  if (drivers_are_gone()) return;
  try {
    if (is_borrowed_) update(home_.state(), unnamed);
  } catch (const kernel_error&) {
    leave_for_next_call(std::current_exception());
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): only a failed device fails here, and its next call says so
  }
  if (in_use_by_ != nullptr) in_use_by_->drain();
}

bool storage::mirrors_host(const device_state& device) const {
  return device.is_host() || (device.is_zero_copy() && !(is_borrowed_ && &device == &home_.state()));
}

storage::replica& storage::replica_on(device_state& device, const label& what) {
  const auto known = std::ranges::find(replicas_, &device, &replica::device);
  if (known != replicas_.end()) return *known;
  return replicas_.emplace_back(replica{&device, mirrors_host(device)
                                                     ? device.pool().wrap(host_data, bytes_, true, true, what)
                                                     : device.pool().allocate(bytes_, what)});
}

storage::replica& storage::current_replica() {
  return *std::ranges::find_if(replicas_, [&](const replica& each) { return is_current_on(*each.device); });
}

bool storage::is_current_on(const device_state& device) const {
  if (mirrors_host(device)) return host_is_current_;
  return std::ranges::any_of(replicas_, [&](const replica& each) { return each.device == &device && each.is_current; });
}

void storage::limit_access(detail::host_access most) {
  if (access > most) std::atomic_ref(access).store(most, std::memory_order_release);
}

void storage::settle() {
  if (in_use_by_ == nullptr) return;
  in_use_by_->driver().publish(replica_on(*in_use_by_, unnamed).memory.handle(), bytes_);
  std::exchange(in_use_by_, nullptr)->throw_queued_failure();
}

void storage::update_host(const label& what, tally counted) {
  settle();
  if (host_is_current_) return;
  const replica& from = current_replica();
  from.device->download(from.memory.handle(), 0, host_data, bytes_, what, counted);
  host_is_current_ = true;
}

void storage::update(device_state& device, const label& what) {
  if (in_use_by_ != &device) settle();
  if (bytes_ == 0 || is_current_on(device)) return;
  if (mirrors_host(device)) {
    update_host(what);
    return;
  }
  replica_on(device, what);  // first, so that running out of memory moves nothing
  const bool from_device = !host_is_current_;
  update_host(what, tally::none);
  replica& to = replica_on(device, what);
  device.upload(to.memory.handle(), 0, host_data, bytes_, what,
                from_device ? tally::between_devices : tally::with_host);
  to.is_current = true;
  limit_access(detail::may_read);
}

void storage::keep_only(const device_state& device) {
  host_is_current_ = mirrors_host(device);
  if (!host_is_current_) limit_access(detail::no_access);
  for (replica& each : replicas_) each.is_current = each.device == &device;
}

void storage::distrust_copies_if_exposed() {
  if (!is_exposed_ || bytes_ == 0 || !is_current_on(home_.state())) return;
  device_state& home = home_.state();
  if (in_use_by_ != &home) settle();
  keep_only(home);
  if (mirrors_host(home) && !home.is_host()) {
    in_use_by_ = &home;
    limit_access(detail::no_access);
  }
}

void storage::fill(std::span<const std::byte> element) {
  if (bytes_ == 0) return;
  device_state& device = home_.state();
  const std::optional<std::uint32_t> word = as_repeated_word(element);
  if (mirrors_host(device)) {
    if (word == 0U) return;
    auto* start = static_cast<std::byte*>(host_data);
    std::ranges::copy(element, start);
    double_up(element.size(), bytes_,
              [&](std::size_t at, std::size_t bytes) { std::memcpy(start + at, start, bytes); });
    return;
  }
  backend& driver = device.driver();
  memory_handle memory = replicas_.front().memory.handle();
  if (word) {
    driver.fill(memory, (bytes_ + 3) / 4, *word);
    return;
  }
  driver.upload(memory, 0, element.data(), element.size());
  double_up(element.size(), bytes_,
            [&](std::size_t at, std::size_t bytes) { driver.copy(memory, 0, memory, at, bytes); });
}

void storage::read(std::size_t offset, std::size_t bytes, void* to) {
  const std::scoped_lock lock(mutex_);
  distrust_copies_if_exposed();
  settle();
  if (host_is_current_) {
    std::memmove(to, static_cast<const std::byte*>(host_data) + offset, bytes);
    return;
  }
  const replica& from = current_replica();
  from.device->download(from.memory.handle(), offset, to, bytes, unnamed);
}

void storage::write(std::size_t offset, std::size_t bytes, const void* from) {
  if (bytes == 0) return;
  before_write();
  const std::scoped_lock lock(mutex_);
  if (is_exposed_) update(home_.state(), unnamed);
  distrust_copies_if_exposed();
  settle();
  for (const replica& each : replicas_) {
    if (each.is_current && !mirrors_host(*each.device)) {
      each.device->upload(each.memory.handle(), offset, from, bytes, unnamed);
    }
  }
  if (host_is_current_) std::memmove(static_cast<std::byte*>(host_data) + offset, from, bytes);
}

void storage::queue_from_host(std::size_t offset, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  for (const replica& each : replicas_) {
    if (!each.is_current || mirrors_host(*each.device)) continue;
    each.device->driver().queue_upload(each.memory.handle(), offset, static_cast<const std::byte*>(host_data) + offset,
                                       bytes);
    totals().bytes_to_device += bytes;
  }
}

void storage::copy_from(storage& other, std::size_t from_offset, std::size_t to_offset, std::size_t bytes) {
  device_state& device = home_.state();
  if (device.is_host() || &other.home_.state() != &device) {
    other.grant(detail::may_read, unnamed, true);
    write(to_offset, bytes, static_cast<const std::byte*>(other.host_data) + from_offset);
    return;
  }
  before_write();
  memory_handle from = other.place_on(device, unnamed, [] { return false; });
  memory_handle to = place_on(device, unnamed, [&] { return bytes == bytes_; });
  if (from != to || from_offset != to_offset) device.driver().copy(from, from_offset, to, to_offset, bytes);
  other.note_use(device, false);
  note_use(device, true);
}

void storage::grant(detail::host_access wanted, const label& what, bool for_loop) {
  if (wanted == detail::may_write) before_write();
  const std::scoped_lock lock(mutex_);
  if (for_loop) distrust_copies_if_exposed();
  update_host(what);
  if (wanted == detail::may_write) keep_only(host_device());
  if (access < wanted) std::atomic_ref(access).store(wanted, std::memory_order_release);
}

memory_handle storage::place_on(device_state& device, const label& what, const std::function<bool()>& overwrites_all) {
  const std::scoped_lock lock(mutex_);
  distrust_copies_if_exposed();
  if (in_use_by_ != &device) settle();
  if (!is_current_on(device) && !overwrites_all()) update(device, what);
  return replica_on(device, what).memory.handle();
}

void storage::note_use(device_state& device, bool wrote) {
  const std::scoped_lock lock(mutex_);
  savings_.store(0, std::memory_order_relaxed);
  if (!device.is_host()) {
    if (mirrors_host(device)) in_use_by_ = &device;
    limit_access(wrote ? detail::no_access : detail::may_read);
  }
  if (!wrote) return;
  keep_only(device);
  if (is_exposed_) update(home_.state(), unnamed);
}

bool storage::is_stale_on(const device_state& device) {
  const std::scoped_lock lock(mutex_);
  return !is_current_on(device) || (is_exposed_ && &device != &home_.state());
}

void storage::take_host_contents() {
  const std::scoped_lock lock(mutex_);
  settle();
  keep_only(host_device());
}

void storage::drain() noexcept {
  const std::scoped_lock lock(mutex_);
  if (in_use_by_ != nullptr) in_use_by_->drain();
}

void* storage::expose() {
  before_write();
  const std::scoped_lock lock(mutex_);
  if (bytes_ == 0) return nullptr;
  device_state& home = home_.state();
  update(home, unnamed);
  is_exposed_ = true;
  distrust_copies_if_exposed();
  return home.is_host() ? host_data : replica_on(home, unnamed).memory.handle();
}

}  // namespace ferry::runtime
