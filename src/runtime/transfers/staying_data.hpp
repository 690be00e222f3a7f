#pragma once

// The part of a call's data that lies in blocks, and so stays on the device after it.

#include <list>
#include <mutex>

#include "runtime/transfers/region_copy.hpp"

namespace ferry::runtime {

/// It holds the blocks' locks from lock() to commit(), so a host fault on them waits until the kernel is queued.
class staying_data {
 public:
  staying_data(transfer_plan& plan, device_state& device, bool is_undoable);
  staying_data(const staying_data&) = delete;
  staying_data& operator=(const staying_data&) = delete;
  ~staying_data() { unlock(); }

  std::span<const region> regions() const { return regions_; }
  bool empty() const { return regions_.empty(); }
  /// Whether some of it is no ferry::vector.
  bool has_host_data() const;
  /// Whether some bytes lie on pages that their block shares, and so must come back at once.
  bool writes_edges() const;

  /// These two return false if they have put regions back in the plan. The caller then holds those, and tries again.
  [[nodiscard]] bool lock();
  /// It leaves the blocks of linked data to linked_transfers.
  [[nodiscard]] bool allocate();
  /// Puts all but the vectors back in the plan, and frees their replicas. False if there are none.
  bool give_up_host_data();

  void upload(const buffer_arguments& arguments);
  /// Notes the blocks in the memo, after upload(). Returns false if a memo cannot stand for some of the data.
  bool describe_in(call_memo& memo) const;
  /// Once the kernel is queued. It brings back the edges.
  void commit();
  /// In place of commit(), after a failure. If the call is undoable, this brings back what it found.
  void abandon();

 private:
  /// What a replica held where the call may write.
  struct backup {
    device_buffer copy;
    memory_handle original;
    byte_range bytes;
  };

  bool is_in_place(const block& data) const { return data.vector != nullptr && data.vector->is_in_place_on(device_); }
  bool can_stay(const region& area) const;
  bool put_back(const std::function<bool(const region&)>& is_unwanted);
  void upload_block(std::span<const region> areas, const buffer_arguments& arguments);
  void commit_blocks();
  void unlock() noexcept;

  transfer_plan& plan_;
  device_state& device_;
  const bool is_undoable_;
  std::vector<region> regions_;  ///< by block, which is the order of their locks
  bool is_locked_ = false;
  std::list<region_copy> edges_;
  std::vector<backup> backups_;
};

}  // namespace ferry::runtime
