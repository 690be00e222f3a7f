// The host's values of complex functions where a part of the argument is infinite. The translator's give NaNs there.
#pragma once

#include <string_view>

#include <ferry/nd/elementwise.hpp>

namespace ferry::ocl::arrayfun {

/// `plain` is the translator's value of that function at `z`.
nd::array with_limits(std::string_view function, const nd::array& z, const nd::array& plain);

}  // namespace ferry::ocl::arrayfun
