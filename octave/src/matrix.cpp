// Between Octave's arrays and the core's.
#include "matrix.hpp"

#include <octave/ov-cx-mat.h>
#include <octave/ov-flt-cx-mat.h>

#include <array>
#include <future>

#include "array/saturation.hpp"
#include "array/value_range.hpp"
#include "context.hpp"

namespace ferry::ocl {
namespace {

/// Calls `use` with an empty Octave array of the type.
template <class Use>
auto with_array(dtype type, const Use& use) {
  switch (type) {
    case dtype::int8: return use(int8NDArray());
    case dtype::uint8: return use(uint8NDArray());
    case dtype::int16: return use(int16NDArray());
    case dtype::uint16: return use(uint16NDArray());
    case dtype::int32: return use(int32NDArray());
    case dtype::uint32: return use(uint32NDArray());
    case dtype::int64: return use(int64NDArray());
    case dtype::uint64: return use(uint64NDArray());
    case dtype::float32: return use(FloatNDArray());
    case dtype::complex64: return use(FloatComplexNDArray());
    case dtype::complex128: return use(ComplexNDArray());
    default: return use(NDArray());
  }
}

/// octave_value's own constructor would narrow it.
template <class Values>
octave_value as_matrix(const Values& values) {
  if constexpr (std::is_same_v<Values, ComplexNDArray>) return new octave_complex_matrix(values);
  if constexpr (std::is_same_v<Values, FloatComplexNDArray>) return new octave_float_complex_matrix(values);
  octave_value matrix = Values(dim_vector(2, 1));
  dynamic_cast<octave_base_matrix<Values>&>(*matrix.internal_rep()).matrix_ref() = values;
  return matrix;
}

template <class Real>
nd::value_range range_of(const void* data, std::int64_t count) {
  // The lanes are independent, so that the compiler can use vectors.
  constexpr std::int64_t lanes = 8;
  std::array<Real, lanes> low;
  std::array<Real, lanes> high;
  std::array<Real, lanes> zero{};  // until it meets a NaN or an infinity
  low.fill(std::numeric_limits<Real>::infinity());
  high.fill(-low[0]);
  const auto take = [&](std::int64_t lane, Real value) {
    low[lane] = value < low[lane] ? value : low[lane];
    high[lane] = value > high[lane] ? value : high[lane];
    zero[lane] += value - value;
  };
  const auto* next = static_cast<const Real*>(data);
  for (; count >= lanes; count -= lanes, next += lanes) {
    for (std::int64_t lane = 0; lane < lanes; ++lane) take(lane, next[lane]);
  }
  for (; count > 0; --count) take(0, *next++);
  const double least = std::ranges::min(low);
  return {least == 0 ? -0.0 : least, std::ranges::max(high) + 0.0, std::ranges::count(zero, 0) < lanes};
}

}  // namespace

nd::shape to_shape(const dim_vector& dims) {
  nd::shape sizes(dims.ndims());
  for (int k = 0; k < dims.ndims(); ++k) sizes[dims.ndims() - 1 - k] = dims(k);
  return sizes;
}

dim_vector to_dims(const nd::shape& sizes) {
  const auto rank = static_cast<int>(sizes.size());
  dim_vector dims = dim_vector(1, 1).redim(std::max(rank, 2));
  for (int k = 0; k < rank; ++k) dims(k) = sizes[rank - 1 - k];
  dims.chop_trailing_singletons();
  return dims;
}

std::string class_of(dtype type) {
  return is_integer(type) ? std::string(to_string(type)) : nd::part_type(type) == dtype::float32 ? "single" : "double";
}

dtype type_named(const std::string& name) {
  for (int k = static_cast<int>(dtype::int8); k <= static_cast<int>(dtype::complex128); ++k) {
    const auto type = static_cast<dtype>(k);
    if (name == class_of(type) + (is_complex(type) ? "_complex" : "")) return type;
  }
  ::error("ocl: '%s' is no class of OCL matrix; use double, single, an integer class, double_complex or single_complex",
          name.c_str());
}

dtype usual_real() { return context_device().has_fp64() ? dtype::float64 : dtype::float32; }

dtype type_of(const octave_value& value) {
  if (is_ocl(value)) return elements_in(value.get_rep()).type();
  if (value.islogical() || value.is_string()) return usual_real();
  if (!value.isnumeric())
    ::error("ocl: a value of class %s has no numbers; pass a numeric matrix", value.class_name().c_str());
  return type_named(value.class_name() + (value.iscomplex() ? "_complex" : ""));
}

nd::array elements_of(const octave_value& value) {
  return is_ocl(value) ? elements_in(value.get_rep()).alias() : upload(type_of(value), value);
}

nd::array numbers_of(const octave_value& value) {
  return value.islogical() ? nd::cast(elements_of(value), usual_real()) : elements_of(value);
}

nd::array floats_of(const octave_value& value) {
  return value.isinteger() ? nd::cast(elements_of(value), usual_real()) : numbers_of(value);
}

dtype float_type_of(std::initializer_list<octave_value> values) {
  bool is_single = false;
  bool has_parts = false;
  for (const octave_value& each : values) {
    is_single |= nd::part_type(value_type_of(each)) == dtype::float32;
    has_parts |= each.iscomplex();
  }
  const dtype real = is_single ? dtype::float32 : usual_real();
  return has_parts ? nd::promote(real, dtype::complex64) : real;
}

nd::array matrix_of(const octave_value& value, dtype type) { return elements_as(type, value).transpose(); }

nd::array identity(const dim_vector& dims, dtype type) {
  return nd::cast(nd::iota({dims(1), 1}, context_device()) == nd::iota({dims(0)}, context_device()), type);
}

bool holds_everywhere(const nd::array& truth) { return nd::reduce(nd::fold::all, truth).item().as<bool>(); }

nd::array is_all_real(const nd::operand& elements) {
  const nd::array each = nd::imag(elements) == 0;
  return each.size() == 1 ? each : nd::reduce(nd::fold::all, each);
}

nd::array narrowed(const nd::array& elements) {
  return is_complex(elements.type()) && is_all_real(elements).item().as<bool>() ? nd::real(elements) : elements.alias();
}

octave_value host_as(dtype type, const octave_value& host) {
  if (is_complex(type_of(host)) && !is_complex(type))
    ::error("ocl: a complex value cannot become %s; take its real part", class_of(type).c_str());
  const octave_value full = host.issparse() || host.is_diag_matrix() || host.is_perm_matrix() ? host.full_value()
                            : host.is_string() ? octave_value(host.array_value(true))
                                               : host;
  return with_array(
      type, [&]<class Values>(const Values& /*empty*/) { return as_matrix(octave_value_extract<Values>(full)); });
}

const void* bytes_of(const octave_value& host) { return host.mex_get_data(); }

nd::array upload(dtype type, const octave_value& host) {
  const octave_value typed = host_as(type, host);
  const nd::shape sizes = to_shape(typed.dims());
  if (typed.numel() == 1) return nd::full(sizes, {type, bytes_of(typed)}, context_device());
  // The range of a large matrix is found while it is copied.
  const auto when = typed.numel() >= 1 << 18 ? std::launch::async | std::launch::deferred : std::launch::deferred;
  std::future<nd::value_range> range;
  if (is_real(nd::part_type(type))) {
    range = std::async(when, nd::part_type(type) == dtype::float32 ? range_of<float> : range_of<double>,
                       bytes_of(typed), typed.numel() * (is_complex(type) ? 2 : 1));
  }
  nd::array elements = nd::array::from_host(bytes_of(typed), type, nd::row_major(sizes), context_device());
  if (range.valid()) nd::narrow_range(elements, range.get());
  return elements;
}

octave_value download(const nd::array& elements) {
  return with_array(elements.type(), [&]<class Values>(const Values& /*empty*/) {
    Values values(to_dims(elements.shape()));
    elements.to_host(values.fortran_vec());
    return as_matrix(values);
  });
}

octave_value download_truth(const nd::array& elements) {
  boolNDArray values(to_dims(elements.shape()));
  nd::cast(elements, dtype::boolean).to_host(values.fortran_vec());
  return values;
}

nd::array convert(const nd::array& elements, dtype type) {
  const dtype from = elements.type();
  if (from == type || !is_integer(type)) return nd::cast(elements, type);
  if (is_complex(from)) ::error("ocl: a complex value cannot become %s; take its real part", class_of(type).c_str());
  return nd::saturate(elements, type);
}

nd::array elements_as(dtype type, const octave_value& value) {
  return is_ocl(value) ? convert(elements_of(value), type) : upload(type, value);
}

octave_value wrap_truth(const nd::array& truth, dtype like) { return wrap(nd::cast(truth, nd::part_type(like)), true); }

octave_value wrap_matrix(const nd::array& matrix) { return wrap(matrix.transpose()); }

octave_value wrap_places(const nd::array& places) {
  return wrap(nd::cast(places + 1, places.device().has_fp64() ? dtype::float64 : dtype::int64));
}

octave_value wrap_stored(nd::array elements) {
  elements.evaluate();
  return wrap(std::move(elements));
}

}  // namespace ferry::ocl
