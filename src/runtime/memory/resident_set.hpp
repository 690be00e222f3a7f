#pragma once

#include <ferry/resident.hpp>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/memory/resident_range.hpp"

namespace ferry::runtime {

using resident_ranges = std::vector<std::shared_ptr<resident_range>>;

/// The containers of one ferry::resident, and the memory that they had when it last looked. A range is never touched
/// before a container is seen to own it still.
class resident_set {
 public:
  explicit resident_set(std::vector<detail::storage_finder> containers);
  resident_set(const resident_set&) = delete;
  resident_set& operator=(const resident_set&) = delete;
  ~resident_set();

  void fetch(byte_range part);
  void push(byte_range part);
  /// Writes back all that it can, and then throws the first error that has not been thrown before.
  void write_back();

  static bool any_exists() noexcept;
  /// Of all sets. Throws argument_error if the addresses are those of a container whose contents were lost.
  static resident_ranges overlapping(byte_range addresses, const label& what);
  static resident_ranges all(const label& what);

 private:
  std::vector<byte_range> owned() const;
  bool is_own_thread() const { return owner_ == std::this_thread::get_id(); }
  bool holds(byte_range addresses) const;
  void drop_unowned();
  void adopt(byte_range addresses);
  /// Returns the containers that have no range, since contents were lost.
  std::vector<byte_range> follow_containers();
  std::shared_ptr<resident_range> holder_of(byte_range part, const char* method);
  [[noreturn]] void throw_lost(const label& what);

  const std::vector<detail::storage_finder> containers_;
  const std::thread::id owner_ = std::this_thread::get_id();
  resident_ranges ranges_;
  int losses_ = 0;  ///< of what loops wrote, by containers that have not been pushed since
  bool has_reported_loss_ = false;
};

}  // namespace ferry::runtime
