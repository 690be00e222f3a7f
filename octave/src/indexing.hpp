// Octave's rules for reading, assigning and deleting the elements that subscripts choose.
#pragma once

#include "matrix.hpp"

namespace ferry::ocl {

nd::array read_part(const nd::array& x, const octave_value_list& indices);
/// Writes in place, unless the matrix must grow or take the type of the value; then it gives the new one.
std::optional<nd::array> write_part(nd::array& x, const octave_value_list& indices, const nd::array& value);
/// What `x(indices) = []` leaves.
nd::array without(const nd::array& x, const octave_value_list& indices);
/// Cut, or padded with zeros.
nd::array resized(const nd::array& x, const dim_vector& dims);

}  // namespace ferry::ocl
