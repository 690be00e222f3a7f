#include "runtime/memory/kept_contents.hpp"

#include <utility>

#include "runtime/memory/laziness.hpp"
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
  const runtime_scope scope;
  const std::scoped_lock lock(*block_);
  std::shared_ptr<kept_contents> kept = keeper_.lock();
  if (kept == nullptr) keeper_ = kept = std::make_shared<kept_contents>(*this);
  is_kept_ = true;
  limit_access(detail::may_read);
  // Other code gives no notice of its writes, and neither does a pointer that the program kept.
  if (is_exposed_ || (has_lent_for_writing_ && !trap_writes())) before_write();
  return kept;
}

bool storage::trap_writes() {
  if (has_own_pages_) return block_->trap_writes();
  // A kernel that works in place would fault too, so these pages are protected only until the next write.
  return owned_host_.is_alone() && has_lazy_heap() && block_->start_protecting() && block_->trap_writes();
}

void storage::stop_trapping_writes() {
  if (has_lent_for_writing_ && !has_own_pages_) block_->stop_protecting();
}

void storage::before_write() {
  if (!is_kept_.load(std::memory_order_acquire)) return;
  const runtime_scope scope;
  const std::scoped_lock lock(*block_);
  if (const std::shared_ptr<kept_contents> kept = keeper_.lock()) {
    auto copy = std::make_unique<storage>(home_, bytes_, nullptr);
    if (bytes_ > 0) copy->copy_from(*this, 0, 0, bytes_);
    kept->take(std::move(copy));
  }
  keeper_.reset();
  is_kept_ = false;
  stop_trapping_writes();
}

void storage::release(std::unique_ptr<storage> unwanted) noexcept {
  if (unwanted == nullptr) return;
  std::shared_ptr<kept_contents> kept;
  {
    const std::scoped_lock lock(*unwanted->block_);
    unwanted->is_kept_ = false;
    kept = std::exchange(unwanted->keeper_, {}).lock();
    if (kept != nullptr) or_abort([&] { unwanted->stop_trapping_writes(); });
    unwanted->has_lent_for_writing_ = false;
  }
  if (kept != nullptr) kept->take(std::move(unwanted));
}

void block::before_unannounced_write() const {
  if (vector != nullptr) vector->before_write();
}

}  // namespace ferry::runtime
