#pragma once

// CUB and plain hand-written CUDA. Each call returns when its work is done.

#include <cstddef>
#include <memory>
#include <vector>

#include "formulas.hpp"

namespace peers {

std::shared_ptr<void> allocate(const void* contents, std::size_t bytes);
void copy_to_host(void* to, const void* from, std::size_t bytes);

template <class T>
class array {
 public:
  explicit array(std::size_t count) : memory_(allocate(nullptr, count * sizeof(T))), count_(count) {}
  explicit array(const std::vector<T>& values)
      : memory_(allocate(values.data(), values.size() * sizeof(T))), count_(values.size()) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::vector<T> to_host() const {
    std::vector<T> values(count_);
    copy_to_host(values.data(), data(), count_ * sizeof(T));
    return values;
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t count_;
};

void cub_triad(const float* a, const float* b, float* c, float scale, int count);
float cub_sum(const float* values, int count);
float cub_max(const float* values, int count);
void n_body(const body* bodies, body* pulls, int count);
void price_options(const float* spots, const float* strikes, const float* years, float* calls, float* puts, int count);
void stencil(const float* in, float* out, int size);
/// On the card, four rows a thread, with the two swapped after each step.
void stencil_steps(float* u, float* v, int size, int steps);
/// From host memory and back, with the two swapped after each step.
void heat_steps(float* u, float* v, int size, int steps);
void sparse_product(const int* starts, const int* columns, const float* values, const float* x, float* y, int rows);
void copy_scale_copy(float* host, float* device, int count);
/// With cuLaunchKernel.
void launch_tiny(float* values, int count, int launches);

}  // namespace peers
