#include "runtime/memory/storage.hpp"

#include <ferry/error.hpp>

#include "runtime/devices/device.hpp"
#include "runtime/memory/laziness.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

constexpr label unnamed{"ferry::vector"};

struct storage_list {
  std::mutex mutex;
  std::list<storage*> all;
};

storage_list& storages() {
  static storage_list& only = *new storage_list;
  return only;
}

}  // namespace

storage::storage(const device& home, std::size_t bytes, void* borrowed)
    : home_(home),
      bytes_(bytes),
      is_borrowed_(borrowed != nullptr),
      is_exposed_(is_borrowed_),
      has_own_pages_(!is_in_place_on(home.state())),
      owned_host_(is_view_of_host() ? 0 : bytes,
                  has_own_pages_ ? host_memory::kind::own_pages : host_memory::kind::zeroed),
      views_(addresses_of(is_view_of_host() ? borrowed : owned_host_.data(), bytes)) {
  host_data = is_view_of_host() ? borrowed : owned_host_.data();
  make_block();
  listed_.emplace(*this);
  device_state& device = home.state();
  if (bytes == 0 || device.is_host()) return;
  if (is_borrowed_) device.driver().share_queue();
  if (is_in_place_on(device)) {
    views_.on(device, unnamed);
    return;
  }
  is_borrowed_ ? block_->adopt_replica(device, borrowed) : static_cast<void>(block_->allocate_on(device, unnamed));
  block_->commit(device, addresses());
}

storage::storage(const device& home, std::span<std::byte> callers)
    : home_(home),
      bytes_(callers.size()),
      is_borrowed_(false),
      is_exposed_(false),
      has_own_pages_(false),
      owned_host_(0),
      views_(addresses_of(callers.data(), callers.size())) {
  host_data = callers.data();
  make_block();
}

void storage::make_block() {
  block_ = std::make_shared<block>(addresses(), outer_pages(addresses()), block::ownership::vector);
  block_->vector = this;
}

storage::listing::listing(storage& owner) {
  const std::scoped_lock lock(storages().mutex);
  place_ = storages().all.insert(storages().all.end(), &owner);
}

storage::listing::~listing() {
  const std::scoped_lock lock(storages().mutex);
  storages().all.erase(place_);
}

std::vector<std::pair<byte_range, storage*>> storage::all_with_own_host_memory() {
  std::vector<std::pair<byte_range, storage*>> found;
  const std::scoped_lock lock(storages().mutex);
  for (storage* each : storages().all) {
    if (each->bytes() > 0 && !each->is_view_of_host()) found.emplace_back(each->addresses(), each);
  }
  std::ranges::sort(found);
  return found;
}

bool storage::is_alive(const storage* vector) {
  const std::scoped_lock lock(storages().mutex);
  return std::ranges::find(storages().all, vector) != storages().all.end();
}

storage::~storage() {
  listed_.reset();
  try {
    const std::scoped_lock lock(*block_);
    if (block_->is_watched()) remove_block(*block_);
    if (is_borrowed_ && !drivers_are_gone()) update_home();
  } catch (const kernel_error&) {
    leave_for_next_call(std::current_exception());
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): only a failed device fails here, and its next call says so
  }
  const std::scoped_lock lock(*block_);
  or_abort([&] { block_->trust_host(); });
  block_->vector = nullptr;
}

bool storage::is_in_place_on(const device_state& device) const {
  return device.is_host() || (device.is_zero_copy() && !(is_borrowed_ && &device == &home_.state()));
}

void storage::limit_access(detail::host_access most) {
  if (access > most) std::atomic_ref(access).store(most, std::memory_order_release);
}

void storage::update_home() {
  if (bytes_ > 0) place_on(home_.state(), unnamed, [] { return false; });
}

void storage::distrust_copies_if_exposed() {
  if (!is_exposed_ || bytes_ == 0) return;
  device_state& home = home_.state();
  if (!is_in_place_on(home)) {
    if (block_->bytes_missing_on(home, addresses()) > 0) return;
    views_.settle();
    block_->commit(home, addresses());
  } else {
    if (block_->bytes_away_from_host(addresses()) > 0) return;
    views_.settle(&home);
    block_->trust_host();
    if (home.is_host()) return;
    views_.note_use(home);
  }
  limit_access(detail::no_access);
}

void storage::read(std::size_t offset, std::size_t bytes, void* to) {
  const runtime_scope scope;
  const host_hold target(addresses_of(to, bytes), true, unnamed);
  const host_hold source(is_view_of_host() ? part(offset, bytes) : byte_range{}, false, unnamed);
  const std::scoped_lock lock(*block_);
  distrust_copies_if_exposed();
  views_.settle();
  block_->throw_queued_failures(part(offset, bytes));
  block_->read(part(offset, bytes), static_cast<std::byte*>(to), unnamed);
}

void storage::write(std::size_t offset, std::size_t bytes, const void* from) {
  if (bytes == 0) return;
  before_write();
  const runtime_scope scope;
  const host_hold source(addresses_of(from, bytes), false, unnamed);
  const host_hold target(is_view_of_host() ? part(offset, bytes) : byte_range{}, true, unnamed);
  const std::scoped_lock lock(*block_);
  if (is_exposed_) update_home();
  distrust_copies_if_exposed();
  views_.settle();
  block_->write(part(offset, bytes), static_cast<const std::byte*>(from), unnamed);
}

void storage::queue_from_host(std::size_t offset, std::size_t bytes) {
  const std::scoped_lock lock(*block_);
  block_->queue_from_host(part(offset, bytes));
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
  // A replica of the caller's memory may start a little before it.
  const auto start_in = [&](const storage& each) {
    return each.is_in_place_on(device) ? 0 : each.addresses().begin - each.block_->base();
  };
  if (from != to || from_offset != to_offset)
    device.driver().copy(from, start_in(other) + from_offset, to, start_in(*this) + to_offset, bytes);
  other.note_use(device, false);
  note_use(device, true);
}

void storage::grant(detail::host_access wanted, const label& what, bool for_loop) {
  if (wanted == detail::may_write) before_write();
  const runtime_scope scope;
  const std::scoped_lock lock(*block_);
  if (for_loop) distrust_copies_if_exposed();
  views_.settle();
  block_->throw_queued_failures(addresses());
  block_->give_to_host(addresses(), wanted == detail::may_write, what);
  if (for_loop) return;  // the first reference must still come here
  watch_pointers();
  has_lent_for_writing_ |= wanted == detail::may_write;
  if (access < wanted) std::atomic_ref(access).store(wanted, std::memory_order_release);
}

void storage::lend_pointer(bool writes, const label& what) {
  if (writes) before_write();
  {
    const runtime_scope scope;
    const std::scoped_lock lock(*block_);
    const bool may_wait = has_own_pages_ && !is_exposed_ && !is_in_place_on(home_.state());
    if (may_wait) watch_pointers();
    if (may_wait && block_->is_watched() && block_->may_keep()) {
      has_lent_for_writing_ |= writes;
      return;
    }
  }
  grant(writes ? detail::may_write : detail::may_read, what, false);
}

block_hold storage::hold_for_loop(bool writes, const label& what) {
  if (writes) ++block_->holds;
  block_hold held(writes ? block_.get() : nullptr);
  grant(writes ? detail::may_write : detail::may_read, what, true);
  return held;
}

void storage::watch_pointers() {
  if (block_->is_watched() || bytes_ == 0 || host_data != owned_host_.data()) return;
  const bool can_protect = has_own_pages_ && may_protect_pages();
  // The host's copy must not be sent again and again over what other code writes to the device's.
  if (!can_protect && is_exposed_ && has_own_pages_) return;
  block_->watch(can_protect);
  if (owned_host_.is_alone()) add_block(block_);
}

void storage::before_use(device_state& device) {
  distrust_copies_if_exposed();
  views_.settle(&device);
  if (!block_->has_replica_on(device)) block_->throw_queued_failures(addresses());
}

memory_handle storage::place_on(device_state& device, const label& what, const std::function<bool()>& overwrites_all) {
  const runtime_scope scope;
  const std::scoped_lock lock(*block_);
  before_use(device);
  if (is_in_place_on(device)) {
    block_->give_to_host(addresses(), false, what);
    return views_.on(device, what);
  }
  memory_handle memory = block_->allocate_on(device, what);  // first, so that running out of memory moves nothing
  block_->upload(device, addresses(), [&] { return overwrites_all() ? addresses() : byte_range{}; }, what);
  limit_access(detail::may_read);
  return memory;
}

void storage::note_use(device_state& device, bool wrote) {
  const std::scoped_lock lock(*block_);
  if (!is_in_place_on(device)) {
    block_->commit(device, wrote ? addresses() : byte_range{});
  } else {
    block_->history.seconds_lost = 0;
    if (wrote) block_->give_to_host(addresses(), true, unnamed);
    if (!device.is_host()) views_.note_use(device);
    if (block_->is_watched()) views_.settle();  // a pointer that the program kept may be used at any time
  }
  after_use(device, wrote);
}

void storage::after_use(device_state& device, bool wrote) {
  const std::scoped_lock lock(*block_);
  if (!device.is_host()) limit_access(wrote ? detail::no_access : detail::may_read);
  if (wrote && is_exposed_) update_home();
}

void storage::take_host_contents() {
  const std::scoped_lock lock(*block_);
  views_.settle();
  block_->trust_host();
}

void storage::drain() noexcept {
  const std::scoped_lock lock(*block_);
  views_.drain();
}

void* storage::expose() {
  before_write();
  const std::scoped_lock lock(*block_);
  if (bytes_ == 0) return nullptr;
  if (has_own_pages_ && !block_->may_keep()) {
    remove_block(*block_);
    block_->unwatch();
  }
  void* handle = place_on(home_.state(), unnamed, [] { return false; });
  is_exposed_ = true;
  home_.state().driver().share_queue();
  distrust_copies_if_exposed();
  return handle;
}

}  // namespace ferry::runtime
