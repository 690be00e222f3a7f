#include <algorithm>
#include <bit>
#include <limits>
#include <mutex>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "array/checks.hpp"
#include "array/libraries/cuda_libraries.hpp"
#include "array/linalg/solver.hpp"

namespace ferry::nd {
namespace {

const cuda_library& cusolver() {
  static const cuda_library library(maths_library::cusolver, 2);
  return library;
}

class on_cusolver : public solver {
 public:
  explicit on_cusolver(library_call& call) : call_(call) {
    in_context([&] { handle_ = cusolver().handle(call_.device(), "cusolverDnCreate", "cusolverDnSetStream"); });
  }

  void getrf(const dense_stack& a, const dense_stack& pivots, int* status) override {
    if (suits_batch(a)) {
      return run_cublas(a, "getrfBatched", a.rows, addresses_of(a), a.rows, pivots.data, status, batch_size(a));
    }
    void* work = workspace(a, "getrf", a.rows, a.columns, a.data, a.rows).data;
    for (std::int64_t k = 0; k < a.count; ++k)
      run(a, "getrf", a.rows, a.columns, a.at(k), a.rows, work, pivots.at(k), status + k);
  }

  void getrs(const dense_stack& lu, const dense_stack& pivots, const dense_stack& b) override {
    if (suits_batch(lu)) {
      int on_host = 0;
      return run_cublas(lu, "getrsBatched", not_transposed, lu.rows, b.columns, addresses_of(lu), lu.rows, pivots.data,
                        addresses_of(b), b.rows, &on_host, batch_size(lu));
    }
    void* status = call_.scratch(sizeof(int));
    for (std::int64_t k = 0; k < lu.count; ++k)
      run(lu, "getrs", not_transposed, lu.rows, b.columns, lu.at(k), lu.rows, pivots.at(k), b.at(k), b.rows, status);
  }

  void potrf(const dense_stack& a, int* status) override {
    const int lower = fill_mode(triangle::lower);
    if (suits_batch(a)) return run(a, "potrfBatched", lower, a.rows, addresses_of(a), a.rows, status, batch_size(a));
    const auto [work, size] = workspace(a, "potrf", lower, a.rows, a.data, a.rows);
    for (std::int64_t k = 0; k < a.count; ++k) run(a, "potrf", lower, a.rows, a.at(k), a.rows, work, size, status + k);
  }

  void geqrf(const dense_stack& a, const dense_stack& scales) override {
    const auto [work, size] = workspace(a, "geqrf", a.rows, a.columns, a.data, a.rows);
    void* status = call_.scratch(sizeof(int));
    for (std::int64_t k = 0; k < a.count; ++k)
      run(a, "geqrf", a.rows, a.columns, a.at(k), a.rows, scales.at(k), work, size, status);
  }

  void orgqr(const dense_stack& q, const dense_stack& scales) override {
    const char* name = is_complex(q.type) ? "ungqr" : "orgqr";
    const auto [work, size] = workspace(q, name, q.rows, q.columns, scales.rows, q.data, q.rows, scales.data);
    void* status = call_.scratch(sizeof(int));
    for (std::int64_t k = 0; k < q.count; ++k)
      run(q, name, q.rows, q.columns, scales.rows, q.at(k), q.rows, scales.at(k), work, size, status);
  }

  void gesvd(const dense_stack& a, singular_vectors job, const dense_stack& values, const dense_stack& u,
             const dense_stack& vh, int* status) override {
    require_rows("svd", a, 16000);
    const auto [work, size] = workspace(a, "gesvd", a.rows, a.columns);
    void* reals = call_.scratch(values.bytes_of_one());
    const auto letter = static_cast<signed char>(job);
    for (std::int64_t k = 0; k < a.count; ++k) {
      run(a, "gesvd", letter, letter, a.rows, a.columns, a.at(k), a.rows, values.at(k), u.at(k), a.rows, vh.at(k),
          a.columns, work, size, reals, status + k);
    }
  }

  void heevd(const dense_stack& a, triangle read, bool with_vectors, const dense_stack& values, int* status) override {
    const char* name = is_complex(a.type) ? "heevd" : "syevd";
    require_rows("eigh", a, 23000);
    const int job = with_vectors ? 1 : 0;
    const auto [work, size] = workspace(a, name, job, fill_mode(read), a.rows, a.data, a.rows, values.data);
    for (std::int64_t k = 0; k < a.count; ++k)
      run(a, name, job, fill_mode(read), a.rows, a.at(k), a.rows, values.at(k), work, size, status + k);
  }

 private:
  struct sized_memory {
    void* data;
    int size;  ///< in elements
  };

  static constexpr int not_transposed = 0;
  static int fill_mode(triangle read) { return read == triangle::lower ? 0 : 1; }
  static int batch_size(const dense_stack& a) { return static_cast<int>(a.count); }

  /// The batched routines give a matrix to one group, which is slow for a large one.
  static bool suits_batch(const dense_stack& a) {
    return a.count > 1 && a.count <= std::numeric_limits<int>::max() && a.rows == a.columns && a.rows <= 256;
  }

  /// cuSOLVER counts its workspace in an int. Some routines need several times the square of the rows, and then wrap.
  static void require_rows(std::string_view function, const dense_stack& a, int most) {
    if (a.rows <= most) return;
    refuse(function, "on CUDA it takes at most {} rows, and this has {}; move the matrix to the host", most, a.rows);
  }

  void in_context(const std::function<void()>& work) {
    static std::mutex mutex;  // a handle serves one thread at a time
    const std::scoped_lock lock(mutex);
    call_.device().driver().with_context(work);
  }

  template <class... Argument>
  void run(const dense_stack& a, std::string_view name, Argument... arguments) {
    in_context([&] {
      cusolver().call(fmt::format("cusolverDn{}{}", letter_for(a.type, "SDCZ"), name), handle_, arguments...);
    });
  }

  template <class... Argument>
  void run_cublas(const dense_stack& a, std::string_view name, Argument... arguments) {
    in_context([&] {
      cublas().call(fmt::format("cublas{}{}", letter_for(a.type, "SDCZ"), name), cublas_handle(call_.device()),
                    arguments...);
    });
  }

  template <class... Argument>
  sized_memory workspace(const dense_stack& a, const std::string& name, Argument... arguments) {
    int size = 0;
    run(a, name + "_bufferSize", arguments..., &size);
    if (size < 0) refuse(name, "cuSOLVER cannot count the workspace for this matrix; move it to the host");
    return {call_.scratch(size * size_of(a.type)), size};
  }

  /// On the device, as the batched routines take a stack.
  void* addresses_of(const dense_stack& a) {
    const array numbers = iota({a.count}, ferry::device(call_.device()));
    const array table = numbers * static_cast<std::int64_t>(a.bytes_of_one()) + std::bit_cast<std::int64_t>(a.data);
    return call_.read(stored(operand(table).take()));
  }

  library_call& call_;
  void* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<solver> cuda_solver(library_call& call) { return std::make_unique<on_cusolver>(call); }

}  // namespace ferry::nd
