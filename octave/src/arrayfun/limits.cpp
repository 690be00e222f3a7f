#include "limits.hpp"

#include <limits>

namespace ferry::ocl::arrayfun {

nd::array with_limits(std::string_view function, const nd::array& z, const nd::array& plain) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const nd::array x = nd::real(z);
  const nd::array y = nd::imag(z);
  // Where it is used, it is a NaN, since one part is infinite.
  const nd::array unknown = (x - x) + (y - y);
  const nd::array is_far_across = nd::isinf(x) && !nd::isfinite(y);
  const nd::array is_far_up = nd::isinf(y) && !nd::isfinite(x);
  const nd::array pole = nd::complex(infinity, unknown);
  if (function == "sqrt") return nd::where(nd::isinf(y), nd::complex(infinity, y), plain);
  if (function == "exp" || function == "expm1")
    return nd::where(is_far_across, nd::where(x > 0, pole, function == "exp" ? 0 : -1), plain);
  if (function == "sinh" || function == "cosh") return nd::where(is_far_across, pole, plain);
  if (function == "tanh") return nd::where(is_far_across, nd::sign(x), plain);
  if (function == "sin") return nd::where(is_far_up, nd::complex(unknown, infinity), plain);
  if (function == "cos") return nd::where(is_far_up, pole, plain);
  if (function == "tan") return nd::where(is_far_up, nd::complex(0, nd::sign(y)), plain);
  if (function == "atan") return nd::where(is_far_up && nd::isnan(x), nd::complex(x, 0), plain);
  if (function == "atanh") return nd::where(is_far_across && nd::isnan(y), nd::complex(0, y), plain);
  return plain;
}

}  // namespace ferry::ocl::arrayfun
