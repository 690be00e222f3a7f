#include "array/checks.hpp"
#include "array/folds.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

/// One work-item walks each line.
void scan_lines(const fold_recorder& folding, fusion& kernel, const fold_nodes& input, const fold_nodes& result,
                int axis) {
  const shape& sizes = input.values->shape;
  const dimensions across = kernel.merge(other_axes(sizes, {axis}));
  kernel.go_to(across, kernel.begin_box({count_of(across)})[0]);
  const symbol next = mutable_copy(literal(0, dtype::int64));
  const total running = folding.start();
  repeat_while([&] { return next < parameter(sizes[axis]); },
               [&] {
                 kernel.go_to(kernel.merge({axis}), next);
                 folding.add(running, input.read(kernel));
                 result.store(kernel.place_in(result.values->places), running);
                 set(next, next + 1);
               });
  kernel.launch_each();
}

/// One scan goes through all the lines, and starts afresh at each.
void scan_segments(const fold_recorder& folding, fusion& kernel, const fold_nodes& input, const fold_nodes& result,
                   int axis) {
  const node& x = *input.values;
  const bool is_segmented = x.size() > x.shape[axis];
  dimensions all = kernel.merge(other_axes(x.shape, {axis}));
  all.push_back({axis, x.shape[axis]});
  record::begin_hook(detail::hook_kind::scan_load);
  const symbol index = record::argument(0);
  kernel.go_to(all, index);
  if (is_segmented) record::write_argument(1, 0, (index % parameter(x.shape[axis]) == 0).code);
  folding.write_argument(2, input.read(kernel));
  folding.record_combine_hook();
  record::begin_hook(detail::hook_kind::store);
  kernel.go_to(all, record::argument(0));
  const total found = folding.read_argument(4);
  result.store(kernel.place_in(result.values->places), found);
  const detail::scan_settings settings{.value_size = static_cast<std::int64_t>(folding.bytes()),
                                       .alignment = static_cast<std::int64_t>(folding.alignment()),
                                       .has_flags = is_segmented};
  kernel.set_count(x.size());
  kernel.launch({.kind = detail::loop_kind::scan, .scan = settings});
}

fold_nodes scan_along(fold how, operand given, bool with_places, int axis) {
  const fold_recorder folding(how, given.type(), with_places);
  axis = checked_axis(folding.name(), axis, given.shape());
  const fold_nodes input = fold_input(folding, with_home(std::move(given)), {axis});
  const node& x = *input.values;
  fold_nodes result = input.fresh(x.dense_layout());
  if (x.size() == 0) return result;
  const std::int64_t length = x.shape[axis];
  result.values->range = folded_range(how, x, length);
  const std::int64_t lines = x.size() / length;
  const bool has_many_lines = x.device().is_gpu() ? lines >= 4096 && fastest_axis(x) != axis : lines >= 16;
  fusion kernel(x.device(), x.shape, input.roots(), {result.values->places});
  (has_many_lines || length <= 16 ? scan_lines : scan_segments)(folding, kernel, input, result, axis);
  return result;
}

}  // namespace

array scan(fold how, operand x, int axis) {
  const auto lock = lock_graph();
  return to_array(scan_along(how, std::move(x), false, axis).values);
}

values_and_places arg_scan(fold how, operand x, int axis) {
  const auto lock = lock_graph();
  const fold_nodes result = scan_along(how, std::move(x), true, axis);
  return {to_array(result.values), to_array(result.places)};
}

}  // namespace ferry::nd
