#include "backends/cuda/stack_reserve.hpp"

#include "backends/cuda/driver_api.hpp"
#include "support/clock.hpp"

namespace ferry::runtime::cuda {

void stack_reserve::expect_growth() {
  const std::scoped_lock lock(mutex_);
  if (!has_grown_) has_grown_ = driver().cuCtxGetLimit(&size_before_, limit_stack_size) == success;
}

bool stack_reserve::is_due() const { return has_grown_ && seconds_now() >= next_shrink_; }

void stack_reserve::shrink() {
  constexpr double seconds_between = 10;
  const std::scoped_lock lock(mutex_);
  if (!has_grown_.exchange(false)) return;
  driver().cuCtxSetLimit(limit_stack_size, size_before_);  // if it fails, the memory only stays reserved
  next_shrink_ = seconds_now() + seconds_between;
}

}  // namespace ferry::runtime::cuda
