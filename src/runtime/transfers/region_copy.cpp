#include "runtime/transfers/region_copy.hpp"

#include "support/settings.hpp"

namespace ferry::runtime {

bool poison_if_asked(device_state& device, memory_handle memory, std::int64_t bytes) {
  constexpr std::uint32_t poison = 0x7ffdeadb;  // a NaN as a float or a double, and a large number as an integer
  if (environment().zero_copy) return false;
  device.driver().fill(memory, (bytes + 3) / 4, poison);
  return true;
}

region_copy::region_copy(const transfer_plan& plan, region area, device_state& device, memory_handle memory,
                         std::int64_t base, stager::lane* through)
    : plan_(plan), area_(std::move(area)), device_(device), memory_(memory), base_(base), through_(through) {
  upload();
}

/// Nobody else writes to these during the call.
range_set region_copy::stored_as_they_are() const { return area_.overwritten.within(area_.mapped); }

void region_copy::upload() {
  const auto send = [&](byte_range bytes, const std::byte* from) {
    device_.upload(memory_, bytes.begin - base_, from, bytes.size(), plan_.label_for(bytes), tally::with_host,
                   through_);
  };
  const range_set compared = area_.writes.without(stored_as_they_are());
  range_set needed = area_.writes.without(area_.overwritten);
  needed.add(area_.reads);
  needed.remove(compared);

  for (const byte_range& bytes : needed.within(area_.mapped)) send(bytes, pointer_to(bytes.begin));
  for (const byte_range& bytes : needed.without(area_.mapped)) send(bytes, snapshot(bytes, {}).data());
  for (const byte_range& bytes : compared) send(bytes, maybe_written_.emplace_back(bytes, area_.mapped).data());
}

void region_copy::download() const {
  const auto receive = [&](byte_range bytes, std::byte* to) {
    device_.download(memory_, bytes.begin - base_, to, bytes.size(), plan_.label_for(bytes), tally::with_host,
                     through_);
  };
  for (const byte_range& bytes : stored_as_they_are()) receive(bytes, pointer_to(bytes.begin));
  constexpr std::int64_t piece_size = std::int64_t{64} << 20;
  for (const snapshot& before : maybe_written_) {
    const byte_range all = before.addresses();
    const host_memory memory(std::min(piece_size, all.size()));
    auto* after = static_cast<std::byte*>(memory.data());
    for (std::int64_t at = all.begin; at < all.end; at += piece_size) {
      const byte_range piece = intersection(all, {at, at + piece_size});
      receive(piece, after);
      write_changes(before.data() + (at - all.begin), std::span(after, piece.size()), pointer_to(at));
    }
  }
}

}  // namespace ferry::runtime
