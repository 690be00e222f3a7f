#pragma once

// What lets a pending expression see a storage as it was.

#include <memory>

namespace ferry::runtime {

class storage;

class kept_contents {
 public:
  explicit kept_contents(storage& current);
  ~kept_contents();

  /// Only to be read.
  storage& get() const { return *current_; }
  /// Null while the storage is still its first owner's. Only the last holder may ask.
  std::unique_ptr<storage> give_up() noexcept;
  void take(std::unique_ptr<storage> own) noexcept;

 private:
  storage* current_;
  std::unique_ptr<storage> own_;
};

}  // namespace ferry::runtime
