// Products of matrices, by the BLAS library of each kind of device.
#pragma once

#include <cstdint>

#include <ferry/dtype.hpp>

#include "runtime/devices/device_state.hpp"

namespace ferry::nd {

/// A row-major matrix, or the transpose of one. Counts are in elements.
struct blas_matrix {
  runtime::memory_handle memory;
  std::int64_t offset;
  int row_stride;
  bool is_transposed;
};

/// c = a b.
struct blas_product {
  dtype type;
  int rows, columns, depth;
  blas_matrix a, b, c;
};

/// Whether the device's library is installed: cuBLAS, CLBlast, or the host's BLAS.
bool has_blas(const runtime::device_state& device);
void queue_product(runtime::device_state& device, const blas_product& work);

}  // namespace ferry::nd
