#pragma once

#include <cstddef>

// CUB's algorithms. Each call returns when its work is done. Scratch memory is kept between calls.

namespace peers {

void cub_scan(const int* in, int* out, int count);
int cub_copy_odd(const int* in, int* out, int count);
int cub_unique(const int* in, int* out, int count);
int cub_reduce_by_key(const int* keys, const int* values, int* keys_out, int* out, int count);
void cub_radix_sort(const int* keys, int* keys_out, int count);
void cub_radix_sort(const int* keys, int* keys_out, const int* values, int* values_out, int count);
void cub_merge_sort(int* keys, int count);
float cub_squared_distance(const float* x, const float* y, int count);
std::size_t free_memory();
void copy_on_device(int* to, const int* from, int count);

}  // namespace peers
