#include <ferry/nd/signal.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

/// The stretch of the full convolution that is wanted along one axis.
struct output_span {
  std::int64_t first;
  std::int64_t count;
};

output_span span_for(convolution_part part, std::int64_t length, std::int64_t taps) {
  switch (part) {
    case convolution_part::full: return {0, std::max<std::int64_t>(length + taps - 1, 0)};
    case convolution_part::same: return {(taps - 1) / 2, length};
    case convolution_part::same_rounded_up: return {taps / 2, length};
    case convolution_part::valid: return {taps - 1, std::max<std::int64_t>(length - taps + 1, 0)};
  }
  refuse("convolve", "there is no part {}; give one of convolution_part", static_cast<int>(part));
}

/// Each work-item sums one result, in a loop for each axis that has several taps. The loops' ends leave out the
/// padding, so their bodies test nothing.
class convolver {
 public:
  convolver(const node& x, const node& taps) : x_(x), taps_(taps) {}

  void run(const node& result, const shape& firsts) {
    const std::vector<std::int64_t> none(x_.shape.size());
    layout lines{result.shape, x_.places.strides, x_.places.offset};
    std::vector<layout> positions;
    for (const int axis : all_axes(x_.shape)) {
      if (taps_.shape[axis] == 1) continue;
      axes_.push_back(axis);
      lines.strides[axis] = 0;
      positions.emplace_back(result.shape, none, firsts[axis]).strides[axis] = 1;
    }
    std::vector<layout> used = positions;
    used.insert(used.end(), {lines, result.places});
    fusion kernel(result.device(), result.shape, {}, std::move(used));
    kernel.begin_each(result.places);
    for (const layout& each : positions) positions_.push_back(kernel.place_in(each));
    kernel.write(result, sum_from(0, kernel.place_in(lines), parameter(taps_.places.offset), result.type));
    kernel.launch_each();
  }

 private:
  element sum_from(std::size_t level, symbol in_x, symbol in_taps, dtype type) const {
    if (level == axes_.size()) {
      const element value = load(x_.memory->get(), x_.type, in_x);
      return compute(operation::multiply, value, load(taps_.memory->get(), taps_.type, in_taps));
    }
    const int axis = axes_[level];
    const symbol position = positions_[level];
    const element sum = mutable_element(parameter(scalar(0).to(type)));
    const symbol first =
        compute(operation::maximum, position - parameter(taps_.shape[axis] - 1), literal(0, dtype::int64));
    for_range(first, compute(operation::minimum, position + 1, parameter(x_.shape[axis])), [&](symbol k) {
      const symbol next_in_x = in_x + times_stride(k, x_.places.strides[axis]);
      const symbol next_in_taps = in_taps + times_stride(position - k, taps_.places.strides[axis]);
      set_element(sum, compute(operation::add, sum, sum_from(level + 1, next_in_x, next_in_taps, type)));
    });
    return sum;
  }

  const node& x_;
  const node& taps_;
  std::vector<int> axes_;
  std::vector<symbol> positions_;  ///< in the full convolution, along each of those axes
};

array reversed_throughout(const array& x) {
  array view = x.alias();
  for (const int axis : all_axes(x.shape())) view = view.flip(axis);
  return view;
}

/// A reduction spreads each long sum over many work-items.
array convolve_by_windows(const array& x, const array& taps, const shape& sizes) {
  layout windows = x.layout();
  windows.shape = sizes;
  windows.shape.insert(windows.shape.end(), taps.shape().begin(), taps.shape().end());
  windows.strides.insert(windows.strides.end(), x.layout().strides.begin(), x.layout().strides.end());
  return reduce(fold::sum, x.with_layout(windows) * reversed_throughout(taps),
                other_axes(windows.shape, all_axes(sizes)));
}

}  // namespace

array convolve(operand x, operand taps, convolution_part part) {
  const auto lock = lock_graph();
  if (taps.shape().size() > x.shape().size()) {
    refuse("convolve", "the taps have the shape {}, and the array {}; give the array at least as many axes",
           to_string(taps.shape()), to_string(x.shape()));
  }
  const dtype type = promote(x.type(), taps.type());
  // A real factor stays real, which halves the work.
  const auto as_factor = [&](operand given) {
    const dtype own = is_complex(given.type()) ? type : part_type(type);
    return cast(std::move(given), own);
  };
  const array values = as_factor(std::move(x));
  const array weights = with_rank(as_factor(std::move(taps)), values.rank());
  check_same_device("convolve", values, weights);
  shape firsts;
  shape sizes;
  for (const int axis : all_axes(values.shape())) {
    const auto [first, count] = span_for(part, values.shape()[axis], weights.shape()[axis]);
    firsts.push_back(first);
    sizes.push_back(count);
  }
  const std::int64_t results = count_of(sizes);
  if (results == 0 || values.size() == 0 || weights.size() == 0)
    return full(sizes, scalar(0).to(type), values.device());
  constexpr std::int64_t many = 1 << 12;
  if (part == convolution_part::valid && results < many && weights.size() >= many)
    return convolve_by_windows(values, weights, sizes);
  const node_ptr source = stored(operand(values).take());
  const node_ptr factors = stored(operand(weights).take());
  const node_ptr result =
      fresh_node(type, source->is_column_major ? column_major(sizes) : row_major(sizes), values.device());
  convolver(*source, *factors).run(*result, firsts);
  return to_array(result);
}

array correlate(operand x, operand taps, convolution_part part) {
  const array given(std::move(taps));
  return convolve(std::move(x), reversed_throughout(is_complex(given.type()) ? conj(given) : given), part);
}

}  // namespace ferry::nd
