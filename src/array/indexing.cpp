#include "array/indexing.hpp"

#include <ferry/nd/axes.hpp>
#include <ferry/nd/indexing.hpp>

#include "array/checks.hpp"
#include "array/fusion.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

/// From zero, as int64. This waits for the device.
array checked_indices(operand given, int axis, std::int64_t size, const device& home) {
  if (!is_integer(given.type())) {
    refuse<index_error>("index", "the indices are {}; give integers, or one mask alone", to_string(given.type()));
  }
  node_ptr contents = given.take();
  check_home("index", contents, home);
  const array indices = to_device(operand(std::move(contents)), home);
  const array outside = indices < -size || indices >= size;
  if (reduce(fold::any, outside).item().as<bool>()) {
    refuse_index(gather(indices.reshape({-1}), {flat_nonzero(outside).at(0, 0)}).item().as<std::int64_t>(), axis, size);
  }
  const array wide = cast(indices, dtype::int64);
  return where(wide < 0, wide + size, wide);
}

bool is_mask(const std::vector<operand>& indices) {
  return indices.size() == 1 && indices.front().type() == dtype::boolean && !indices.front().shape().empty();
}

void scatter_distinct(array& to, const array& places, const array& values) {
  const node_ptr target = operand(places).take();
  node_ptr value = operand(values).take();
  // A copy, since the values may come from the elements that are written.
  if (value->kind != node_kind::constant) value = copy_of(value, row_major(value->shape));
  const stored_elements written = to.in_memory(true);
  const layout numbering = row_major(target->shape);
  fusion kernel(to.device(), target->shape, {target.get(), value.get()}, {numbering});
  kernel.begin_each(numbering);
  const symbol place = kernel.read(*target).real;
  store(static_cast<runtime::storage&>(*written.storage), place, kernel.read(*value));
  kernel.launch_each();
}

/// One array for each of the mask's axes. They need no check.
std::vector<operand> indices_in(operand mask, const shape& all, std::size_t first, const device& home) {
  const shape sizes = mask.shape();
  if (first + sizes.size() > all.size() || !std::equal(sizes.begin(), sizes.end(), all.begin() + first)) {
    refuse<index_error>("index", "the mask {} does not fit the shape {} from axis {}; match them", to_string(sizes),
                        to_string(all), first);
  }
  node_ptr flags = mask.take();
  check_home("index", flags, home);
  std::vector<operand> indices;
  for (const array& each : nonzero(operand(std::move(flags)))) indices.emplace_back(each);
  return indices;
}

}  // namespace

array chosen_places(const layout& all, std::vector<operand> indices, int first_axis, const device& home) {
  const auto first = static_cast<std::size_t>(checked_axis("index", first_axis, all.shape));
  const bool is_by_mask = is_mask(indices);
  if (is_by_mask) indices = indices_in(std::move(indices.front()), all.shape, first, home);
  const std::size_t end = first + indices.size();
  if (end > all.shape.size()) {
    refuse<index_error>("index", "{} indices are too many for the shape {}; give one for each axis", end,
                        to_string(all.shape));
  }
  shape sizes;
  for (const operand& each : indices) sizes = checked_broadcast("index", sizes, each.shape());
  layout others = all;
  for (std::vector<std::int64_t>* part : {&others.shape, &others.strides}) {
    part->erase(part->begin() + first, part->begin() + end);
  }
  others.shape.insert(others.shape.begin() + first, sizes.begin(), sizes.end());
  others.strides.insert(others.strides.begin() + first, sizes.size(), 0);
  array places = to_array(places_node(others, home));
  for (std::size_t axis = first; axis < end; ++axis) {
    operand given = std::move(indices[axis - first]);
    const array index = is_by_mask ? array(std::move(given))
                                   : checked_indices(std::move(given), static_cast<int>(axis), all.shape[axis], home);
    shape padded = index.shape();
    padded.resize(padded.size() + all.shape.size() - end, 1);
    places = std::move(places) + index.reshape(std::move(padded)) * all.strides[axis];
  }
  return places;
}

array gather(operand x, std::vector<operand> indices, int first_axis) {
  const auto lock = lock_graph();
  const node_ptr source = stored(with_home(std::move(x)));
  return to_array(gathered_node(
      *source, operand(chosen_places(source->places, std::move(indices), first_axis, source->device())).take()));
}

array take_along(operand x, operand indices, int axis) {
  const auto lock = lock_graph();
  axis = checked_axis("take_along", axis, x.shape());
  if (indices.shape().size() != x.shape().size()) {
    refuse("take_along", "the indices have the shape {}, and the array {}; give them as many axes",
           to_string(indices.shape()), to_string(x.shape()));
  }
  const node_ptr source = stored(x.take());
  layout others = source->places;
  others.shape[axis] = 1;
  array places =
      to_array(places_node(others, source->device())) +
      checked_indices(std::move(indices), axis, source->shape[axis], source->device()) * source->places.strides[axis];
  return to_array(gathered_node(*source, operand(std::move(places)).take()));
}

void scatter(array& to, std::vector<operand> indices, operand values, int first_axis) {
  const auto lock = lock_graph();
  check_writable(to.layout());
  const bool are_distinct = is_mask(indices);
  const array places = chosen_places(to.layout(), std::move(indices), first_axis, to.device());
  array spread = full(places.shape(), scalar(0).to(to.type()), to.device());
  spread.assign(std::move(values));
  if (places.size() == 0) return;
  if (are_distinct) return scatter_distinct(to, places, spread);
  // In order of place, the last of each run wins.
  const auto [targets, origins] = arg_sort(places.reshape({-1}));
  const node_ptr target = stored(operand(targets).take());
  const node_ptr source = operand(spread.reshape({-1})).take();
  const node_ptr value = source->kind == node_kind::constant
                             ? source
                             : gathered_node(*copy_of(source, row_major(source->shape)), operand(origins).take());
  const stored_elements written = to.in_memory(true);
  fusion kernel(to.device(), target->shape, {target.get(), value.get()});
  const symbol index = kernel.begin_box(target->shape)[0];
  kernel.go_to(kernel.merge({0}), index);
  const symbol place = kernel.read(*target).real;
  const symbol is_last = index == parameter(target->size() - 1);
  const symbol following = load(target->memory->get(), dtype::int64, choose(is_last, index, index + 1)).real;
  when(is_last || following != place,
       [&] { store(static_cast<runtime::storage&>(*written.storage), place, kernel.read(*value)); });
  kernel.launch_each();
}

array flat_nonzero(operand x) {
  const auto lock = lock_graph();
  const node_ptr flags = converted(with_home(std::move(x)), dtype::boolean);
  if (flags->nonzero_places != nullptr) return to_array(flags->nonzero_places);
  const auto count = reduce(fold::sum, operand(converted(flags, dtype::int64))).item().as<std::int64_t>();
  const node_ptr result = fresh_node(dtype::int64, row_major({count}), flags->device());
  if (count == 0) return to_array(result);
  fusion kernel(flags->device(), flags->shape, {flags.get()});
  record::begin_hook(detail::hook_kind::scan_load);
  const symbol index = record::argument(0);
  kernel.go_to(kernel.merge(all_axes(flags->shape)), index);
  record::write_argument(1, 0, kernel.read(*flags).real.code);
  record::begin_hook(detail::hook_kind::combine);
  record::begin_hook(detail::hook_kind::store);
  when(symbol(record::read_argument(1, 0, dtype::boolean)), [&] {
    const symbol place = record::argument(5);
    store(result->memory->get(), place, symbol(record::argument(0)));
  });
  kernel.set_count(flags->size());
  kernel.launch({.kind = detail::loop_kind::scan, .scan = {.has_flags = true}});
  // One mask often chooses from several arrays, and for a small one the wait for its count costs the most.
  constexpr std::int64_t most_remembered = 1 << 20;
  if (count <= most_remembered && !flags->is_fleeting) flags->nonzero_places = result;
  return to_array(result);
}

std::vector<array> nonzero(operand x) {
  const layout numbering = row_major(x.shape());
  const array flat = flat_nonzero(std::move(x));
  if (numbering.shape.size() == 1) return {flat};
  std::vector<array> indices;
  for (const int axis : all_axes(numbering.shape))
    indices.push_back(fmod(quotient(flat, numbering.strides[axis]), numbering.shape[axis]));
  return indices;
}

array concatenate(std::vector<operand> parts, int axis) {
  const auto lock = lock_graph();
  if (parts.empty()) refuse("concatenate", "it was given no arrays; give at least one");
  axis = checked_axis("concatenate", axis, parts.front().shape());
  shape sizes = parts.front().shape();
  sizes[axis] = 0;
  dtype type = dtype::boolean;
  std::vector<node_ptr> all;
  for (operand& part : parts) {
    const node& added = *all.emplace_back(part.take());
    const std::vector<int> others = other_axes(sizes, {axis});
    if (added.shape.size() != sizes.size() || sizes_along(added.shape, others) != sizes_along(sizes, others)) {
      refuse("concatenate", "the shapes {} and {} do not join; they may differ only along axis {}",
             to_string(all.front()->shape), to_string(added.shape), axis);
    }
    sizes[axis] += added.shape[axis];
    type = promote(type, added.type);
  }
  common_home("concatenate", all);
  node_ptr result = fresh_node(type, row_major(sizes), all.front()->device());
  layout places = result->places;
  for (const node_ptr& part : all) {
    places.shape = part->shape;
    write(result->memory->get(), places, converted(part, type));
    places.offset += part->shape[axis] * places.strides[axis];
  }
  return to_array(std::move(result));
}

}  // namespace ferry::nd
