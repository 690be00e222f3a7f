// Diagonal, permutation and sparse matrices. An OCL matrix is stored in full, but knows the form that the host would
// give it, since the zeros that a form leaves out spread no Inf or NaN.
#pragma once

#include "functions.hpp"

namespace ferry::ocl {

/// Converts a gathered matrix, whose elements fit the form.
octave_value host_in_form(form wanted, const octave_value& host);

/// The form after a reshape, or an assignment to elements.
form form_of_rearranged(const octave_value& matrix);
/// The form of `matrix(indices)`, which are valid.
form form_of_part(const octave_value& matrix, const octave_value_list& indices);

// These give a result that was computed in full the host's form, and restore the zeros that this form leaves out.
octave_value as_result_of(octave_value::binary_op op, const octave_value& left, const octave_value& right,
                          const octave_value& full);
octave_value as_result_of(octave_value::unary_op op, const octave_value& given, const octave_value& full);
octave_value as_mapped(std::string_view function, const octave_value& given, const octave_value& full);
octave_value diagonal_part(const octave_value& full);
/// Makes the functions that give a sparse result of a sparse argument on the host do so here.
void keep_sparse_results(function_table& all);

/// The elements in that type, though real ones stay real.
nd::array factor_as(dtype type, const octave_value& factor);
/// A matrix product that skips the zeros which a form leaves out. None if a full product is as good.
std::optional<nd::array> product_by_entries(const octave_value& left, const octave_value& right, dtype type);
octave_value kronecker_product(const octave_value& left, const octave_value& right);
octave_value inverse_permutation(const octave_value& permutation);

}  // namespace ferry::ocl
