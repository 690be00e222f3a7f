#include <functional>

#include "array/checks.hpp"
#include "array/folds.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

std::int64_t divide_up(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

/// The order does not matter to a fold, so it follows memory.
std::vector<int> in_memory_order(const node& x, std::vector<int> axes) {
  if (x.is_column_major) std::ranges::reverse(axes);
  return axes;
}

fold_nodes fold_all(const fold_recorder& folding, const fold_nodes& input) {
  const node& x = *input.values;
  fold_nodes result = input.fresh({});
  fusion kernel(x.device(), x.shape, input.roots());
  record::begin_hook(detail::hook_kind::load);
  kernel.go_to(kernel.merge(in_memory_order(x, all_axes(x.shape))), record::argument(0));
  folding.write_argument(1, input.read(kernel));
  folding.record_combine_hook();
  record::begin_hook(detail::hook_kind::finish);
  const total found = folding.read_argument(0);
  result.store(literal(0, dtype::int64), found);
  kernel.set_count(x.size());
  const detail::loop_traits traits{.kind = detail::loop_kind::reduction,
                                   .value_size = static_cast<std::int64_t>(folding.bytes()),
                                   .value_alignment = static_cast<std::int64_t>(folding.alignment()),
                                   .commutes = true};
  kernel.launch(traits);
  return result;
}

/// Into how many parts each of the results is first split: for enough work-items, and for runs that are short enough
/// to keep a sum accurate.
std::int64_t parts_for(std::int64_t results, std::int64_t length, bool runs_along_memory, bool on_gpu) {
  constexpr std::int64_t items_to_fill_a_gpu = 1 << 18;
  constexpr std::int64_t most_partials = 1 << 24;
  std::int64_t parts = divide_up(length, on_gpu ? 256 : runs_along_memory ? 1024 : 64);
  if (on_gpu) parts = std::max(parts, std::min(length / 16, items_to_fill_a_gpu / results));
  if (on_gpu && runs_along_memory) parts = std::max(parts, std::min<std::int64_t>(length / 8, 32));
  return std::max<std::int64_t>(std::min(parts, most_partials / results), 1);
}

/// Adds the elements from `next` to `end` to the total. With a `block`, each that many are first folded on their own,
/// so that no element is rounded into a total that is many times larger.
void fold_run(const fold_recorder& folding, const total& running, symbol next, symbol end, symbol step,
              std::int64_t block, const std::function<total()>& read) {
  const auto add_up_to = [&](const total& sum, symbol stop) {
    repeat_while([&] { return next < stop; },
                 [&] {
                   folding.add(sum, read());
                   set(next, next + step);
                 });
  };
  if (block == 0) return add_up_to(running, end);
  const symbol stride = step * static_cast<double>(block);
  repeat_while([&] { return next < end; },
               [&] {
                 const total part = folding.start();
                 add_up_to(part, compute(operation::minimum, next + stride, end));
                 folding.add(running, part);
               });
}

/// The results come in row-major order, in some shape.
fold_nodes fold_axes(const fold_recorder& folding, const fold_nodes& input, const std::vector<int>& axes) {
  const node& x = *input.values;
  const std::int64_t length = count_of(sizes_along(x.shape, axes));
  const std::int64_t results = x.size() / length;
  if (results == 1) return fold_all(folding, input);
  const bool on_gpu = x.device().is_gpu();
  const bool along_memory = std::ranges::count(axes, fastest_axis(x)) > 0;
  const std::int64_t parts = parts_for(results, length, along_memory, on_gpu);
  const shape box = along_memory ? shape{results, parts} : shape{parts, results};
  const int part_axis = along_memory ? 1 : 0;
  fold_nodes partials = input.fresh(row_major(box));
  {
    fusion kernel(x.device(), x.shape, input.roots());
    const std::vector<symbol> index = kernel.begin_box(box);
    kernel.go_to(kernel.merge(other_axes(x.shape, axes)), index[1 - part_axis]);
    // Neighbours on a GPU read neighbouring elements; on a CPU each has a run of its own.
    const symbol run = parameter(divide_up(length, parts));
    const symbol step = on_gpu ? parameter(parts) : literal(1, dtype::int64);
    const symbol next = mutable_copy(on_gpu ? index[part_axis] : index[part_axis] * run);
    const symbol end = on_gpu ? parameter(length) : compute(operation::minimum, next + run, parameter(length));
    const total running = folding.start();
    constexpr std::int64_t block = 32;
    const bool is_long_sum = folding.rounds() && divide_up(length, parts) > 2 * block;
    fold_run(folding, running, next, end, step, is_long_sum ? block : 0, [&] {
      kernel.go_to(kernel.merge(in_memory_order(x, axes)), next);
      return input.read(kernel);
    });
    partials.store(index[0] * parameter(box[1]) + index[1], running);
    kernel.launch_each();
  }
  return parts == 1 ? partials : fold_axes(folding, partials, {part_axis});
}

fold_nodes fold_along(fold how, operand given, bool with_places, const std::vector<int>& named, bool keep_axes) {
  node_ptr x = with_home(std::move(given));
  const fold_recorder folding(how, x->type, with_places);
  std::vector<int> axes = checked_axes(folding.name(), named, x->shape);
  std::ranges::sort(axes);
  const shape sizes = reduced_shape(x->shape, axes, keep_axes);
  if (folding.is_extreme() && count_of(sizes_along(x->shape, axes)) == 0) {
    refuse(folding.name(), "the shape {} has no elements to choose from; check for an empty array first",
           to_string(x->shape));
  }
  if (x->size() == 0) {
    return {constant_node(folding.neutral_value(), sizes, x->home), constant_node(std::int64_t{0}, sizes, x->home)};
  }
  const fold_nodes input = fold_input(folding, std::move(x), axes);
  fold_nodes result = fold_axes(folding, input, axes);
  for (node_ptr* each : {&result.values, &result.places}) {
    if (*each != nullptr) *each = stored_node((*each)->memory, (*each)->type, row_major(sizes));
  }
  result.values->range = folded_range(how, *input.values, input.values->size() / count_of(sizes));
  return result;
}

}  // namespace

array reduce(fold how, operand x) {
  const std::vector<int> axes = all_axes(x.shape());
  return reduce(how, std::move(x), axes);
}

array reduce(fold how, operand x, const std::vector<int>& axes, bool keep_axes) {
  const auto lock = lock_graph();
  return to_array(fold_along(how, std::move(x), false, axes, keep_axes).values);
}

values_and_places arg_reduce(fold how, operand x, const std::vector<int>& axes, bool keep_axes) {
  const auto lock = lock_graph();
  const fold_nodes result = fold_along(how, std::move(x), true, axes, keep_axes);
  return {to_array(result.values), to_array(result.places)};
}

}  // namespace ferry::nd
