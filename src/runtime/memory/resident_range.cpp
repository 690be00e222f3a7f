#include "runtime/memory/resident_range.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include <ferry/guards.hpp>
#include "module/hash.hpp"

namespace ferry::runtime {
namespace {

constexpr label resident_data{"ferry::resident"};

}  // namespace

resident_range::resident_range(byte_range addresses)
    : addresses_(addresses),
      memory_(device(), std::span(pointer_to(addresses.begin), addresses.size())),
      host_hash_(hash_of_host()) {}

std::string resident_range::hash_of_host() const {
  if (!guards().check) return {};
  return module::hash_of({static_cast<const char*>(memory_.host_data), memory_.bytes()});
}

void resident_range::check_host(const label& what) {
  if (host_hash_.empty() || !guards().check || host_hash_ == hash_of_host()) return;
  throw argument_error(
      fmt::format("{}the host has written to {}, which a device would not see; call fetch() before such a write, and "
                  "push() after it",
                  prefix(what), what.name.empty() ? "resident data" : fmt::format("the resident '{}'", what.name)));
}

void resident_range::begin_use(bool writes, const label& what) {
  const std::scoped_lock lock(mutex_);
  check_host(what);
  host_hash_.clear();
  ++users_;
  if (writes) is_ahead_ = true;
}

void resident_range::end_use() noexcept {
  memory_.drain();  // or a kernel that works in place could outlive a resize
  const std::scoped_lock lock(mutex_);
  if (--users_ == 0) host_hash_ = hash_of_host();
}

void resident_range::fetch(byte_range part) {
  const std::scoped_lock lock(mutex_);
  if (is_ahead_) check_host({});
  if (part == addresses_) {
    memory_.grant(detail::may_read, resident_data, false);
    if (!is_ahead_.exchange(false)) return;
  } else {
    memory_.read(part.begin - addresses_.begin, part.size(), pointer_to(part.begin));
    if (!is_ahead_) return;
  }
  host_hash_ = hash_of_host();
}

void resident_range::push(byte_range part) {
  const std::scoped_lock lock(mutex_);
  if (part == addresses_) {
    memory_.take_host_contents();
    is_ahead_ = false;
  } else {
    memory_.write(part.begin - addresses_.begin, part.size(), pointer_to(part.begin));
  }
  host_hash_ = hash_of_host();
}

void resident_range::give_to_host() {
  memory_.grant(detail::may_write, resident_data, true);
  is_ahead_ = false;
}

}  // namespace ferry::runtime
