#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace ferry::python {

namespace nb = nanobind;

/// Every call that may wait for a device or for the arrays' lock runs so.
using without_gil = nb::call_guard<nb::gil_scoped_release>;

template <class Work>
auto released(const Work& work) {
  const nb::gil_scoped_release unlocked;
  return work();
}

void bind_arrays(nb::module_& core);
void bind_dlpack(nb::module_& core);
void bind_loops(nb::module_& core);
void bind_programs(nb::module_& core);
void bind_residents(nb::module_& core);
void bind_translation(nb::module_& core);

}  // namespace ferry::python
