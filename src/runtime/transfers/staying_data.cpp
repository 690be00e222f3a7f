#include "runtime/transfers/staying_data.hpp"

#include <ferry/error.hpp>

#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

bool is_of_host_data(const region& area) { return area.home->owner() != block::ownership::vector; }

/// Calls `work` with the regions of each block.
void for_each_block(std::span<const region> regions, const auto& work) {
  for (auto first = regions.begin(); first != regions.end();) {
    const auto last = std::find_if(first, regions.end(), [&](const region& each) { return each.home != first->home; });
    work(*first->home, std::span(first, last));
    first = last;
  }
}

}  // namespace

staying_data::staying_data(transfer_plan& plan, device_state& device, bool is_undoable)
    : plan_(plan),
      device_(device),
      is_undoable_(is_undoable),
      regions_(plan.take_out([this](const region& area) { return can_stay(area); })) {
  // This is the order of the locks. Regions mostly have it already, and even then a sort would move each one twice.
  const auto rank = [](const region& area) { return std::pair(area.home->pages().begin, area.home.get()); };
  if (!std::ranges::is_sorted(regions_, {}, rank)) std::ranges::sort(regions_, {}, rank);
}

bool staying_data::can_stay(const region& area) const {
  if (area.home == nullptr || !plan_.loop().may_keep_data()) return false;
  if (is_in_place(*area.home)) return true;
  // lock() asks again.
  if (!is_of_host_data(area) && plan_.loop().shape() == windows::touched && area.home->is_out_of_reach()) return true;
  const std::scoped_lock lock(*area.home);
  if (!area.home->may_keep()) return false;
  if (plan_.loop().shape() == windows::whole && area.window.begin != area.home->base_on(device_)) return false;
  if (!is_of_host_data(area)) return true;
  const std::uint64_t largest = std::min(device_.pool().limit(), device_.info().largest_allocation);
  return !device_.is_zero_copy() && area.is_aligned && std::cmp_less_equal(area.home->replica_size(), largest);
}

bool staying_data::has_host_data() const { return std::ranges::any_of(regions_, is_of_host_data); }

bool staying_data::writes_edges() const {
  return std::ranges::any_of(regions_, [](const region& area) {
    return is_of_host_data(area) && !area.writes.empty() && !contains(area.home->pages(), area.writes.hull());
  });
}

bool staying_data::put_back(const std::function<bool(const region&)>& is_unwanted) {
  std::vector<bool> leaves(regions_.size());
  std::transform(regions_.begin(), regions_.end(), leaves.begin(), is_unwanted);
  if (std::ranges::count(leaves, true) == 0) return false;
  unlock();
  for (std::size_t k = leaves.size(); k-- > 0;) {
    if (!leaves[k]) continue;
    plan_.put_back(std::move(regions_[k]));
    regions_.erase(regions_.begin() + static_cast<std::ptrdiff_t>(k));
  }
  return true;
}

bool staying_data::lock() {
  for_each_block(regions_, [&](block& data, std::span<const region> areas) {
    const auto writes = [](const region& each) { return !each.writes.empty(); };
    if (data.vector != nullptr && std::ranges::any_of(areas, writes)) data.vector->before_write();
  });
  for_each_block(regions_, [](block& data, auto /*areas*/) {
    data.lock();
    data.is_in_call = true;
  });
  is_locked_ = true;
  for_each_block(regions_, [&](block& data, auto /*areas*/) {
    if (data.vector != nullptr) data.vector->before_use(device_);
  });
  const auto is_held = [&](const region& area) { return !is_in_place(*area.home) && !area.home->may_keep(); };
  return std::ranges::none_of(regions_, is_held) || !put_back(is_held);
}

void staying_data::unlock() noexcept {
  if (!std::exchange(is_locked_, false)) return;
  for_each_block(regions_, [](block& data, auto /*areas*/) {
    data.is_in_call = false;
    data.unlock();
  });
}

bool staying_data::give_up_host_data() {
  for_each_block(regions_, [&](block& data, std::span<const region> areas) {
    if (is_of_host_data(areas.front())) data.evict(device_.pool());
  });
  return put_back(is_of_host_data);
}

bool staying_data::allocate() {
  if (const auto chunk = environment().chunk_size) {
    std::int64_t bytes = 0;
    for (const region& area : regions_) bytes += area.home->history.resident_scopes > 0 ? 0 : area.window.size();
    if (std::cmp_greater(bytes, *chunk) && give_up_host_data()) return false;
  }
  try {
    for_each_block(regions_, [&](block& data, std::span<const region> areas) {
      if (is_in_place(data) || data.has_replica_on(device_) || std::ranges::any_of(areas, &region::is_linked)) return;
      poison_if_asked(device_, data.allocate_on(device_, plan_.label_for(areas.front().window)), data.replica_size());
    });
  } catch (const out_of_memory&) {
    if (!give_up_host_data()) throw;
    return false;
  }
  return true;
}

void staying_data::upload(const buffer_arguments& arguments) {
  for_each_block(regions_, [&](block& /*data*/, std::span<const region> areas) { upload_block(areas, arguments); });
}

void staying_data::upload_block(std::span<const region> areas, const buffer_arguments& arguments) {
  block& data = *areas.front().home;
  const label what = plan_.label_for(areas.front());
  memory_handle memory = nullptr;
  std::int64_t base = data.base_on(device_);
  if (is_in_place(data)) {
    memory = data.vector->place_on(device_, what, [] { return false; });
    base = data.addresses().begin;
  } else {
    range_set touched;
    for (const region& area : areas) {
      touched.add(area.reads);
      touched.add(area.writes);
    }
    const auto unread_stores = [&] {
      range_set all;
      for (const region& area : areas)
        all.add(is_undoable_ ? range_set() : plan_.overwritten_in(area).without(area.reads));
      return all;
    };
    memory = data.allocate_on(device_, what);
    data.upload(device_, touched.within(data.pages()), unread_stores, what);
  }

  for (const region& area : areas) {
    arguments.bind(plan_.loop(), area, memory, base);
    if (is_of_host_data(area) && !contains(data.pages(), area.window)) {
      region edges{.reads = area.reads.without(data.pages()),
                   .writes = area.writes.without(data.pages()),
                   .mapped = data.addresses()};
      edges_.emplace_back(plan_, std::move(edges), device_, memory, base);
    }
    const byte_range written = moved(intersection(area.writes.hull(), data.addresses()), -base);
    if (!is_undoable_ || written.empty()) continue;
    backups_.push_back({device_.pool().allocate(written.size(), what), memory, written});
    device_.driver().copy(memory, written.begin, backups_.back().copy.handle(), 0, written.size());
  }
}

bool staying_data::describe_in(call_memo& memo) const {
  // A buffer whose range was cut down to nothing has no block that could show a change.
  const bound_call& loop = plan_.loop();
  std::size_t unplaced = 0;
  for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) unplaced += loop.ranges_of(k).touched.empty() ? 0 : 1;
  for (const region& area : regions_) {
    block& data = *area.home;
    if (data.owner() != block::ownership::heap || !contains(data.pages(), area.window)) return false;
    if (memo.blocks.empty() || memo.blocks.back().data != area.home)
      memo.blocks.push_back({area.home, data.addresses(), data.allocate_on(device_, {}), data.base_on(device_)});
    call_memo::block_use& use = memo.blocks.back();
    use.touched.add(area.touched());
    use.written.add(area.writes);
    use.stores_pointers |= area.stores_pointers;
    unplaced -= area.buffers.size();
  }
  return unplaced == 0 && !regions_.empty();
}

void staying_data::commit_blocks() {
  for_each_block(regions_, [&](block& data, std::span<const region> areas) {
    range_set written;
    for (const region& area : areas) written.add(area.writes);
    if (is_in_place(data)) return data.vector->note_use(device_, !written.empty());
    data.commit(device_, written.within(data.pages()), std::ranges::any_of(areas, &region::stores_pointers));
    if (data.vector != nullptr) data.vector->after_use(device_, !written.empty());
  });
}

void staying_data::commit() {
  if (!is_locked_) return;
  commit_blocks();
  for (const region_copy& each : edges_) each.download();
  unlock();
}

void staying_data::abandon() {
  if (!is_locked_) return;
  for (const auto& [copy, original, bytes] : backups_)
    device_.driver().copy(copy.handle(), 0, original, bytes.begin, bytes.size());
  commit_blocks();
  unlock();
}

}  // namespace ferry::runtime
