#pragma once

// A cache in memory that drops what was used least recently.

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ferry::runtime {

/// Keeps the values of the keys that were asked for last, so that a process may go through any number of kernels. One
/// that drops out lives on while it is held, and otherwise comes back from the disk cache.
template <class Value>
class recent_set {
 public:
  explicit recent_set(std::size_t capacity) : capacity_(capacity) {}

  /// `make` runs under the set's lock, if the key is new.
  std::shared_ptr<Value> find(std::string_view key, const auto& make) {
    std::shared_ptr<Value> dropped;  // after the lock
    const std::scoped_lock lock(mutex_);
    if (const auto known = places_.find(key); known != places_.end()) {
      entries_.splice(entries_.begin(), entries_, known->second);
      return entries_.front().second;
    }
    entries_.emplace_front(key, make());
    places_.emplace(entries_.front().first, entries_.begin());
    if (entries_.size() > capacity_) {
      dropped = std::move(entries_.back().second);
      places_.erase(entries_.back().first);
      entries_.pop_back();
    }
    return entries_.front().second;
  }

  std::vector<std::shared_ptr<Value>> values() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<Value>> all;
    all.reserve(entries_.size());
    for (const auto& [key, value] : entries_) all.push_back(value);
    return all;
  }

 private:
  using entry_list = std::list<std::pair<std::string, std::shared_ptr<Value>>>;

  const std::size_t capacity_;
  std::mutex mutex_;
  entry_list entries_;  ///< newest first
  std::unordered_map<std::string_view, typename entry_list::iterator> places_;
};

}  // namespace ferry::runtime
