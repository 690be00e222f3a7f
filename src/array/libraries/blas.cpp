#include "array/libraries/blas.hpp"

#include <clblast_c.h>

#include <array>
#include <string>

#include <fmt/core.h>

#include <ferry/error.hpp>
#include <ferry/nd/scalar.hpp>
#include "array/libraries/cuda_libraries.hpp"
#include "array/libraries/library_call.hpp"
#include "support/os/allocations.hpp"

namespace ferry::nd {
namespace {

using runtime::language;

maths_library blas_for(language speaks) {
  return speaks == language::cuda     ? maths_library::cublas
         : speaks == language::opencl ? maths_library::clblast
                                      : maths_library::blas;
}

template <class Function>
Function* find(language speaks, const std::string& name) {
  Function* found = nullptr;
  open_library(blas_for(speaks)).find(found, name.c_str());
  return found;
}

void* address_of(const blas_matrix& matrix, dtype type) {
  return static_cast<std::byte*>(matrix.memory) + matrix.offset * size_of(type);
}

void check(int status, const runtime::device_state& device) {
  if (status == 0) return;
  throw device_error(
      fmt::format("matmul: CLBlast failed on {} with status {}; free some memory there, or use another device",
                  device.id(), status));
}

// CLBlast numbers these as CBLAS does.
CLBlastTranspose transposition(const blas_matrix& matrix) {
  return matrix.is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

template <class Factor>
void with_cblas(const blas_product& work, Factor one, Factor zero) {
  using gemm = void(int, int, int, int, int, int, Factor, const void*, int, const void*, int, Factor, void*, int);
  find<gemm>(language::host, fmt::format("cblas_{}gemm", letter_for(work.type)))(
      CLBlastLayoutRowMajor, transposition(work.a), transposition(work.b), work.rows, work.columns, work.depth, one,
      address_of(work.a, work.type), work.a.row_stride, address_of(work.b, work.type), work.b.row_stride, zero,
      address_of(work.c, work.type), work.c.row_stride);
}

template <class Gemm, class Factor>
void with_clblast(runtime::device_state& device, const blas_product& work, Factor one) {
  auto* queue = static_cast<cl_command_queue>(device.driver().native_queue());
  const auto memory = [](const blas_matrix& matrix) { return static_cast<cl_mem>(matrix.memory); };
  check(find<Gemm>(language::opencl, fmt::format("CLBlast{}gemm", letter_for(work.type, "SDCZ")))(
            CLBlastLayoutRowMajor, transposition(work.a), transposition(work.b), work.rows, work.columns, work.depth,
            one, memory(work.a), work.a.offset, work.a.row_stride, memory(work.b), work.b.offset, work.b.row_stride,
            Factor(), memory(work.c), work.c.offset, work.c.row_stride, &queue, nullptr),
        device);
}

/// cuBLAS is column-major, so it is given the product's transpose.
void with_cublas(runtime::device_state& device, const blas_product& work, const void* one, const void* zero) {
  cublas().call(fmt::format("cublas{}gemm_v2", letter_for(work.type, "SDCZ")), cublas_handle(device),
                work.b.is_transposed ? 1 : 0, work.a.is_transposed ? 1 : 0, work.columns, work.rows, work.depth, one,
                address_of(work.b, work.type), work.b.row_stride, address_of(work.a, work.type), work.a.row_stride,
                zero, address_of(work.c, work.type), work.c.row_stride);
}

}  // namespace

bool has_blas(const runtime::device_state& device) { return is_installed(blas_for(device.info().speaks)); }

void queue_product(runtime::device_state& device, const blas_product& work) {
  const runtime::library_scope scope;
  alignas(16) const std::array<float, 2> single_one{1, 0};
  alignas(16) const std::array<double, 2> double_one{1, 0};
  alignas(16) const std::array<double, 2> zero{};
  const void* one = part_type(work.type) == dtype::float32 ? static_cast<const void*>(&single_one) : &double_one;
  if (device.info().speaks == language::cuda) {
    device.driver().with_context([&] { with_cublas(device, work, one, &zero); });
    return;
  }
  const bool on_host = device.is_host();
  switch (work.type) {
    case dtype::float32:
      return on_host ? with_cblas(work, 1.0F, 0.0F) : with_clblast<decltype(CLBlastSgemm)>(device, work, 1.0F);
    case dtype::float64:
      return on_host ? with_cblas(work, 1.0, 0.0) : with_clblast<decltype(CLBlastDgemm)>(device, work, 1.0);
    case dtype::complex64:
      return on_host ? with_cblas<const void*>(work, one, &zero)
                     : with_clblast<decltype(CLBlastCgemm)>(device, work, cl_float2{{1, 0}});
    default:
      return on_host ? with_cblas<const void*>(work, one, &zero)
                     : with_clblast<decltype(CLBlastZgemm)>(device, work, cl_double2{{1, 0}});
  }
}

}  // namespace ferry::nd
