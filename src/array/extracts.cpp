#include "array/extracts.hpp"

#include <algorithm>

#include "array/fusion.hpp"

namespace ferry::nd {
namespace {

struct extract {
  std::weak_ptr<variable> elements;
  device home;
  std::int64_t source_size;
};

/// Destructors of static objects may still use arrays when the thread's list has gone.
thread_local bool has_thread_ended = false;

std::vector<extract>& recent_extracts() {
  struct list {
    std::vector<extract> all;
    ~list() { has_thread_ended = true; }
  };
  thread_local list own;
  return own.all;
}

bool is_much_smaller(std::int64_t size, std::int64_t source_size) {
  constexpr std::int64_t least_source = 512;  // below which an allocation of its own saves little
  return source_size >= least_source && size < source_size / 4;
}

bool is_extract(const node& contents) {
  return !contents.has_unknowns && is_much_smaller(contents.size(), contents.largest_source);
}

bool has_node(const node& root, const auto& matches) {
  bool found = false;
  for_each_node({&root}, [&](const node& each) { found |= matches(each); });
  return found;
}

/// Only those on `home` are touched, since the caller may be unable to use another device, as after a fork.
void detach_where(const device& home, const auto& may_be_due, const auto& is_due) {
  std::vector<extract>& all = recent_extracts();
  for (std::size_t k = 0; k < all.size();) {
    const std::shared_ptr<variable> elements = all[k].elements.lock();
    node_ptr contents;
    if (elements != nullptr) {
      const bool is_candidate = all[k].home == home && may_be_due(all[k]);
      contents = is_candidate ? elements->shared_contents() : nullptr;
      if (!is_candidate || (contents != nullptr && is_extract(*contents) && !is_due(*contents))) {
        ++k;
        continue;
      }
    }
    all.erase(all.begin() + static_cast<std::ptrdiff_t>(k));
    try {
      if (contents != nullptr && is_extract(*contents)) elements->detach();
    } catch (const out_of_memory&) {  // NOLINT(bugprone-empty-catch): it is still right while it is lazy
    }
  }
}

}  // namespace

void note_contents(const std::shared_ptr<variable>& changed) {
  constexpr std::size_t most_listed = 32;
  const node_ptr contents = changed->shared_contents();
  if (has_thread_ended || contents == nullptr || contents->has_unknowns) return;
  std::vector<extract>& all = recent_extracts();
  // One that is a part of the new contents is likely a temporary, and about to go.
  detach_where(
      changed->home,
      [&](const extract& each) {
        return all.size() >= most_listed || !is_much_smaller(contents->size(), each.source_size);
      },
      [&](const node& part) { return !has_node(*contents, [&](const node& each) { return &each == &part; }); });
  if (!is_extract(*contents)) return;
  if (all.size() >= 2 * most_listed) all.erase(all.begin());
  all.push_back({changed, changed->home, contents->largest_source});
}

void detach_extracts_of(const runtime::storage& memory) {
  if (has_thread_ended) return;
  const auto is_read = [&](const node& each) { return each.memory != nullptr && &each.memory->get() == &memory; };
  const device home = memory.home();
  detach_where(
      home, [](const extract&) { return true; }, [&](const node& contents) { return has_node(contents, is_read); });
}

}  // namespace ferry::nd
