#include "runtime/kernels/speeds.hpp"

#include <algorithm>
#include <cmath>

#include "module/expression.hpp"

namespace ferry::runtime {

std::vector<std::uint64_t> speeds::split(std::span<const device_state* const> devices, std::uint64_t count) {
  const std::scoped_lock lock(mutex_);
  const auto speed_of = [&](const device_state* each) { return known_.contains(each) ? known_.at(each) : 0; };
  const auto [slowest, fastest] = std::ranges::minmax(devices, {}, speed_of);
  // In steps, so that noise does not change the sizes; and never nothing, so that each is timed again.
  constexpr double steps = 64;
  std::vector<std::uint64_t> ends;
  std::uint64_t total = 0;
  for (const device_state* each : devices)
    ends.push_back(total +=
                   speed_of(slowest) == 0 ? 1 : std::max(std::lround(steps * speed_of(each) / speed_of(fastest)), 1L));
  for (std::uint64_t& end : ends) end = static_cast<std::uint64_t>((module::wide{count} * end + total / 2) / total);
  return ends;
}

void speeds::record(const device_state* device, std::uint64_t iterations, double seconds) {
  const std::scoped_lock lock(mutex_);
  const auto [speed, is_first] = known_.emplace(device, 0);
  const double now = static_cast<double>(iterations) / seconds;
  if (!is_first) speed->second = speed->second == 0 ? now : (speed->second + now) / 2;
}

}  // namespace ferry::runtime
