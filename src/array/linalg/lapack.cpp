#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <string>
#include <vector>

#include "array/checks.hpp"
#include "array/libraries/installed.hpp"
#include "array/linalg/solver.hpp"

namespace ferry::nd {
namespace {

/// Fortran takes every argument by its address.
const void* address_for_fortran(const void* data) { return data; }
const void* address_for_fortran(const int& number) { return &number; }
const void* address_for_fortran(const char& letter) { return &letter; }

class routine {
 public:
  routine(dtype type, std::string_view name) : type_(type), name_(letter_for(type) + std::string(name) + "_") {
    open_library(maths_library::lapack).find_if_there(function_, name_.c_str());
    if (function_ == nullptr) throw device_error("this LAPACK lacks " + name_ + "; install the package libopenblas0");
  }

  /// Adds the argument `info`, and gives its value. The length of each string follows it, and no routine has over two.
  template <class... Argument>
  int operator()(const Argument&... arguments) const {
    using exact = void(decltype(address_for_fortran(arguments))..., int*, std::size_t, std::size_t);
    int info = 0;
    reinterpret_cast<exact*>(function_)(address_for_fortran(arguments)..., &info, 1, 1);
    return info;
  }

  /// A routine that is given a size of -1 writes the best one to the first element of its workspace.
  int size_from(const std::complex<double>& answer) const {
    const double asked = scalar(part_type(type_), &answer).as<double>();
    const double size = std::ceil(asked * (1 + std::numeric_limits<float>::epsilon()));  // a float may round it down
    if (asked >= 1 && size <= std::numeric_limits<int>::max()) return static_cast<int>(size);
    refuse(name_, "the matrix is too large for LAPACK's 32-bit counts; use a smaller one");
  }

  /// Calls `run(k, workspace, size)` for each matrix, after one call that asks for the size.
  template <class Run>
  void for_each_with_workspace(std::int64_t count, const Run& run) const {
    std::complex<double> answer;
    run(0, &answer, -1);
    const int size = size_from(answer);
    std::vector<std::byte> workspace(size * size_of(type_));
    for (std::int64_t k = 0; k < count; ++k) run(k, workspace.data(), size);
  }

 private:
  dtype type_;
  std::string name_;
  void (*function_)() = nullptr;
};

class on_lapack : public solver {
 public:
  on_lapack() { open_library(maths_library::lapack); }

  void getrf(const dense_stack& a, const dense_stack& pivots, int* status) override {
    const routine run(a.type, "getrf");
    for (std::int64_t k = 0; k < a.count; ++k) status[k] = run(a.rows, a.columns, a.at(k), a.rows, pivots.at(k));
  }

  void getrs(const dense_stack& lu, const dense_stack& pivots, const dense_stack& b) override {
    const routine run(lu.type, "getrs");
    for (std::int64_t k = 0; k < lu.count; ++k)
      run('N', lu.rows, b.columns, lu.at(k), lu.rows, pivots.at(k), b.at(k), b.rows);
  }

  void potrf(const dense_stack& a, int* status) override {
    const routine run(a.type, "potrf");
    for (std::int64_t k = 0; k < a.count; ++k) status[k] = run('L', a.rows, a.at(k), a.rows);
  }

  void geqrf(const dense_stack& a, const dense_stack& scales) override {
    const routine run(a.type, "geqrf");
    run.for_each_with_workspace(a.count, [&](std::int64_t k, void* work, int size) {
      run(a.rows, a.columns, a.at(k), a.rows, scales.at(k), work, size);
    });
  }

  void orgqr(const dense_stack& q, const dense_stack& scales) override {
    const routine run(q.type, is_complex(q.type) ? "ungqr" : "orgqr");
    run.for_each_with_workspace(q.count, [&](std::int64_t k, void* work, int size) {
      run(q.rows, q.columns, scales.rows, q.at(k), q.rows, scales.at(k), work, size);
    });
  }

  /// By divide and conquer, which is several times as fast as the routine gesvd.
  void gesvd(const dense_stack& a, singular_vectors job, const dense_stack& values, const dense_stack& u,
             const dense_stack& vh, int* status) override {
    const routine run(a.type, "gesdd");
    const std::size_t m = a.rows;
    const std::size_t n = a.columns;
    const std::size_t reals_needed = job == singular_vectors::none ? 7 * n : n * std::max(5 * n + 7, 2 * (m + n) + 1);
    std::vector<double> reals(is_complex(a.type) ? reals_needed : 0);
    std::vector<int> integers(8 * n);
    run.for_each_with_workspace(a.count, [&](std::int64_t k, void* work, int size) {
      const auto with = [&](auto... more) {
        return run(static_cast<char>(job), a.rows, a.columns, a.at(k), a.rows, values.at(k), u.at(k), a.rows, vh.at(k),
                   a.columns, work, size, more...);
      };
      status[k] = is_complex(a.type) ? with(reals.data(), integers.data()) : with(integers.data());
    });
  }

  void heevd(const dense_stack& a, triangle read, bool with_vectors, const dense_stack& values, int* status) override {
    const routine run(a.type, is_complex(a.type) ? "heevd" : "syevd");
    const std::size_t n = a.rows;
    const std::size_t reals_needed = with_vectors ? 1 + 5 * n + 2 * n * n : n;
    std::vector<double> reals(is_complex(a.type) ? reals_needed : 0);
    std::vector<int> integers(3 + 5 * n);
    run.for_each_with_workspace(a.count, [&](std::int64_t k, void* work, int size) {
      const auto with = [&](auto... more) {
        return run(with_vectors ? 'V' : 'N', read == triangle::lower ? 'L' : 'U', a.rows, a.at(k), a.rows, values.at(k),
                   work, size, more..., integers.data(), static_cast<int>(integers.size()));
      };
      status[k] = is_complex(a.type) ? with(reals.data(), static_cast<int>(reals.size())) : with();
    });
  }
};

/// The routine gives a conjugate pair of vectors as two real columns: their real part, and the first's imaginary part.
template <class Real>
void real_geev(const dense_stack& a, const dense_stack& values, const dense_stack& vectors, int* status) {
  const routine run(a.type, "geev");
  const std::size_t n = a.rows;
  const bool with_vectors = vectors.data != nullptr;
  std::vector<Real> real(n);
  std::vector<Real> imaginary(n);
  std::vector<Real> columns(with_vectors ? n * n : 1);
  run.for_each_with_workspace(a.count, [&](std::int64_t k, void* work, int size) {
    status[k] = run('N', with_vectors ? 'V' : 'N', a.rows, a.at(k), a.rows, real.data(), imaginary.data(),
                    columns.data(), 1, columns.data(), a.rows, work, size);
    if (size < 0 || status[k] != 0) return;
    for (std::size_t j = 0; j < n; ++j) {
      static_cast<std::complex<Real>*>(values.at(k))[j] = {real[j], imaginary[j]};
      for (std::size_t at = j * n; with_vectors && at < (j + 1) * n; ++at) {
        auto& element = static_cast<std::complex<Real>*>(vectors.at(k))[at];
        element = columns[at];
        if (imaginary[j] > 0) element.imag(columns[at + n]);
        if (imaginary[j] < 0) element = {columns[at - n], -columns[at]};
      }
    }
  });
}

}  // namespace

std::unique_ptr<solver> lapack_solver() { return std::make_unique<on_lapack>(); }

void lapack_geev(const dense_stack& a, const dense_stack& values, const dense_stack& vectors, int* status) {
  if (a.type == dtype::float32) return real_geev<float>(a, values, vectors, status);
  if (a.type == dtype::float64) return real_geev<double>(a, values, vectors, status);
  const routine run(a.type, "geev");
  std::vector<double> reals(2 * static_cast<std::size_t>(a.rows));
  run.for_each_with_workspace(a.count, [&](std::int64_t k, void* work, int size) {
    status[k] = run('N', vectors.data != nullptr ? 'V' : 'N', a.rows, a.at(k), a.rows, values.at(k), reals.data(), 1,
                    vectors.at(k), a.rows, work, size, reals.data());
  });
}

}  // namespace ferry::nd
