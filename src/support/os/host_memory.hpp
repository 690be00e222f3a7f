#pragma once

#include <cstddef>

namespace ferry::runtime {

/// Zeroed memory for a vector's copy on the host. A large one costs nothing until it is touched.
class host_memory {
 public:
  explicit host_memory(std::size_t bytes);
  host_memory(const host_memory&) = delete;
  host_memory& operator=(const host_memory&) = delete;
  ~host_memory();

  void* data() const { return data_; }

 private:
  std::size_t bytes_;
  std::size_t lead_;  ///< unused bytes before the data
  void* data_ = nullptr;
};

}  // namespace ferry::runtime
