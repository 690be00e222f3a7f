#pragma once

// Lets a file of OpenCL C be compiled as CUDA C++.

#define KERNEL __global__
#define GLOBAL
#define local __shared__
#define barrier(fences) __syncthreads()
#define get_global_id(axis) (size_t(blockIdx.x) * blockDim.x + threadIdx.x)
#define get_group_id(axis) size_t(blockIdx.x)
#define get_local_id(axis) threadIdx.x
#define as_float __int_as_float
#define as_int __float_as_int
