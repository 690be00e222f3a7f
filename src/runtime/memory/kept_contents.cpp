#include "runtime/memory/kept_contents.hpp"

#include <utility>

#include "runtime/memory/storage.hpp"

namespace ferry::runtime {

kept_contents::kept_contents(storage& current) : current_(&current) {}
kept_contents::~kept_contents() = default;

std::unique_ptr<storage> kept_contents::give_up() noexcept { return std::move(own_); }

void kept_contents::take(std::unique_ptr<storage> own) noexcept {
  own_ = std::move(own);
  current_ = own_.get();
}

std::shared_ptr<kept_contents> storage::keep() {
  std::shared_ptr<kept_contents> kept;
  bool is_exposed = false;
  {
    const std::scoped_lock lock(keeper_mutex_, *block_);
    kept = keeper_.lock();
    if (kept == nullptr) keeper_ = kept = std::make_shared<kept_contents>(*this);
    is_kept_ = true;
    limit_access(detail::may_read);
    is_exposed = is_exposed_;
  }
  if (is_exposed) before_write();  // other code gives no notice of its writes
  return kept;
}

void storage::before_write() {
  if (!is_kept_.load(std::memory_order_acquire)) return;
  const std::scoped_lock lock(keeper_mutex_);
  if (const std::shared_ptr<kept_contents> kept = keeper_.lock()) {
    auto copy = std::make_unique<storage>(home_, bytes_, nullptr);
    if (bytes_ > 0) copy->copy_from(*this, 0, 0, bytes_);
    kept->take(std::move(copy));
  }
  keeper_.reset();
  is_kept_ = false;
}

void storage::release(std::unique_ptr<storage> unwanted) noexcept {
  if (unwanted == nullptr) return;
  unwanted->is_kept_ = false;
  if (const auto kept = std::exchange(unwanted->keeper_, {}).lock()) kept->take(std::move(unwanted));
}

}  // namespace ferry::runtime
