// unique, sortrows, and matrices as sets. The options that the core lacks run as Octave's m-files, on these.
#include "host.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

constexpr nd::set_rules first_of_equals{.orders_by_magnitude = true};
constexpr nd::set_rules last_of_equals{.takes_last = true, .orders_by_magnitude = true};

octave_value wrap_line(const array& values, bool is_row, bool is_logical) {
  return wrap(is_row ? values.reshape({values.size(), 1}) : values.alias(), is_logical);
}

bool is_row(const octave_value& x) { return x.ndims() == 2 && x.rows() == 1; }

octave_value_list unique(const call& given) {
  if (given.count() == 0 || !is_full_matrix(given[0]) || given[0].numel() == 1) return through_host(given);
  const bool by_rows = given.word(1) == "rows" || given.word(2) == "rows";
  const std::string option = given.word(given.word(1) == "rows" ? 2 : 1);
  const bool is_stable = option == "stable";
  const bool has_option = is_stable || option == "sorted" || option == "first" || option == "last";
  if (given.count() != 1 + (by_rows ? 1 : 0) + (has_option ? 1 : 0) || (is_stable && given.results > 2) ||
      (by_rows && given[0].ndims() > 2))
    return through_host(given);

  const array x = elements_of(narrowed(given[0]));
  const auto shaped = [&](const array& values) {
    return by_rows ? wrap(values.transpose(), given[0].islogical())
                   : wrap_line(values, is_row(given[0]), given[0].islogical());
  };
  const nd::set_rules& rules = option == "last" ? last_of_equals : first_of_equals;
  if (!by_rows && !is_stable && given.results < 2) return shaped(nd::unique(x, rules));
  const nd::unique_elements found = by_rows ? nd::unique_rows(x.transpose(), rules) : nd::unique_all(x, rules);
  if (!is_stable) return ovl(shaped(found.values), wrap_places(found.places), wrap_places(found.inverse.reshape({-1})));
  const auto [places, order] = nd::arg_sort(found.places);
  return ovl(shaped(nd::gather(found.values, {order})), wrap_places(places));
}

octave_value_list sorted_rows(const call& given) {
  if (given.count() != 1 || !is_full_matrix(given[0]) || given[0].ndims() > 2) return through_host(given);
  const array x = elements_of(narrowed(given[0]));
  const array order = nd::arg_sort_rows(x.transpose(), first_of_equals);
  return ovl(wrap(nd::gather(x, {order}, 1), given[0].islogical()), wrap_places(order));
}

bool are_two_sets(const call& given) {
  return given.count() == 2 && is_full_matrix(given[0]) && is_full_matrix(given[1]);
}

octave_value_list membership(const call& given) {
  if (!are_two_sets(given)) return through_host(given);
  const dtype first = type_of(given[0]);
  const dtype second = type_of(given[1]);
  const auto is_long = [](dtype type) { return is_integer(type) && size_of(type) == 8; };
  if (first != second && (is_long(first) || is_long(second))) return through_host(given);  // a double would round it
  const dtype type = first == second ? first : float_type_of({given[0], given[1]});
  const array x = elements_as(type, given[0]);
  const array set = elements_as(type, given[1]);
  if (given.results < 2) return wrap_truth(nd::is_member(x, set), first);
  const array places = nd::member_places(x, set, last_of_equals);
  return ovl(wrap_truth(places >= 0, first), wrap_places(places));
}

octave_value_list combination(const call& given) {
  if (given.count() < 2 || given[0].isempty() || given[1].isempty()) return through_host(given);
  const octave_value a = narrowed(given[0]);
  const octave_value b = narrowed(given[1]);
  if (!are_two_sets(given) || type_of(a) != type_of(b) || a.islogical() || b.islogical())
    return through_own_code(given);
  const std::string& name = given.name;
  const auto combine = name == "union"       ? nd::set_union
                       : name == "intersect" ? nd::set_intersection
                       : name == "setdiff"   ? nd::set_difference
                                             : nd::set_symmetric_difference;
  const nd::combined_sets found = combine(elements_of(a), elements_of(b), first_of_equals);
  const bool gives_row = is_row(given[0]) && (name == "setdiff" || is_row(given[1]));
  return ovl(wrap_line(found.values, gives_row, false), wrap_places(found.places_in_a), wrap_places(found.places_in_b));
}

}  // namespace

void add_set_functions(function_table& all) {
  all["unique"] = unique;
  all["sortrows"] = sorted_rows;
  all["ismember"] = membership;
  for (const char* name : {"union", "intersect", "setdiff", "setxor"}) all[name] = combination;
}

}  // namespace ferry::ocl
