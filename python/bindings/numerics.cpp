// The numerics of <ferry/nd/>, as they are. The package gives them NumPy's names and conventions.
#include <tuple>

#include <nanobind/stl/tuple.h>

#include <ferry/nd.hpp>

#include "values.hpp"

namespace ferry::python {
namespace {

using nd::array;
using axis_list = const std::vector<int>&;
using given_rules = std::tuple<bool, bool, bool>;

nd::nans nan_rule(bool skips) { return skips ? nd::nans::skip : nd::nans::propagate; }

std::optional<nd::operand> unless_none(const array* x) {
  return x == nullptr ? std::nullopt : std::optional<nd::operand>(*x);
}

nd::set_rules as_rules(const given_rules& given) {
  return {std::get<0>(given), std::get<1>(given), std::get<2>(given)};
}

array for_python(array x) { return x; }
auto for_python(nd::unique_elements found) {
  return std::tuple(std::move(found.values), std::move(found.places), std::move(found.inverse),
                    std::move(found.counts));
}
auto for_python(nd::combined_sets found) {
  return std::tuple(std::move(found.values), std::move(found.places_in_a), std::move(found.places_in_b));
}

template <auto Function>
auto of_one_set(const array& x, const given_rules& rules) {
  return for_python(Function(x, as_rules(rules)));
}

template <auto Function>
auto of_two_sets(const array& a, const array& b, const given_rules& rules) {
  return for_python(Function(a, b, as_rules(rules)));
}

/// The function, with an Array for each operand and a number for each enumerator.
template <class T>
using passed_as =
    std::conditional_t<std::is_same_v<T, nd::operand>, const array&, std::conditional_t<std::is_enum_v<T>, int, T>>;
template <class... Parameter>
void bind_plain(nb::module_& core, const char* name, array (*function)(Parameter...)) {
  core.def(
      name, [function](passed_as<Parameter>... given) { return function(static_cast<Parameter>(given)...); },
      without_gil());
}

void bind_statistics(nb::module_& core) {
  bind_plain(core, "nan_reduce", nd::nan_reduce);
  bind_plain(core, "nan_scan", nd::nan_scan);
  bind_plain(core, "weighted_mean", nd::weighted_mean);
  bind_plain(core, "correlation_coefficients", nd::correlation_coefficients);
  bind_plain(core, "vector_norm", nd::vector_norm);
  bind_plain(core, "matrix_norm", nd::matrix_norm);
  core.def(
      "mean",
      [](const array& x, axis_list axes, bool keep, bool skips) { return nd::mean(x, axes, keep, nan_rule(skips)); },
      without_gil());
  core.def(
      "variance",
      [](const array& x, axis_list axes, double correction, bool keep, bool skips) {
        return nd::variance(x, axes, correction, keep, nan_rule(skips));
      },
      without_gil());
  core.def(
      "covariance",
      [](const array& x, double correction, const array* frequencies, const array* weights) {
        return nd::covariance(x, correction, unless_none(frequencies), unless_none(weights));
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), without_gil());
  core.def(
      "quantile",
      [](const array& x, const std::vector<double>& probabilities, axis_list axes, int method, bool keep, bool skips) {
        return nd::quantile(x, probabilities, axes, static_cast<nd::quantile_method>(method), keep, nan_rule(skips));
      },
      without_gil());
  core.def(
      "median",
      [](const array& x, axis_list axes, bool keep, bool skips) { return nd::median(x, axes, keep, nan_rule(skips)); },
      without_gil());
}

void bind_tallies(nb::module_& core) {
  core.def("scatter_reduce",
           [](int how, array& to, const std::vector<const array*>& indices, nb::handle values, int axis) {
             const array_or_number given(values);
             released([&] {
               std::vector<nd::operand> all;
               all.reserve(indices.size());
               for (const array* each : indices) all.emplace_back(*each);
               nd::scatter_reduce(static_cast<nd::fold>(how), to, std::move(all), given.get(), axis);
             });
           });
  bind_plain(core, "equal_bin_edges", nd::equal_bin_edges);
  bind_plain(core, "bin_numbers", nd::bin_numbers);
  core.def(
      "bin_count",
      [](const array& numbers, std::int64_t bins, const array* weights) {
        return nd::bin_count(numbers, bins, unless_none(weights));
      },
      nb::arg(), nb::arg(), nb::arg().none(), without_gil());
  core.def(
      "histogram",
      [](const array& x, const array& edges, const array* weights) {
        return nd::histogram(x, edges, unless_none(weights));
      },
      nb::arg(), nb::arg(), nb::arg().none(), without_gil());
  core.def(
      "equal_histogram",
      [](const array& x, double low, double high, std::int64_t bins, const array* weights) {
        return nd::histogram(x, low, high, bins, unless_none(weights));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), without_gil());
}

void bind_sets(nb::module_& core) {
  core.def("unique", of_one_set<nd::unique>, without_gil());
  core.def("unique_all", of_one_set<nd::unique_all>, without_gil());
  core.def("unique_rows", of_one_set<nd::unique_rows>, without_gil());
  core.def("is_member", of_two_sets<nd::is_member>, without_gil());
  core.def("set_union", of_two_sets<nd::set_union>, without_gil());
  core.def("set_intersection", of_two_sets<nd::set_intersection>, without_gil());
  core.def("set_symmetric_difference", of_two_sets<nd::set_symmetric_difference>, without_gil());
}

void bind_signals(nb::module_& core) {
  bind_plain(
      core, "convolve", +[](nd::operand x, nd::operand taps, nd::convolution_part part) {
        return nd::convolve(std::move(x), std::move(taps), part);
      });
  bind_plain(core, "correlate", nd::correlate);
  core.def(
      "interpolate",
      [](const array& x, const array& points, const array& values, nb::handle below, nb::handle above,
         bool extrapolates) {
        const auto low = below.is_none() ? std::nullopt : std::optional<array_or_number>(below);
        const auto high = above.is_none() ? std::nullopt : std::optional<array_or_number>(above);
        return released([&] {
          nd::outside_values outside{.extrapolates = extrapolates};
          if (low) outside.below = low->get();
          if (high) outside.above = high->get();
          return nd::interpolate(x, points, values, outside);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
  core.def("evaluate_polynomial", [](const array& coefficients, nb::handle x) {
    const array_or_number given(x);
    return released([&] { return nd::evaluate_polynomial(coefficients, given.get()); });
  });
  core.def("pad", [](const array& x, const nd::shape& before, const nd::shape& after, int how, nb::handle value) {
    const array_or_number given(value);
    return released([&] { return nd::pad(x, before, after, static_cast<nd::padding>(how), given.get()); });
  });
}

void bind_matrices(nb::module_& core) {
  bind_plain(core, "diagonal", nd::diagonal);
  bind_plain(core, "diagonal_matrix", nd::diagonal_matrix);
  bind_plain(core, "lower_triangle", nd::lower_triangle);
  bind_plain(core, "upper_triangle", nd::upper_triangle);
  bind_plain(core, "outer", nd::outer);
  bind_plain(core, "kronecker", nd::kronecker);
  bind_plain(core, "cross", nd::cross);
  bind_plain(core, "einsum", nd::einsum);
}

void bind_random(nb::module_& core) {
  core.def("random_integers", [](random::philox& stream, const nd::shape& sizes, nb::handle lowest, nb::handle highest,
                                 int type, const device& home) {
    const nd::scalar low = to_scalar(lowest).value_or(0.5);
    const nd::scalar high = to_scalar(highest).value_or(0.5);
    const nd::scalar held = low.to(static_cast<dtype>(type));
    if (low.type() >= dtype::float32 || held.as<double>() != low.as<double>()) {
      throw argument_error("random_integers: the lowest does not fit " + std::string(to_string(held.type())) +
                           "; give an integer that does");
    }
    return released([&] { return nd::random_integers(stream, sizes, held, high, home); });
  });
  bind_plain(core, "random_permutation", nd::random_permutation);
}

}  // namespace

void bind_numerics(nb::module_& core) {
  bind_statistics(core);
  bind_tallies(core);
  bind_sets(core);
  bind_signals(core);
  bind_matrices(core);
  bind_random(core);
}

}  // namespace ferry::python
