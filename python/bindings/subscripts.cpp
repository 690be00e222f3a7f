#include "subscripts.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include <ferry/nd/indexing.hpp>

namespace ferry::python {
namespace {

std::span<PyObject* const> parts_of_key(PyObject* const& key) {
  if (!PyTuple_Check(key)) return {&key, 1};
  return {PySequence_Fast_ITEMS(key), static_cast<std::size_t>(PyTuple_GET_SIZE(key))};
}

bool takes_an_axis(PyObject* part) { return PyLong_CheckExact(part) || PySlice_Check(part); }

std::int64_t place_on_axis(PyObject* part, std::size_t axis, std::int64_t size) {
  int overflows = 0;
  const std::int64_t index = PyLong_AsLongLongAndOverflow(part, &overflows);
  if (overflows == 0 && index >= -size && index < size) return index < 0 ? index + size : index;
  throw index_error(fmt::format("index {} is outside axis {}, whose size is {}", nb::str(part).c_str(), axis, size));
}

}  // namespace

std::optional<nd::array> basic_view(const nd::array& x, nb::handle key) {
  PyObject* const whole_key = key.ptr();
  const std::span parts = parts_of_key(whole_key);
  const auto used = static_cast<std::size_t>(std::ranges::count_if(parts, takes_an_axis));
  const auto ellipses = static_cast<std::size_t>(std::ranges::count(parts, Py_Ellipsis));
  if (used + ellipses + std::ranges::count(parts, Py_None) < parts.size()) return std::nullopt;
  const nd::layout& all = x.layout();
  if (used > all.shape.size() || ellipses > 1) {
    throw index_error(fmt::format("there are too many indices for the shape {}; give at most one for each axis",
                                  nd::to_string(all.shape)));
  }
  nd::layout view{.offset = all.offset};
  const auto add_axis = [&](std::int64_t size, std::int64_t stride) {
    view.shape.push_back(size);
    view.strides.push_back(stride);
  };
  std::size_t axis = 0;
  const auto keep_axes_before = [&](std::size_t end) {
    for (; axis < end; ++axis) add_axis(all.shape[axis], all.strides[axis]);
  };
  for (PyObject* part : parts) {
    if (part == Py_Ellipsis) {
      keep_axes_before(axis + all.shape.size() - used);
    } else if (part == Py_None) {
      add_axis(1, 0);
    } else if (PySlice_Check(part)) {
      const auto [first, stop, step, count] = nb::borrow<nb::slice>(part).compute(all.shape[axis]);
      if (count > 0) view.offset += first * all.strides[axis];
      add_axis(static_cast<std::int64_t>(count), all.strides[axis] * (count > 1 ? step : 1));
      ++axis;
    } else {
      view.offset += place_on_axis(part, axis, all.shape[axis]) * all.strides[axis];
      ++axis;
    }
  }
  keep_axes_before(all.shape.size());
  return x.with_layout(std::move(view));
}

std::optional<nd::array> basic_read(const nd::array& x, nb::handle key) {
  std::optional<nd::array> view = basic_view(x, key);
  PyObject* const whole_key = key.ptr();
  if (!view || view->rank() > 0 || std::ranges::count(parts_of_key(whole_key), Py_Ellipsis) > 0) return view;
  return released([&] { return nd::array(*view); });
}

}  // namespace ferry::python
