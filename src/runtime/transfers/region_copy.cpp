#include "runtime/transfers/region_copy.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

/// A NaN as a float or a double, and a large number as an integer.
constexpr std::uint32_t poison = 0x7ffdeadb;

}  // namespace

region_copy::region_copy(const transfer_plan& plan, region area, device_state& device, memory_handle memory,
                         stager::lane* through)
    : plan_(plan), area_(std::move(area)), device_(device), memory_(memory), through_(through) {
  if (!environment().zero_copy) {
    device.driver().fill(memory, (area_.copy_size() + 3) / 4, poison);
    if (through != nullptr) device.driver().finish();
  }
  try {
    upload();
  } catch (const std::bad_alloc&) {
    const label what = plan.label_for(area_.window);
    throw out_of_memory(fmt::format("{}the host has no room to copy all that '{}' may reach; capture a std::span",
                                    prefix(what), what.name));
  }
}

void region_copy::upload() {
  const auto send = [&](byte_range bytes, const std::byte* from) {
    device_.upload(memory_, bytes.begin - area_.base(), from, bytes.size(), plan_.label_for(bytes), tally::with_host,
                   through_);
  };
  // What the loop may leave alone must be there too, since all that it may write comes back.
  range_set needed = area_.writes.without(area_.overwritten);
  needed.add(area_.reads);

  for (const byte_range& bytes : needed.within(area_.valid)) send(bytes, pointer_to(bytes.begin));
  for (const byte_range& bytes : needed.without(area_.valid).without(area_.writes)) send(bytes, snapshot(bytes).data());
  for (const byte_range& bytes : area_.writes.without(area_.valid))
    send(bytes, doubtful_writes_.emplace_back(bytes).data());
}

void region_copy::bind(const buffer_arguments& arguments) const {
  for (const int buffer : area_.buffers) arguments.bind(plan_.loop(), buffer, memory_, area_.base());
}

void region_copy::download() const {
  const auto receive = [&](byte_range bytes, std::byte* to) {
    device_.download(memory_, bytes.begin - area_.base(), to, bytes.size(), plan_.label_for(bytes), tally::with_host,
                     through_);
  };
  for (const byte_range& bytes : area_.writes.within(area_.valid)) receive(bytes, pointer_to(bytes.begin));
  constexpr std::int64_t piece_size = std::int64_t{32} << 20;
  for (const snapshot& before : doubtful_writes_) {
    const byte_range all = before.addresses();
    std::vector<std::byte> after(std::min(piece_size, all.size()));
    for (std::int64_t at = all.begin; at < all.end; at += piece_size) {
      const byte_range piece = intersection(all, {at, at + piece_size});
      receive(piece, after.data());
      before.write_changes(at - all.begin, std::span(after).first(piece.size()));
    }
  }
}

}  // namespace ferry::runtime
