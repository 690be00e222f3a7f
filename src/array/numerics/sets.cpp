// Sorting brings equal elements together, so each function works on the runs of a sorted array.
#include <limits>

#include <ferry/nd/indexing.hpp>
#include <ferry/nd/sets.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

array flattened(operand x) {
  const std::int64_t count = count_of(x.shape());
  return array(std::move(x)).reshape({count});
}

/// Reals that order the elements, the least significant first.
std::vector<array> sort_keys(const array& x, const set_rules& conventions) {
  if (!is_complex(x.type())) return {x};
  // All NaNs go last together. Adding zero gives equal numbers equal angles.
  const array z = where(isnan(x), std::numeric_limits<double>::quiet_NaN(), x + 0);
  // Numbers that differ may round to one magnitude and angle, so the parts still have the last word.
  if (conventions.orders_by_magnitude) return {imag(z), real(z), angle(z), abs(z)};
  return {imag(z), real(z)};
}

array are_same(const array& a, const array& b, const set_rules& conventions) {
  return conventions.nans_are_equal && a.type() >= dtype::float32 ? a == b || (isnan(a) && isnan(b)) : a == b;
}

/// Whether each element, or row, differs from the one before.
array starts_of_runs(const array& sorted, const set_rules& conventions) {
  const std::int64_t count = sorted.shape()[0];
  array starts = full({count}, true, sorted.device());
  if (count < 2) return starts;
  const array differs = !are_same(sorted.slice(0, 1, count - 1), sorted.slice(0, 0, count - 1), conventions);
  starts.slice(0, 1, count - 1).assign(sorted.rank() == 1 ? differs : reduce(fold::any, differs, {1}));
  return starts;
}

/// Elements of a vector, or rows of a matrix.
array entries_at(const array& x, const array& places) {
  if (x.rank() == 1) return elements_at(x, places);
  const std::int64_t width = x.shape()[1];
  return elements_at(x, places.reshape({places.size(), 1}) * width + iota({width}, x.device()));
}

/// A result that is left pending would keep alive all that it was picked from.
array settled(array x) {
  x.evaluate();
  return x;
}

/// Puts each value at its place. No place comes twice.
array placed_at(const array& places, const array& values) {
  const auto lock = lock_graph();
  const node_ptr target = operand(places).take();
  const node_ptr source = operand(values).take();
  const node_ptr result = fresh_node(source->type, row_major(target->shape), places.device());
  if (result->size() == 0) return to_array(result);
  fusion kernel(places.device(), target->shape, {target.get(), source.get()});
  kernel.begin_each(result->places);
  const symbol place = kernel.read(*target).real;
  store(result->memory->get(), place, kernel.read(*source));
  kernel.launch_each();
  return to_array(result);
}

/// The runs of equal elements of a vector, or of equal rows of a matrix.
class sorted_runs {
 public:
  sorted_runs(const array& x, const set_rules& conventions)
      : order_(arg_sort_rows(x.rank() == 1 ? x.reshape({x.size(), 1}) : x.alias(), conventions)),
        is_start_(starts_of_runs(entries_at(x, order_), conventions)),
        starts_(flat_nonzero(is_start_)),
        places(settled(elements_at(order_, conventions.takes_last ? ends() - 1 : starts_))),
        values(settled(entries_at(x, places))) {}

  array counts() const { return settled(ends() - starts_); }
  array inverse() const { return placed_at(order_, scan(fold::sum, cast(is_start_, dtype::int64), 0) - 1); }

 private:
  array ends() const {
    const array next = iota(starts_.shape(), starts_.device()) + 1;
    return where(next == starts_.size(), order_.size(), elements_at(starts_, minimum(next, starts_.size() - 1)));
  }

  array order_;
  array is_start_;
  array starts_;

 public:
  array places;
  array values;
};

array kept_where(const array& x, const array& is_kept) { return settled(elements_at(x, flat_nonzero(is_kept))); }

/// Complex numbers have no order to search in, so the two arrays are sorted as one.
array places_by_sorting(const array& x, const array& members, const set_rules& conventions) {
  const bool is_set_last = conventions.takes_last;
  const sorted_runs runs(is_set_last ? concatenate({x, members}) : concatenate({members, x}),
                         {conventions.nans_are_equal, is_set_last});
  const array run = runs.inverse().slice(0, is_set_last ? 0 : members.size(), x.size());
  const array place = elements_at(runs.places, run) - (is_set_last ? x.size() : 0);
  return where(place >= 0 && place < members.size(), place, -1);
}

}  // namespace

array arg_sort_rows(operand x, const set_rules& rules) {
  if (x.shape().size() != 2) refuse("sort", "the shape {} has no rows; give two axes", to_string(x.shape()));
  const array rows(std::move(x));
  std::optional<array> order;
  for (std::int64_t column = rows.shape()[1]; column-- > 0;) {
    for (const array& key : sort_keys(rows.at(1, column), rules))
      order = order ? settled(elements_at(*order, arg_sort(elements_at(key, *order)).places)) : arg_sort(key).places;
  }
  return order ? *order : iota({rows.shape()[0]}, rows.device());
}

array unique(operand x, const set_rules& rules) {
  const array flat = flattened(std::move(x));
  if (is_complex(flat.type())) return sorted_runs(flat, rules).values;
  const array sorted = sort(flat);
  return kept_where(sorted, starts_of_runs(sorted, rules));
}

unique_elements unique_all(operand x, const set_rules& rules) {
  const shape sizes = x.shape();
  const sorted_runs runs(flattened(std::move(x)), rules);
  return {runs.values, runs.places, runs.inverse().reshape(sizes), runs.counts()};
}

unique_elements unique_rows(operand x, const set_rules& rules) {
  if (x.shape().size() != 2) refuse("unique", "the shape {} has no rows; give two axes", to_string(x.shape()));
  const sorted_runs runs(array(std::move(x)), rules);
  return {runs.values, runs.places, runs.inverse(), runs.counts()};
}

array member_places(operand x, operand set, const set_rules& rules) {
  const array wanted(std::move(x));
  const array members = flattened(std::move(set));
  check_same_device("is_member", wanted, members);
  if (members.size() == 0 || wanted.size() == 0) return full(wanted.shape(), std::int64_t{-1}, wanted.device());
  if (is_complex(promote(wanted.type(), members.type())))
    return places_by_sorting(flattened(wanted), members, rules).reshape(wanted.shape());
  const auto [sorted, origins] = arg_sort(members);
  // A search among integers of the other sign would round them to doubles. One that wraps fails the exact test below.
  const bool are_integers = is_integer(wanted.type()) && is_integer(members.type());
  const array place = search_sorted(sorted, are_integers ? cast(wanted, members.type()) : wanted, rules.takes_last);
  const array near = clamped(place - rules.takes_last, 0, members.size() - 1);
  return where(are_same(wanted, elements_at(sorted, near), rules), elements_at(origins, near), -1);
}

array is_member(operand x, operand set, const set_rules& rules) {
  return settled(member_places(std::move(x), std::move(set), rules) >= 0);
}

combined_sets set_union(operand a, operand b, const set_rules& rules) {
  const std::int64_t count = count_of(a.shape());
  const sorted_runs runs(concatenate({flattened(std::move(a)), flattened(std::move(b))}), rules);
  return {runs.values, kept_where(runs.places, runs.places < count),
          kept_where(runs.places, runs.places >= count) - count};
}

combined_sets set_intersection(operand a, operand b, const set_rules& rules) {
  const dtype type = promote(a.type(), b.type());
  const sorted_runs runs(flattened(std::move(a)), rules);
  const array in_b = member_places(runs.values, std::move(b), rules);
  const array shared = flat_nonzero(in_b >= 0);
  return {cast(elements_at(runs.values, shared), type), elements_at(runs.places, shared), elements_at(in_b, shared)};
}

combined_sets set_difference(operand a, operand b, const set_rules& rules) {
  const sorted_runs runs(flattened(std::move(a)), rules);
  const array own = flat_nonzero(!is_member(runs.values, std::move(b), rules));
  return {elements_at(runs.values, own), elements_at(runs.places, own), full({0}, std::int64_t{0}, own.device())};
}

combined_sets set_symmetric_difference(operand a, operand b, const set_rules& rules) {
  const array first(std::move(a));
  const array second(std::move(b));
  const combined_sets only_a = set_difference(first, second, rules);
  const combined_sets only_b = set_difference(second, first, rules);
  return {unique(concatenate({only_a.values, only_b.values}), rules), only_a.places_in_a, only_b.places_in_a};
}

}  // namespace ferry::nd
