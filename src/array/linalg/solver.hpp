// The factorisations that LAPACK and cuSOLVER both have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <ferry/nd/linalg.hpp>

#include "array/libraries/library_call.hpp"

namespace ferry::nd {

/// Column-major matrices with no gaps, one after another. None is empty. A stack of vectors has one column.
struct dense_stack {
  dtype type;
  int rows;
  int columns;
  std::int64_t count;
  void* data;

  std::size_t bytes_of_one() const { return size_of(type) * rows * columns; }
  /// Null if the stack is not wanted.
  void* at(std::int64_t k) const {
    return data == nullptr ? nullptr : static_cast<std::byte*>(data) + k * bytes_of_one();
  }
};

/// The letters are those of LAPACK's argument `job`.
enum class singular_vectors : char { none = 'N', some = 'S', all = 'A' };

/// Each method works in place on every matrix of a stack, as the LAPACK routine of its name does. `status` gets one
/// `info` for each matrix. One object serves one library_call.
class solver {
 public:
  virtual ~solver() = default;

  virtual void getrf(const dense_stack& a, const dense_stack& pivots, int* status) = 0;
  virtual void getrs(const dense_stack& lu, const dense_stack& pivots, const dense_stack& b) = 0;
  /// Of the lower triangle.
  virtual void potrf(const dense_stack& a, int* status) = 0;
  virtual void geqrf(const dense_stack& a, const dense_stack& scales) = 0;
  virtual void orgqr(const dense_stack& q, const dense_stack& scales) = 0;
  /// No matrix is wider than it is tall.
  virtual void gesvd(const dense_stack& a, singular_vectors job, const dense_stack& values, const dense_stack& u,
                     const dense_stack& vh, int* status) = 0;
  virtual void heevd(const dense_stack& a, triangle read, bool with_vectors, const dense_stack& values,
                     int* status) = 0;
};

/// These throw device_error if the library is not installed.
std::unique_ptr<solver> lapack_solver();
std::unique_ptr<solver> cuda_solver(library_call& call);

/// Only LAPACK has this for every version of CUDA. The results are complex, also for a real matrix.
void lapack_geev(const dense_stack& a, const dense_stack& values, const dense_stack& vectors, int* status);

}  // namespace ferry::nd
