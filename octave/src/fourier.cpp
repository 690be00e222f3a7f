// fft, fft2, fftn and their inverses. On the host, `ifft (fft (x))` of reals is real, since the spectrum is exactly
// symmetric. These keep that so: complex numbers compare by magnitude, so a stray imaginary part would change results.
#include <ferry/nd/fft.hpp>

#include <algorithm>
#include <span>

#include "host.hpp"
#include "indexing.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

/// The conjugate of the element at the opposite frequency, along each of the axes.
array mirrored(array x, std::span<const int> axes) {
  for (const int axis : axes) {
    const std::int64_t length = x.shape()[axis];
    if (length > 2) x = nd::concatenate({x.slice(axis, 0, 1), x.slice(axis, 1, length - 1).flip(axis)}, axis);
  }
  return nd::conj(x);
}

array spectrum_of_reals(const array& x, const std::vector<int>& axes) {
  const int last = axes.back();
  const std::span<const int> others(axes.data(), axes.size() - 1);
  const std::int64_t length = x.shape()[last];
  const array half = nd::real_fft(x, axes);
  // The first plane, and the middle one, are their own opposites, but only up to rounding.
  const auto plane = [&](std::int64_t place) {
    const array own = half.slice(last, place, 1);
    const array sum = own + mirrored(own, others);
    return others.empty() ? own : nd::complex(nd::real(sum) / 2, nd::imag(sum) / 2);
  };
  std::vector<nd::operand> parts{plane(0)};
  const std::int64_t pairs = (length - 1) / 2;
  if (pairs > 0) parts.emplace_back(half.slice(last, 1, pairs));
  if (length % 2 == 0) parts.emplace_back(plane(length / 2));
  if (pairs > 0) parts.emplace_back(mirrored(half.slice(last, 1, pairs).flip(last), others));
  return nd::concatenate(std::move(parts), last);
}

bool is_symmetric_spectrum(const array& x, const std::vector<int>& axes) {
  array means = x.alias();
  for (const int axis : axes) means = means.slice(axis, 0, 1);
  return holds_everywhere(nd::imag(means) == 0) && holds_everywhere(x == mirrored(x, axes));
}

array transformed(const array& x, const std::vector<int>& axes, bool is_inverse) {
  if (axes.empty()) return x;
  if (!is_inverse) return is_complex(x.type()) ? nd::fft(x, axes) : spectrum_of_reals(x, axes);
  nd::shape lengths;
  for (const int axis : axes) lengths.push_back(x.shape()[axis]);
  const auto count = static_cast<double>(nd::count_of(lengths));
  if (!is_complex(x.type())) return nd::conj(spectrum_of_reals(x, axes)) / count;
  if (!is_symmetric_spectrum(x, axes)) return nd::fft(x, axes, nd::direction::backward) / count;
  return nd::inverse_real_fft(x.slice(axes.back(), 0, lengths.back() / 2 + 1), axes, lengths) / count;
}

/// The dimensions to transform, and the size to which the matrix is first cut or padded.
struct transform_plan {
  std::vector<int> dimensions;
  dim_vector dims;
};

std::optional<transform_plan> plan_of(const call& given) {
  transform_plan plan{{}, given[0].dims()};
  const auto take = [&](int dimension, const call& lengths, int position) {
    plan.dimensions.push_back(dimension);
    if (lengths.has(position)) plan.dims(dimension) = lengths.whole_number(position).value_or(0);
    return plan.dims(dimension) > 0;
  };
  if (given.name.ends_with('n')) {
    if (given.count() > 2 || (given.count() == 2 && given[1].numel() != plan.dims.ndims())) return std::nullopt;
    const NDArray sizes = given.count() == 2 ? given[1].array_value() : NDArray();
    for (int k = 0; k < plan.dims.ndims(); ++k) {
      if (!take(k, {"", sizes.isempty() ? ovl() : ovl(sizes(k)), 1}, 0)) return std::nullopt;
    }
    return plan;
  }
  if (given.count() > 3) return std::nullopt;
  if (given.name.ends_with('2')) return take(0, given, 1) && take(1, given, 2) ? std::optional(plan) : std::nullopt;
  const std::optional<int> dimension = given.valid_dimension(2, given[0]);
  return dimension && take(*dimension, given, 1) ? std::optional(plan) : std::nullopt;
}

octave_value_list fourier_transform(const call& given) {
  // Octave 7's own fftn never returns from some empty matrices.
  if (given.name.ends_with('n') && given.count() == 1 && given[0].isempty()) return wrap(floats_of(given[0]));
  const bool is_usual = given.count() > 0 && is_full_matrix(given[0]) && given[0].numel() > 1;
  const std::optional<transform_plan> plan = is_usual ? plan_of(given) : std::nullopt;
  if (!plan) return through_host(given);
  const array x = plan->dims == given[0].dims() ? floats_of(given[0]) : resized(floats_of(given[0]), plan->dims);
  std::vector<int> axes;
  for (const int dimension : plan->dimensions) {
    if (plan->dims(dimension) > 1) axes.insert(axes.begin(), x.rank() - 1 - dimension);
  }
  return wrap(transformed(x, axes, given.name.starts_with('i')));
}

}  // namespace

void add_fourier_transforms(function_table& all) {
  for (const char* name : {"fft", "ifft", "fft2", "ifft2", "fftn", "ifftn"}) all[name] = fourier_transform;
}

}  // namespace ferry::ocl
