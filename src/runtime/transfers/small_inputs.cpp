#include "runtime/transfers/small_inputs.hpp"

#include <cstring>
#include <map>

#include "runtime/transfers/region_copy.hpp"

namespace ferry::runtime {
namespace {

constexpr std::size_t most_small_inputs = 256;

struct remembered_input {
  std::shared_ptr<const small_input> copy;
  std::uint64_t last_use;
};

struct small_input_table {
  std::mutex mutex;
  std::map<std::pair<const device_state*, byte_range>, remembered_input> by_window;
  std::uint64_t uses = 0;
};

bool is_unchanged(const small_input& copy, const region& area) {
  return copy.base == area.base() && copy.reads.contains(area.reads) &&
         std::ranges::all_of(area.reads, [&](byte_range each) {
           return std::memcmp(&copy.bytes[each.begin - copy.base], pointer_to(each.begin), each.size()) == 0;
         });
}

}  // namespace

bool is_small_input(const region& area, device_state& device) {
  // Together they must leave nearly all of the device to the data.
  const std::uint64_t largest =
      std::min<std::uint64_t>(heap::smallest_large, device.pool().limit() / most_small_inputs / 16);
  return area.writes.empty() && !area.is_linked && std::cmp_less_equal(area.window.size(), largest) &&
         area.mapped.contains(area.reads);
}

std::shared_ptr<const small_input> upload_small_input(const transfer_plan& plan, const region& area,
                                                      device_state& device) {
  static small_input_table& table = *new small_input_table;
  const std::pair<const device_state*, byte_range> key(&device, area.window);
  {
    const std::scoped_lock lock(table.mutex);
    const auto known = table.by_window.find(key);
    if (known != table.by_window.end() && is_unchanged(*known->second.copy, area)) {
      known->second.last_use = ++table.uses;
      return known->second.copy;
    }
  }

  const label what = plan.label_for(area.window);
  const auto made =
      std::make_shared<small_input>(small_input{area.reads, area.base(), std::vector<std::byte>(area.copy_size()),
                                                device.pool().allocate(area.copy_size(), what)});
  poison_if_asked(device, made->memory.handle(), area.copy_size());
  for (const byte_range& each : area.reads) {
    std::byte* kept = &made->bytes[each.begin - made->base];
    std::memcpy(kept, pointer_to(each.begin), each.size());
    device.upload(made->memory.handle(), each.begin - made->base, kept, each.size(), what);
  }

  const std::scoped_lock lock(table.mutex);
  table.by_window[key] = {made, ++table.uses};
  if (table.by_window.size() > most_small_inputs) {
    table.by_window.erase(
        std::ranges::min_element(table.by_window, {}, [](const auto& each) { return each.second.last_use; }));
  }
  return made;
}

}  // namespace ferry::runtime
