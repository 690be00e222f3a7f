// Convolutions, filters, polynomials and tables.
#include <numeric>

#include "host.hpp"

namespace ferry::ocl {
namespace {

using nd::array;

/// In the precision of `type`, but complex only if it was.
array in_precision_of(dtype type, const octave_value& x) {
  return elements_as(x.iscomplex() ? type : nd::part_type(type), x);
}

std::optional<nd::convolution_part> convolution_part_named(const std::string& name) {
  if (name == "full" || name.empty()) return nd::convolution_part::full;
  if (name == "same") return nd::convolution_part::same_rounded_up;
  return name == "valid" ? std::optional(nd::convolution_part::valid) : std::nullopt;
}

octave_value_list convolution(const call& given) {
  const std::string named = given.count() > 2 ? given.word(given.count() - 1) : "";
  const std::optional<nd::convolution_part> part = convolution_part_named(named);
  const int count = given.count() - (named.empty() ? 0 : 1);
  const bool is_plane = given.name == "conv2";
  bool is_usual = part && (count == 2 || (count == 3 && is_plane && is_line(given[0]) && is_line(given[1])));
  for (int k = 0; is_usual && k < count; ++k)
    is_usual = is_full_matrix(given[k]) && (!is_plane || given[k].ndims() == 2);
  if (!is_usual) return through_host(given);

  const dtype type = float_type_of({given[0], given[1], given[count - 1]});
  const auto operand = [&](int k) { return in_precision_of(type, given[k]); };
  const auto convolve = [&](const array& x, const array& taps) {
    return nd::convolve(x, taps, *part, nd::zero_taps::skip);
  };
  if (count == 3) {
    const array down = convolve(operand(2), operand(0).reshape({1, -1}));
    return down.size() == 0 ? quietly_through_host(given) : wrap(convolve(down, operand(1).reshape({-1, 1})));
  }
  const int rank = std::max(given[0].ndims(), given[1].ndims());
  return wrap(convolve(operand(0).reshape(to_shape(given[0].dims().redim(rank))), operand(1)));
}

octave_value_list filter(const call& given) {
  const bool is_usual =
      given.count() >= 3 && given.count() <= 5 && is_line(given[0]) && is_line(given[1]) && is_full_matrix(given[2]);
  const std::optional<int> dimension = is_usual ? given.valid_dimension(4, given[2]) : std::nullopt;
  if (!dimension || (given.has(3) && !is_full_matrix(given[3]))) return through_host(given);
  if (octave_value(given[1]).index_op(ovl(1)).nnz() == 0) return through_host(given);
  const dtype type = float_type_of({given[0], given[1], given[2], given.has(3) ? given[3] : given[2]});

  // Octave's state has the delays first, and then the other dimensions of x.
  const array x = elements_as(type, given[2]);
  std::vector<int> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> back = order;
  std::rotate(order.end() - 1 - *dimension, order.end() - *dimension, order.end());
  std::rotate(back.end() - 1 - *dimension, back.end() - 1, back.end());
  const array lines = x.permute(order);
  std::optional<nd::operand> state;
  if (given.has(3)) {
    nd::shape sizes = lines.shape();
    sizes.back() = std::max(given[0].numel(), given[1].numel()) - 1;
    const bool is_one_line = is_line(given[3]) && is_line(given[2]) && given[3].numel() == nd::count_of(sizes);
    if (!is_one_line && given[3].dims() != to_dims(sizes)) return through_host(given);
    state = elements_as(type, given[3]).reshape(sizes);
  }
  const auto taps = [&](int k) { return elements_as(type, given[k]).reshape({-1}); };
  const nd::filtered result = nd::filter(taps(0), taps(1), lines, -1, std::move(state));
  return ovl(wrap(result.values.permute(back)), wrap(result.state));
}

octave_value_list polynomial(const call& given) {
  if (given.count() != 2 || given.results > 1 || !is_line(given[0]) || !given[0].isfloat() || !given[1].isfloat())
    return through_own_code(given);
  const dtype type = float_type_of({given[0], given[1]});
  return wrap(nd::evaluate_polynomial(in_precision_of(type, given[0]).reshape({-1}), in_precision_of(type, given[1])));
}

octave_value_list lookup(const call& given) {
  const auto is_table = [&](int k) { return is_full_matrix(given[k]) && !given[k].iscomplex(); };
  const std::string options = given.word(2);
  if (given.count() != (options.empty() ? 2 : 3) || !is_table(0) || !is_line(given[0]) || !is_table(1) ||
      options.find_first_not_of("lr") != std::string::npos)
    return through_host(given);
  const dtype type = type_of(given[0]) == type_of(given[1]) ? type_of(given[0]) : float_type_of({given[0], given[1]});
  const array table = elements_as(type, given[0]).reshape({-1});
  if (holds_everywhere(table.at(0, 0) > table.at(0, -1))) return through_host(given);
  array places = nd::search_sorted(table, elements_as(type, given[1]), true) - 1;
  if (options.find('r') != std::string::npos) places = nd::minimum(places, table.size() - 2);
  if (options.find('l') != std::string::npos) places = nd::maximum(places, 0);
  return wrap_places(places);
}

/// For interp1, which has checked the arguments: ascending points, a column of values for each line, and a column of
/// places. It prolongs the ends.
octave_value interpolation(const call& given) {
  given.expect(3, 3);
  const dtype type = float_type_of({given[0], given[1], given[2]});
  const auto line = [&](int k) { return in_precision_of(type, given[k]).reshape({-1}); };
  return wrap(nd::interpolate(line(2), line(0), in_precision_of(type, given[1]), {{}, {}, true}));
}

}  // namespace

void add_signal_functions(function_table& all) {
  all["conv2"] = all["convn"] = convolution;
  all["filter"] = filter;
  all["polyval"] = polynomial;
  all["lookup"] = lookup;
  all["interpolate"] = interpolation;
}

}  // namespace ferry::ocl
