#pragma once

// Thrust's algorithms. Each call returns when its work is done. Scratch memory is kept between calls, as Ferry's is.

namespace peers {

// These take two sorted ranges of `count` elements each, and return the length of the result.
int thrust_union(const int* left, const int* right, int* out, int count);
int thrust_intersection(const int* left, const int* right, int* out, int count);
/// It is stable, and returns how many are odd.
int thrust_partition_odd(int* values, int count);
float thrust_squared_distance(const float* x, const float* y, int count);

}  // namespace peers
