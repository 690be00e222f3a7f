// What all parts of the module ferry._core share: the release of the GIL, and the list of those parts.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "runtime/devices/interrupts.hpp"

namespace ferry::python {

namespace nb = nanobind;

/// Whether the program has replaced the handler of SIGINT that raises KeyboardInterrupt. It needs the GIL.
bool handles_ctrl_c();

/// Releases the GIL, and lets Ctrl-C stop a kernel. Every call that may wait for a device or for an array's lock needs
/// one.
struct released_scope {
  const bool has_own_handler = handles_ctrl_c();
  const nb::gil_scoped_release unlocked;
  const runtime::interruptible_call interruptible{has_own_handler};
};
using without_gil = nb::call_guard<released_scope>;

template <class Work>
auto released(const Work& work) {
  const released_scope unlocked;
  return work();
}

void bind_arrays(nb::module_& core);
void bind_dlpack(nb::module_& core);
void bind_linalg(nb::module_& core);
void bind_loops(nb::module_& core);
void bind_native(nb::module_& core);
void bind_numerics(nb::module_& core);
void bind_programs(nb::module_& core);
void bind_residents(nb::module_& core);
void bind_translation(nb::module_& core);

}  // namespace ferry::python
