#include <ferry/detail/job.hpp>
#include <ferry/nd/axes.hpp>

#include "array/checks.hpp"
#include "array/fusion.hpp"
#include "array/strides.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

/// The narrowest, since a radix sort makes a pass for each byte.
dtype type_for_numbers_below(std::int64_t count) {
  for (const dtype type : {dtype::uint8, dtype::uint16, dtype::uint32}) {
    if (count <= std::int64_t{1} << 8 * size_of(type)) return type;
  }
  return dtype::int64;
}

node_ptr own_copy(operand x) {
  layout dense = row_major(x.shape());
  return copy_of(x.take(), std::move(dense));
}

detail::sequence sequence_for(const node& own) {
  runtime::storage& memory = own.memory->get();
  return {
      .data = memory.host_data, .storage = &memory, .element_size = size_of(own.type), .alignment = size_of(own.type)};
}

void sort_in_place(const node& keys, bool descending, const node* values) {
  if (keys.size() < 2) return;
  const device home(keys.device().state());
  detail::radix_sort(&home, sequence_for(keys), keys.type, descending,
                     values == nullptr ? detail::sequence() : sequence_for(*values), keys.size());
}

/// Sorts all the lines at once, and then, stably, by the line that each element came from.
values_and_places sort_last_axis(const array& x, bool descending) {
  if (x.size() == 0) return {x, full(x.shape(), std::int64_t{0}, x.device())};
  const std::int64_t length = x.shape().back();
  node_ptr keys = own_copy(x);
  const node_ptr origins =
      own_copy(cast(iota(x.shape(), x.device()), std::max(type_for_numbers_below(x.size()), dtype::uint32)));
  sort_in_place(*keys, descending, origins.get());
  if (length == x.size()) return {to_array(keys), cast(operand(origins), dtype::int64)};
  keys.reset();
  const dtype line_type = type_for_numbers_below(x.size() / length);
  sort_in_place(*own_copy(cast(quotient(operand(origins), length), line_type)), false, origins.get());
  const node_ptr flat = stored(operand(x.reshape({-1})).take());
  const array places = cast(operand(origins), dtype::int64);
  return {to_array(gathered_node(*flat, operand(places * flat->places.strides[0] + flat->places.offset).take())),
          fmod(places, length)};
}

/// It is its own inverse.
std::vector<int> swapping_with_last(std::string_view function, int axis, const shape& sizes) {
  std::vector<int> axes = all_axes(sizes);
  axis = checked_axis(function, axis, sizes);
  std::swap(axes[axis], axes.back());
  return axes;
}

}  // namespace

values_and_places arg_sort(operand x, int axis, bool descending) {
  const auto lock = lock_graph();
  check_not_complex("sort", x.type());
  const std::vector<int> axes = swapping_with_last("sort", axis, x.shape());
  const values_and_places sorted = sort_last_axis(array(std::move(x)).permute(axes), descending);
  return {sorted.values.permute(axes), sorted.places.permute(axes)};
}

array sort(operand x, int axis, bool descending) {
  const auto lock = lock_graph();
  check_not_complex("sort", x.type());
  if (x.shape()[checked_axis("sort", axis, x.shape())] != count_of(x.shape()))
    return arg_sort(std::move(x), axis, descending).values;
  node_ptr keys = own_copy(std::move(x));
  sort_in_place(*keys, descending, nullptr);
  return to_array(std::move(keys));
}

array search_sorted(operand sorted, operand values, bool from_right) {
  const auto lock = lock_graph();
  if (sorted.shape().size() != 1)
    refuse("search_sorted", "the sorted array has the shape {}; give it one axis", to_string(sorted.shape()));
  const dtype type = promote(sorted.type(), values.type());
  check_not_complex("search_sorted", type);
  const node_ptr table = stored(sorted.take());
  const node_ptr wanted = converted(values.take(), type);
  check_home("search_sorted", wanted, table->device());
  if (table->size() == 0 || wanted->size() == 0) return full(wanted->shape, std::int64_t{0}, table->device());
  const node_ptr result = fresh_node(dtype::int64, wanted->dense_layout(), table->device());
  fusion kernel(table->device(), wanted->shape, {wanted.get()}, {result->places});
  kernel.begin_each(result->places);
  const symbol value = kernel.read(*wanted).real;
  const auto precedes = [](symbol a, symbol b) { return (!(a >= b)) & (!is_nan(a)); };
  const symbol low = mutable_copy(literal(0, dtype::int64));
  const auto goes_after = [&](symbol index) {
    const symbol place = index * parameter(table->places.strides[0]) + parameter(table->places.offset);
    const symbol met = as(type, load(table->memory->get(), table->type, place).real);
    return as(dtype::int64, from_right ? !precedes(value, met) : precedes(met, value));
  };
  // Every value takes as many steps, and no step branches on the data.
  const symbol length = mutable_copy(parameter(table->size()));
  repeat_while([&] { return length > 1; },
               [&] {
                 const symbol half = length >> 1;
                 set(low, low + (half & -goes_after(low + half - 1)));
                 set(length, length - half);
               });
  set(low, low + goes_after(low));
  kernel.write(*result, low);
  kernel.launch_each();
  return to_array(result);
}

}  // namespace ferry::nd
