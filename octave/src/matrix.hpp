// An OCL matrix is a row-major nd::array whose shape is Octave's reversed. Broadcasting then lines up as Octave's does.
#pragma once

#include <optional>

#include <ferry/nd.hpp>
#include "context.hpp"
#include "ctrl_c.hpp"
#include "octave_api.hpp"

namespace ferry::ocl {

nd::shape to_shape(const dim_vector& dims);
dim_vector to_dims(const nd::shape& sizes);

/// Octave's name for the class of such elements.
std::string class_of(dtype type);
/// Undoes class_of(), and also knows `double_complex` and `single_complex`. It raises for any other name.
dtype type_named(const std::string& name);

bool is_ocl(const octave_base_value& value);
inline bool is_ocl(const octave_value& value) { return is_ocl(value.get_rep()); }
inline octave_value shared(const octave_base_value& value) {
  return octave_value(const_cast<octave_base_value*>(&value), true);
}
/// Whether it holds numbers or truths, is not sparse, and has elements.
inline bool is_full_matrix(const octave_value& value) {
  return (value.isnumeric() || value.islogical()) && !value.issparse() && !value.isempty();
}
inline bool is_vector(const octave_value& value) { return value.dims().isvector(); }
/// A full vector or scalar.
inline bool is_line(const octave_value& x) { return is_full_matrix(x) && (is_vector(x) || x.numel() == 1); }
/// Raises if its context was destroyed.
const nd::array& elements_in(const octave_base_value& matrix);
/// The type that Octave's doubles get: float32 on a device that has none.
dtype usual_real();
/// How an OCL matrix is stored, or a host one would be. A mask holds 0 and 1 in the type that its class names.
dtype type_of(const octave_value& value);
/// What its values count as: bool for a mask, whatever its class.
inline dtype value_type_of(const octave_value& value) { return value.islogical() ? dtype::boolean : type_of(value); }
/// Gives a view of an OCL matrix's elements, or uploads those of a host matrix.
nd::array elements_of(const octave_value& value);
/// The same, but a mask becomes doubles, as it does in arithmetic.
nd::array numbers_of(const octave_value& value);
/// The same, but integers become doubles too.
nd::array floats_of(const octave_value& value);
/// The type in which a function of floats computes: single if any is, and complex if any is.
dtype float_type_of(std::initializer_list<octave_value> values);
/// Gives the elements with the rows as the first axis, which is how the core's linear algebra takes a matrix.
nd::array matrix_of(const octave_value& value, dtype type);
nd::array identity(const dim_vector& dims, dtype type);
/// Whether no element is zero. It waits for the device.
bool holds_everywhere(const nd::array& truth);
/// On the host a result without imaginary parts is real, and so is ordered by value. This tells without waiting.
nd::array is_all_real(const nd::operand& elements);
/// The real parts, if there are no others. It waits for a complex matrix.
nd::array narrowed(const nd::array& elements);
/// The same for a value as the host would hold it, so what wrap_complex() made stays complex.
octave_value narrowed(const octave_value& value);

/// Converts a host value to a full matrix of that type, with Octave's rounding and saturation.
octave_value host_as(dtype type, const octave_value& host);
/// Its bytes, while the value lives. It must be what host_as gave.
const void* bytes_of(const octave_value& host);
nd::array upload(dtype type, const octave_value& host);
/// The result stays a matrix of that type. Octave itself would narrow it to a scalar, or to reals.
octave_value download(const nd::array& elements);
/// Whether each element is not zero, as a logical matrix.
octave_value download_truth(const nd::array& elements);
/// As Octave converts: integers round and saturate.
nd::array convert(const nd::array& elements, dtype type);
/// Converts the elements of an OCL matrix or a host one in that way.
nd::array elements_as(dtype type, const octave_value& value);

octave_value wrap(nd::array elements, bool is_logical = false);
/// For what the host would keep complex even without imaginary parts, as it does the result of `complex`.
octave_value wrap_complex(nd::array elements);
/// How Octave stores a matrix. All but the first leave zeros out, and those are no factors in a product. Saved files
/// hold these numbers.
enum class form : std::uint8_t { full, diagonal, permutation, sparse };
/// That of a host matrix, or the one in which the host would hold an OCL matrix.
form form_of(const octave_value& value);
inline bool is_diagonal(const octave_value& value) { return form_of(value) == form::diagonal; }
/// Gives an OCL matrix that form, if the host has it for the class and the size. The elements must fit it.
octave_value in_form(form wanted, const octave_value& matrix);
/// Makes a mask, whose zeros and ones are stored in the class of `like`.
octave_value wrap_truth(const nd::array& truth, dtype like);
/// Undoes matrix_of().
octave_value wrap_matrix(const nd::array& matrix);
/// Turns places from zero into indices from one, which are doubles as on the host.
octave_value wrap_places(const nd::array& places);
/// Computes the elements now, so that a lack of memory raises here and not at their first use.
octave_value wrap_stored(nd::array elements);

/// Turns Ferry's errors into Octave's, and lets Ctrl-C stop a kernel. Work on plain numbers alone goes to the
/// context's device too.
template <class Work>
auto guarded(const Work& work) {
  try {
    const stoppable_call stoppable;
    std::optional<device_scope> scope;
    if (context_id() != 0) scope.emplace(context_device());
    return work();
  } catch (const octave::execution_exception&) {
    throw;
  } catch (const std::runtime_error& failed) {  // any other would end Octave
    octave_quit();                              // after Ctrl-C this throws, so that `try` does not catch it
    ::error("ocl: %s", failed.what());
  }
}

}  // namespace ferry::ocl
