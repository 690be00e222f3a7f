#pragma once

#include <cmath>
#include <ferry/ferry.hpp>
#include <string>
#include <utility>
#include <vector>

/// Heat spreading through a square plate from a hot disc. Its vectors stay on the device between steps by themselves.
class heat_plate {
 public:
  explicit heat_plate(int size) : size_(size), now_(hot_disc(size)), next_(now_) {}

  void step() {
    ferry::parallel_for(ferry::extent{size_ - 2, size_ - 2},
                        [this](int row, int column) { update(row + 1, column + 1); });
    std::swap(now_, next_);
  }

  void step_serially() {
    for (int row = 1; row < size_ - 1; ++row) {
      for (int column = 1; column < size_ - 1; ++column) update(row, column);
    }
    std::swap(now_, next_);
  }

  const std::vector<float>& temperatures() const { return now_; }

 private:
  static std::vector<float> hot_disc(int size) {
    std::vector<float> cells;
    for (int row = 0; row < size; ++row) {
      for (int column = 0; column < size; ++column) {
        cells.push_back(std::hypot(row - size / 2, column - size / 3) < size / 8.0 ? 400.0F : 20.0F);
      }
    }
    return cells;
  }

  void update(int row, int column) {
    const int at = row * size_ + column;
    const float around = now_[at - size_] + now_[at + size_] + now_[at - 1] + now_[at + 1];
    next_[at] = now_[at] + diffusivity_ * (around - 4 * now_[at]);
  }

  std::string material_ = "copper";  // no device has strings, and none needs this one
  float diffusivity_ = 0.2F;
  int size_;
  std::vector<float> now_;
  std::vector<float> next_;
};
