#pragma once

// The runtime's own memory on the host.

#include <cstddef>
#include <cstdint>

namespace ferry::runtime {

/// Memory for a copy on the host. A large one costs nothing until it is touched.
class host_memory {
 public:
  enum class kind : std::uint8_t {
    zeroed,
    own_pages,  ///< it holds anything, and shares no page with other data, so its pages may be closed
  };

  explicit host_memory(std::size_t bytes, kind wanted = kind::zeroed);
  host_memory(const host_memory&) = delete;
  host_memory& operator=(const host_memory&) = delete;
  ~host_memory();

  void* data() const { return data_; }
  /// Whether it shares no page with other data. Large memory of either kind does not.
  bool is_alone() const { return is_alone_; }

 private:
  std::size_t bytes_;
  bool is_alone_;
  std::size_t lead_;  ///< unused bytes before the data
  void* data_ = nullptr;
};

}  // namespace ferry::runtime
