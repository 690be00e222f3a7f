#pragma once

#include <ferry/detail/loop_call.hpp>
#include <list>

#include <ferry/guards.hpp>
#include "runtime/call/binding.hpp"
#include "runtime/call/loaded_module.hpp"
#include "runtime/memory/packed_rows.hpp"
#include "runtime/memory/resident_use.hpp"

namespace ferry::runtime {

/// What a buffer on the device stands for. OpenCL C runs as written, so there each must start where its container does.
enum class windows : std::uint8_t { touched, whole };

/// One call, with all that is known of it before a device is chosen. The constructor throws what is wrong with it.
class bound_call {
 public:
  explicit bound_call(const detail::loop_call& call, windows shape = windows::touched,
                      std::string_view subject = "the loop", bool is_on_cluster = false);
  /// Some consecutive iterations of another. For each buffer, `vectors` has the storage to use, or null for the host's
  /// memory.
  bound_call(const bound_call& whole, const detail::index_box& part, std::span<storage* const> vectors);

  const detail::loop_call& call() const { return call_; }
  /// Calls a body's native code for iterations [from, to) of this call.
  void run_natively(detail::host_function body, std::uint64_t from, std::uint64_t to, void* partial) const {
    body(call_.root, whole_box_, skipped_ + from, skipped_ + to, partial);
  }
  windows shape() const { return shape_; }
  /// Empty for a body that has no device code.
  const module::module& code() const { return code_; }
  const binding& bound() const { return bound_; }

  // By the number of a buffer.
  const binding::location& location_of(std::size_t buffer) const { return bound_[code_.buffers[buffer].source]; }
  const buffer_footprint& footprint_of(std::size_t buffer) const { return (*footprints_)[buffer]; }
  const module::source& source_of(std::size_t buffer) const { return code_.sources[code_.buffers[buffer].source]; }
  bool writes(std::size_t buffer) const { return code_.buffers[buffer].use != module::role::read; }
  label label_for(std::size_t buffer) const { return label_of(call_.where, source_of(buffer).name); }
  /// For the headers or the elements of a vector of vectors: the rows that the call may touch.
  std::span<const packed_rows::header> rows_of(std::size_t buffer) const;

  /// As they were when the call began.
  const guard_settings& guards() const { return guards_; }
  /// Whether there is a timeout, and a loop that it could end.
  bool is_timed() const;
  /// As kernel_variant has it.
  std::vector<bool> checked_buffers() const;
  /// Whether FERRY_CHECK is on, and the call may fail.
  bool must_be_undoable() const;
  /// Whether the body's native code runs there, and not the module.
  bool is_native_on(const device_state& device) const {
    return device.is_host() && call_.on_host != nullptr && !must_be_undoable() && !is_timed();
  }

  /// Once the call has been launched, or has run on the host.
  void note_use(device_state& device) const;

  /// For the module: puts copies in the place of each vector of vectors, and of what else points into their rows.
  void pack_rows();
  void unpack_rows() const;
  /// The number that the user knows a row of the copy by.
  std::int64_t users_row(std::size_t buffer, std::int64_t packed) const;

 private:
  void find_residents();
  bool is_of_rows(std::size_t buffer) const;

  detail::loop_call call_;
  const detail::index_box whole_box_;
  std::uint64_t skipped_ = 0;
  const windows shape_;
  const guard_settings guards_;
  const module::module& code_;
  binding bound_;
  std::shared_ptr<const call_footprint> footprints_;
  resident_use residents_;
  std::list<packed_rows> packs_;
};

}  // namespace ferry::runtime
