#include "runtime/devices/memory_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "support/os/process.hpp"
#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

constexpr std::size_t granule = 64;
constexpr std::size_t most_idle_buffers = 256;

}  // namespace

device_buffer::~device_buffer() {
  if (pool_ != nullptr && (pool_->info_.speaks == language::host || !drivers_are_gone())) pool_->give_back(*this);
}

memory_pool::memory_pool(backend& driver, const std::string& device_id, const device_info& info)
    : driver_(driver),
      device_id_(device_id),
      info_(info),
      limit_(info.speaks == language::host ? info.memory
                                           : std::min(info.memory, environment().memory_limit.value_or(info.memory))) {}

std::string memory_pool::describe_limit() const {
  return fmt::format("{} is {} bytes, of which {} are in use",
                     limit_ < info_.memory ? "FERRY_MEMORY_LIMIT" : "its memory", limit_, used_bytes_.load());
}

void memory_pool::reclaim_room(std::uint64_t bytes) const {
  while (room() < bytes && reclaim()) {
  }
}

device_buffer memory_pool::allocate(std::size_t bytes, const label& purpose) {
  while (true) {
    try {
      return allocate_once(bytes, purpose);
    } catch (const out_of_memory&) {
      if (bytes > std::min(limit_, info_.largest_allocation) || !reclaim()) throw;
    }
  }
}

device_buffer memory_pool::allocate_once(std::size_t bytes, const label& purpose) {
  const std::size_t size = bytes > limit_ ? bytes : (std::max(bytes, granule) + granule - 1) / granule * granule;
  // Under a limit that the user set, a looser fit could make a later allocation fail that would have fitted.
  const std::size_t slack = environment().memory_limit ? 0 : size / 4;
  const std::scoped_lock lock(mutex_);
  device_buffer buffer;
  const auto fitting = std::ranges::find_if(
      idle_, [&](const idle_buffer& each) { return each.bytes >= size && each.bytes - size <= slack; });
  if (fitting != idle_.end()) {
    buffer.handle_ = fitting->handle;
    buffer.bytes_ = fitting->bytes;
    idle_bytes_ -= fitting->bytes;
    idle_.erase(fitting);
  } else {
    make_room(size, purpose);
    buffer.bytes_ = size;
  }
  while (buffer.handle_ == nullptr) {
    try {
      buffer.handle_ = driver_.allocate(size);
    } catch (const out_of_memory& full) {
      if (idle_.empty()) refuse(bytes, purpose, full.what());
      while (!idle_.empty()) drop_oldest();
    }
  }
  buffer.pool_ = this;
  used_bytes_ += buffer.bytes_;
  return buffer;
}

device_buffer memory_pool::wrap(void* host, std::size_t bytes, bool writable, bool lives_here, const label& purpose) {
  if (info_.speaks == language::host) return device_buffer(host);
  const std::scoped_lock lock(mutex_);
  if (lives_here || bytes > info_.largest_allocation) make_room(bytes, purpose);
  device_buffer buffer(driver_.wrap(host, bytes, writable));
  buffer.pool_ = this;
  buffer.bytes_ = lives_here ? bytes : 0;
  buffer.is_wrapped_ = true;
  used_bytes_ += buffer.bytes_;
  return buffer;
}

void memory_pool::make_room(std::size_t bytes, const label& purpose) {
  if (bytes > room()) refuse(bytes, purpose, describe_limit());
  if (bytes > info_.largest_allocation) {
    refuse(bytes, purpose, fmt::format("its largest buffer is {} bytes", info_.largest_allocation));
  }
  while (used_bytes_ + idle_bytes_ + bytes > limit_) drop_oldest();
}

void memory_pool::refuse(std::size_t bytes, const label& purpose, const std::string& reason) const {
  throw out_of_memory(
      fmt::format("{}{} has no room for the {} bytes of '{}': {}; work on less at a time, or free "
                  "vectors that are no longer needed",
                  prefix(purpose), device_id_, bytes, purpose.name, reason));
}

void memory_pool::give_back(const device_buffer& buffer) noexcept {
  const std::scoped_lock lock(mutex_);
  used_bytes_ -= buffer.bytes_;
  if (buffer.is_wrapped_) {
    driver_.release(buffer.handle_);
    return;
  }
  idle_.push_front({buffer.handle_, buffer.bytes_});
  idle_bytes_ += buffer.bytes_;
  // The rest of the device is left to the program's other libraries.
  while (idle_.size() > most_idle_buffers || idle_bytes_ > info_.memory / 4) drop_oldest();
}

void memory_pool::drop_oldest() noexcept {
  driver_.release(idle_.back().handle);
  idle_bytes_ -= idle_.back().bytes;
  idle_.pop_back();
}

}  // namespace ferry::runtime
