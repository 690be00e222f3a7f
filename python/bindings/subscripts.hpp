// NumPy's basic indexing. It is here, and not in Python, because loops over slices spend much of their time in it.
#pragma once

#include <optional>

#include <ferry/nd/array.hpp>

#include "bindings.hpp"

namespace ferry::python {

/// The view x[key]. Nothing unless the key is made only of plain ints, slices, None and one Ellipsis.
std::optional<nd::array> basic_view(const nd::array& x, nb::handle key);
/// The same, but one element that is named without an Ellipsis is a copy, so that swaps work.
std::optional<nd::array> basic_read(const nd::array& x, nb::handle key);

}  // namespace ferry::python
