// Gives a new storage its first value.

#include <algorithm>
#include <cstring>

#include "runtime/memory/storage.hpp"
#include "support/os/signals.hpp"

namespace ferry::runtime {
namespace {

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

void storage::fill(std::span<const std::byte> element) {
  if (bytes_ == 0) return;
  device_state& device = home_.state();
  const std::optional<std::uint32_t> word = as_repeated_word(element);
  if (is_in_place_on(device)) {
    if (word == 0U) return;
    auto* start = static_cast<std::byte*>(host_data);
    std::ranges::copy(element, start);
    double_up(element.size(), bytes_,
              [&](std::size_t at, std::size_t bytes) { std::memcpy(start + at, start, bytes); });
    return;
  }
  backend& driver = device.driver();
  memory_handle memory = block_->allocate_on(device, {});  // nobody else has the block yet
  if (word) {
    driver.fill(memory, (bytes_ + 3) / 4, *word);
    return;
  }
  const runtime_scope scope;
  const host_hold source(addresses_of(element.data(), element.size()), false, {});
  driver.upload(memory, 0, element.data(), element.size());
  double_up(element.size(), bytes_,
            [&](std::size_t at, std::size_t bytes) { driver.copy(memory, 0, memory, at, bytes); });
}

}  // namespace ferry::runtime
