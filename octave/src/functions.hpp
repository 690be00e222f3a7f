// What the package's m-files call, by name.
#pragma once

#include <functional>
#include <map>

#include "matrix.hpp"

namespace ferry::ocl {

/// One call of a function from Octave, with helpers that read its arguments. Positions count from zero.
struct call {
  const octave_value& operator[](int position) const { return arguments(position); }
  int count() const { return static_cast<int>(arguments.length()); }
  /// Raises unless there are so many arguments.
  void expect(int least, int most) const;
  /// Whether the argument is there, and not [].
  bool has(int position) const { return position < count() && !arguments(position).isempty(); }
  /// Reads a DIM argument, and counts it from zero. Its default is the first dimension of `of` that is not 1.
  int dimension(int position, const octave_value& of) const;
  /// The same, but it gives nothing for a DIM that is invalid or past the last, so the host can take the call.
  std::optional<int> valid_dimension(int position, const octave_value& of) const;
  /// None unless the argument is one whole number.
  std::optional<std::int64_t> whole_number(int position) const;
  /// Empty unless the argument is text.
  std::string word(int position) const;

  std::string name;
  octave_value_list arguments;
  int results;
};

using function_table = std::map<std::string, std::function<octave_value_list(const call&)>>;

void add_arrayfun(function_table& all);
void add_bit_functions(function_table& all);
void add_constructors(function_table& all);
void add_context_functions(function_table& all);
void add_device_functions(function_table& all);
void add_elementwise_functions(function_table& all);
void add_fourier_transforms(function_table& all);
void add_host_functions(function_table& all);
void add_linear_algebra(function_table& all);
void add_matrix_functions(function_table& all);
void add_program_functions(function_table& all);
void add_random_functions(function_table& all);
void add_reductions(function_table& all);
void add_set_functions(function_table& all);
void add_signal_functions(function_table& all);
void add_statistics(function_table& all);

/// Reads a size that is written `n`, `m, n, ...` or `[m, n, ...]`, in the arguments from `first` to `end`.
dim_vector sizes_in(const call& given, int first, int end);

void register_program_type(octave::type_info& types);

/// A matrix with at least so many dimensions, and the axis that stands for one of them.
struct along {
  along(const nd::array& elements, int dimension);
  std::int64_t length() const { return x.shape().end()[axis]; }

  nd::array x;
  int axis;
};

}  // namespace ferry::ocl
