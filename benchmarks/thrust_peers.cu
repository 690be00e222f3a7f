#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/set_operations.h>

#include <new>

#include "cuda_peers.hpp"
#include "thrust_peers.hpp"

namespace peers {
namespace {

/// Serves one call from memory that is kept, since cudaMalloc would otherwise be much of Thrust's time.
class kept_scratch {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) {
    constexpr std::size_t room = std::size_t{3} << 30;
    constexpr std::size_t alignment = 256;
    static const array<char> memory(room);
    char* first = memory.data() + used_;
    used_ += (bytes + alignment - 1) / alignment * alignment;
    if (used_ > room) throw std::bad_alloc();
    return first;
  }
  void deallocate(char* /*first*/, std::size_t /*bytes*/) {}

 private:
  std::size_t used_ = 0;
};

struct has_low_bit {
  __device__ bool operator()(int x) const { return (x & 1) != 0; }
};

struct squared_gap {
  __host__ __device__ float operator()(thrust::tuple<float, float> pair) const {
    const float gap = thrust::get<0>(pair) - thrust::get<1>(pair);
    return gap * gap;
  }
};

}  // namespace

int thrust_union(const int* left, const int* right, int* out, int count) {
  kept_scratch scratch;
  return thrust::set_union(thrust::cuda::par(scratch), left, left + count, right, right + count, out) - out;
}

int thrust_intersection(const int* left, const int* right, int* out, int count) {
  kept_scratch scratch;
  return thrust::set_intersection(thrust::cuda::par(scratch), left, left + count, right, right + count, out) - out;
}

int thrust_partition_odd(int* values, int count) {
  kept_scratch scratch;
  return thrust::stable_partition(thrust::cuda::par(scratch), values, values + count, has_low_bit()) - values;
}

float thrust_squared_distance(const float* x, const float* y, int count) {
  kept_scratch scratch;
  const auto squares = thrust::make_transform_iterator(thrust::make_zip_iterator(x, y), squared_gap());
  return thrust::reduce(thrust::cuda::par(scratch), squares, squares + count, 0.0F);
}

}  // namespace peers
