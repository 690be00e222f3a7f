// Functions that make OCL matrices, and fetch them.
#include <octave/unwind-prot.h>

#include <cmath>

#include "context.hpp"
#include "functions.hpp"
#include "host.hpp"
#include "ocl_matrix.hpp"

namespace ferry::ocl {
namespace {

octave_value to_device(const call& given) {
  given.expect(1, 1);
  if (given[0].is_string()) ::error("%s: text cannot become an OCL matrix; convert it with double", given.name.c_str());
  if (is_ocl(given[0])) return given[0];
  const nd::array elements = elements_of(given[0]);
  return in_form(form_of(given[0]),
                 given[0].iscomplex() ? wrap_complex(elements) : wrap(elements, given[0].islogical()));
}

octave_value to_class(const call& given) {
  given.expect(1, 1);
  const dtype real = type_named(given.name.substr(4));
  const dtype type = given[0].iscomplex() && is_real(real) ? nd::promote(real, dtype::complex64) : real;
  return in_form(form_of(given[0]), wrap(elements_as(type, is_integer(type) ? narrowed(given[0]) : given[0])));
}

octave_value_list to_host(const call& given) {
  given.expect(1, std::max(given.count(), 1));
  if (given.results > given.count())
    ::error("%s: %d results were asked of %d arguments; give one for each", given.name.c_str(), given.results,
            given.count());
  const octave_value_list wanted = given.arguments.slice(0, std::max(given.results, 1));
  std::vector<const nd::array*> together;
  for (int k = 0; k < wanted.length(); ++k) {
    if (is_ocl(wanted(k))) together.push_back(&elements_in(wanted(k).get_rep()));
  }
  if (together.size() > 1) nd::evaluate(together);  // so that they share a kernel
  return gathered(wanted);
}

octave_value filled(const call& given) {
  const bool has_class = given.count() > 0 && given[given.count() - 1].is_string();
  const dtype type = has_class ? type_named(given[given.count() - 1].string_value()) : dtype::float64;
  const nd::shape sizes = to_shape(sizes_in(given, 0, given.count() - (has_class ? 1 : 0)));
  const device& home = context_device();
  if (given.name != "ocl_eye") return wrap_stored(nd::full(sizes, nd::scalar(given.name == "ocl_ones").to(type), home));
  if (sizes.size() > 2) ::error("ocl_eye: an identity matrix has two dimensions; give two sizes");
  return in_form(form::diagonal, wrap_stored(identity(to_dims(sizes), type)));
}

octave_value spaced(const call& given) {
  given.expect(2, 3);
  for (int k = 0; k < given.count(); ++k) {
    if (given[k].numel() != 1 || given[k].iscomplex())
      ::error("%s: argument %d must be a real scalar", given.name.c_str(), k + 1);
  }
  const bool is_linear = given.name == "ocl_linspace";
  const double first = given[0].double_value();
  const double last = !is_linear && given[1].double_value() == M_PI ? std::log10(M_PI) : given[1].double_value();
  const std::int64_t count = std::max<std::int64_t>(given.count() > 2 ? given[2].idx_type_value()
                                                    : is_linear       ? 100
                                                                      : 50,
                                                    1);
  const nd::array steps = nd::iota({count, 1}, context_device());
  const double step = first == last ? 0 : (last - first) / static_cast<double>(count - 1);
  const nd::array values = nd::where(steps == count - 1, last, steps * step + first);
  return wrap_stored(is_linear ? values : nd::pow(10.0, values));
}

octave_value repeated(const call& given) {
  // Octave has its own readings of an empty count, and of a matrix of them.
  for (int k = 1; k < given.count(); ++k) {
    if (given[k].numel() != 1 && (given.count() > 3 || !is_line(given[k]))) return through_own_code(given)(0);
  }
  const dim_vector times = sizes_in(given, 1, given.count());
  const int rank = std::max<int>(times.ndims(), given[0].ndims());
  const nd::shape own = to_shape(given[0].dims().redim(rank));
  const nd::shape copies = to_shape(times.redim(rank));
  nd::shape apart;
  nd::shape spread;
  nd::shape joined;
  for (int axis = 0; axis < rank; ++axis) {
    apart.insert(apart.end(), {1, own[axis]});
    spread.insert(spread.end(), {copies[axis], own[axis]});
  }
  nd::count_of(spread);
  for (int axis = 0; axis < rank; ++axis) joined.push_back(copies[axis] * own[axis]);
  return wrap(elements_of(given[0]).reshape(apart).broadcast_to(spread).reshape(joined), given[0].islogical());
}

octave_value_list grids(const call& given) {
  const int count = given.count() == 1 ? std::max(given.results, given.name == "ndgrid" ? 1 : 2) : given.count();
  if (given.results > count)
    ::error("%s: %d results were asked of %d vectors; give one for each", given.name.c_str(), given.results, count);
  const auto vector = [&](int k) { return given[given.count() == 1 ? 0 : k]; };
  const auto axis_of = [&](int k) { return count - 1 - (given.name == "meshgrid" && k < 2 ? 1 - k : k); };
  nd::shape sizes(count);
  for (int k = 0; k < count; ++k) sizes[axis_of(k)] = vector(k).numel();
  octave_value_list all(std::max(given.results, 1));
  for (int k = 0; k < all.length(); ++k) {
    nd::shape line(count, 1);
    line[axis_of(k)] = vector(k).numel();
    all(k) = wrap(elements_of(vector(k)).reshape(line).broadcast_to(sizes), vector(k).islogical());
  }
  return all;
}

octave_value_list joined(const call& given) {
  const octave::unwind_protect_var<bool> restores(ocl_matrix::is_joining, true);
  return through_own_code(given);
}

}  // namespace

dim_vector sizes_in(const call& given, int first, int end) {
  std::vector<double> all;
  for (int k = first; k < end; ++k) {
    const NDArray part = given[k].xarray_value("%s: sizes must be numbers", given.name.c_str());
    all.insert(all.end(), part.data(), part.data() + part.numel());
  }
  if (all.empty()) ::error("%s: no size was given; see `help %s`", given.name.c_str(), given.name.c_str());
  if (all.size() == 1) all.push_back(all[0]);
  nd::shape sizes;
  for (const double size : all) {
    if (size != std::floor(size) || size > 0x1p62)
      ::error("%s: sizes must be whole numbers, unlike %g", given.name.c_str(), size);
    sizes.insert(sizes.begin(), static_cast<std::int64_t>(std::max(size, 0.0)));
  }
  nd::count_of(sizes);
  return to_dims(sizes);
}

void add_constructors(function_table& all) {
  all["oclArray"] = all["gpuArray"] = to_device;
  all["ocl_to_octave"] = all["gather"] = to_host;
  for (int k = static_cast<int>(dtype::int8); k <= static_cast<int>(dtype::float64); ++k)
    all["ocl_" + class_of(static_cast<dtype>(k))] = to_class;
  all["ocl_ones"] = all["ocl_zeros"] = all["ocl_eye"] = filled;
  all["ocl_linspace"] = all["ocl_logspace"] = spaced;
  all["cat"] = all["horzcat"] = all["vertcat"] = joined;
  all["repmat"] = repeated;
  all["full"] = [](const call& given) {
    given.expect(1, 1);
    return form_of(given[0]) == form::full ? given[0] : wrap(elements_of(given[0]), given[0].islogical());
  };
  all["ndgrid"] = all["meshgrid"] = grids;
  all["as_index"] = [](const call& given) {
    given.expect(1, 1);
    return wrap(convert(nd::real(elements_of(given[0])), dtype::int64));
  };
}

}  // namespace ferry::ocl
