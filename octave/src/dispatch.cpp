#include "dispatch.hpp"

#include <cmath>

#include "complex_arithmetic.hpp"
#include "forms.hpp"
#include "functions.hpp"
#include "ocl_matrix.hpp"
#include "operators.hpp"

namespace ferry::ocl {

void call::expect(int least, int most) const {
  if (count() < least || count() > most)
    ::error("Invalid call to %s, with %d arguments; see `help %s`", name.c_str(), count(), name.c_str());
}

int call::dimension(int position, const octave_value& of) const {
  if (!has(position)) return of.dims().first_non_singleton();
  if (arguments(position).is_string() || arguments(position).numel() != 1)
    ::error("%s: DIM must be one number here; gather the matrix for other forms", name.c_str());
  const double given = arguments(position).xdouble_value("%s: DIM must be a valid dimension", name.c_str());
  if (given < 1 || given != std::floor(given)) ::error("%s: DIM must be a valid dimension", name.c_str());
  return static_cast<int>(std::min<double>(given - 1, of.ndims()));
}

std::optional<int> call::valid_dimension(int position, const octave_value& of) const {
  if (position >= count()) return of.dims().first_non_singleton();
  const std::int64_t given = whole_number(position).value_or(0);
  return given >= 1 && given <= of.ndims() ? std::optional(static_cast<int>(given - 1)) : std::nullopt;
}

std::optional<std::int64_t> call::whole_number(int position) const {
  if (position >= count() || !is_full_matrix(arguments(position))) return std::nullopt;
  if (arguments(position).numel() != 1 || arguments(position).iscomplex()) return std::nullopt;
  const double given = arguments(position).double_value();
  if (given != std::floor(given) || std::abs(given) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(given);
}

std::string call::word(int position) const {
  return position < count() && arguments(position).is_string() ? arguments(position).string_value() : "";
}

along::along(const nd::array& elements, int dimension)
    : x(dimension < elements.rank() ? elements.alias()
                                    : elements.reshape(to_shape(to_dims(elements.shape()).redim(dimension + 1)))),
      axis(-1 - dimension) {}

namespace {

function_table install(octave::type_info& types) {
  ocl_matrix::register_types(types);
  register_operators(types);
  register_program_type(types);
  function_table all;
  for (const auto add :
       {add_bit_functions, add_constructors, add_context_functions, add_device_functions, add_elementwise_functions,
        add_fourier_transforms, add_host_functions, add_linear_algebra, add_matrix_functions, add_program_functions,
        add_random_functions, add_reductions, add_set_functions, add_signal_functions, add_statistics})
    add(all);
  add_arrayfun(all);
  narrow_arguments(all);
  keep_sparse_results(all);
  return all;
}

}  // namespace

octave_value_list dispatch(octave::type_info& types, const octave_value_list& given, int results) {
  static const function_table& functions = *new function_table(install(types));
  if (given.empty()) return {};
  const call asked{given(0).string_value(), given.slice(1, given.length() - 1), results};
  const auto found = functions.find(asked.name);
  if (found == functions.end()) ::error("ocl: there is no function '%s'", asked.name.c_str());
  return guarded([&] { return found->second(asked); });
}

}  // namespace ferry::ocl
