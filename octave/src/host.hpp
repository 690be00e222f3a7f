// Calls that the host answers. A device function takes the forms that it knows, and leaves the others to Octave's own,
// which also raises Octave's own errors for bad ones.
#pragma once

#include "functions.hpp"

namespace ferry::ocl {

/// Replaces each OCL matrix among the values by its copy on the host.
octave_value_list gathered(octave_value_list values);

/// Gathers the arguments, and gives the numeric results as OCL matrices. It warns once for each function, unless the
/// call is about scalars or an empty matrix.
octave_value_list through_host(const call& given);
/// The same, for a singular or non-finite matrix. There Octave's own warning is the one that the user needs.
octave_value_list quietly_through_host(const call& given);
/// Runs Octave's own function of that name on the OCL matrices themselves.
octave_value_list through_own_code(const call& given);

}  // namespace ferry::ocl
