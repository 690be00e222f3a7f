#include "values.hpp"

#include <bit>
#include <complex>

namespace ferry::python {

std::optional<nd::scalar> to_scalar(nb::handle value) {
  PyObject* object = value.ptr();
  if (PyFloat_CheckExact(object)) return PyFloat_AS_DOUBLE(object);
  if (PyBool_Check(object)) return object == Py_True;
  if (PyComplex_CheckExact(object)) return std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  if (!PyLong_CheckExact(object)) return std::nullopt;
  if (std::int64_t whole = 0; nb::try_cast(value, whole)) return whole;
  if (std::uint64_t large = 0; nb::try_cast(value, large)) return large;
  return static_cast<double>(nb::float_(value));
}

nb::object to_python(const nd::scalar& value) {
  if (value.type() == dtype::boolean) return nb::cast(value.as<bool>());
  if (value.type() == dtype::uint64) return nb::cast(value.as<std::uint64_t>());
  if (is_integer(value.type())) return nb::cast(value.as<std::int64_t>());
  const auto z = value.as<std::complex<double>>();
  return is_real(value.type()) ? nb::cast(z.real()) : nb::steal(PyComplex_FromDoubles(z.real(), z.imag()));
}

std::string to_text(nb::handle value) {
  const auto bytes = nb::cast<nb::bytes>(value.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

nb::str to_python(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

array_or_number::array_or_number(nb::handle value) {
  if (const std::optional<nd::scalar> number = to_scalar(value)) {
    number_ = *number;
    is_huge_int_ = PyLong_CheckExact(value.ptr()) && is_real(number->type());
  } else {
    array_ = &nb::cast<const nd::array&>(value);
  }
}

buffer::buffer(nb::handle owner) {
  if (PyObject_GetBuffer(owner.ptr(), &view_, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
}

std::optional<dtype> buffer::type() const {
  std::string_view format = view_.format;
  if (format.starts_with('@') || format.starts_with('=') || format.starts_with('<')) format.remove_prefix(1);
  if (format == "?") return dtype::boolean;
  if (format == "f" || format == "d") return format == "f" ? dtype::float32 : dtype::float64;
  if (format == "Zf" || format == "Zd") return format == "Zf" ? dtype::complex64 : dtype::complex128;
  if (format.size() != 1 || std::string_view("bhilqBHILQ").find(format) == std::string_view::npos) return std::nullopt;
  const int sizes_below = std::countr_zero(static_cast<std::size_t>(view_.itemsize));
  return static_cast<dtype>(2 * sizes_below + (format[0] >= 'a' ? 1 : 2));
}

bool buffer::is_aligned() const {
  const auto alignment = static_cast<std::uintptr_t>(size_of(nd::part_type(type().value_or(dtype::uint8))));
  bool fits = view_.len == 0 || std::bit_cast<std::uintptr_t>(view_.buf) % alignment == 0;
  for (int axis = 0; axis < view_.ndim; ++axis)
    fits &= view_.shape[axis] < 2 || view_.strides[axis] % view_.itemsize == 0;
  return fits;
}

nd::layout buffer::layout() const {
  if (!is_aligned()) throw argument_error("an array's elements are not aligned, as in a packed record; pass a copy");
  nd::layout places{{view_.shape, view_.shape + view_.ndim}, {view_.strides, view_.strides + view_.ndim}};
  for (std::int64_t& stride : places.strides) stride /= view_.itemsize;
  return places;
}

}  // namespace ferry::python
