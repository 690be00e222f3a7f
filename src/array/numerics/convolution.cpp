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

/// Sums each result in a loop for each axis that has several taps. The loops' ends leave out the padding, so their
/// bodies test nothing. A work-item has one result; on a CPU it has a block of neighbours, which share vector
/// registers.
class convolver {
 public:
  /// The result is row-major, and starts at `firsts` in the full convolution.
  convolver(const node& x, const node& taps, const node& result, shape firsts, zero_taps zeros)
      : x_(x), taps_(taps), result_(result), firsts_(std::move(firsts)), zeros_(zeros) {
    constexpr std::int64_t block = 8;
    const bool is_long = !x.shape.empty() && x.shape.back() >= taps.shape.back() + 2 * block;
    if (is_long && x.places.strides.back() == 1 && !x.device().is_gpu()) block_ = block;
    for (const int axis : all_axes(x.shape)) {
      if (taps.shape[axis] > 1 || (block_ > 1 && axis + 1 == std::ssize(x.shape))) axes_.push_back(axis);
    }
  }

  void run() {
    layout items = result_.places;
    if (block_ > 1) {
      items.shape.back() = (items.shape.back() + block_ - 1) / block_;
      items.strides.back() = block_;
    }
    layout lines{items.shape, x_.places.strides, x_.places.offset};
    std::vector<layout> used;
    for (const int axis : axes_) {
      lines.strides[axis] = 0;
      used.emplace_back(items.shape, shape(items.shape.size()), firsts_[axis]).strides[axis] =
          axis == axes_.back() ? block_ : 1;
    }
    used.insert(used.end(), {lines, items});
    fusion kernel(result_.device(), items.shape, {}, used);
    kernel.begin_each(items);
    for (std::size_t k = 0; k < axes_.size(); ++k) positions_.push_back(kernel.place_in(used[k]));
    line_ = kernel.place_in(lines);
    const symbol place = kernel.place_in(items);
    block_ > 1 ? write_block(place) : write_sums(place, 1);
    kernel.launch_each();
  }

 private:
  /// Near an end, the results of a block have different taps, and so go one by one.
  void write_block(symbol place) {
    const symbol first = positions_.back();
    const symbol left = parameter(firsts_.back() + result_.shape.back()) - first;
    const symbol size = literal(static_cast<double>(block_), dtype::int64);
    const symbol is_inside =
        first >= parameter(taps_.shape.back() - 1) && first + size <= parameter(x_.shape.back()) && left >= size;
    when(is_inside, [&] { write_sums(place, block_); });
    when(!is_inside, [&] {
      for_range(literal(0, dtype::int64), compute(operation::minimum, left, size), [&](symbol k) {
        positions_.back() = first + k;
        write_sums(place + k, 1);
      });
    });
  }

  void write_sums(symbol place, std::int64_t count) const {
    const element zero = as(result_.type, element(literal(0, dtype::int32)));
    std::vector<element> sums;
    sums.reserve(count);
    while (std::ssize(sums) < count) sums.push_back(mutable_element(zero));
    add_terms(sums, 0, line_, parameter(taps_.places.offset));
    for (std::size_t k = 0; k < sums.size(); ++k) store(result_.memory->get(), place + static_cast<double>(k), sums[k]);
  }

  void add_terms(const std::vector<element>& sums, std::size_t level, symbol in_x, symbol in_taps) const {
    if (level == axes_.size()) {
      const element tap = load(taps_.memory->get(), taps_.type, in_taps);
      const auto add = [&] {
        for (std::size_t k = 0; k < sums.size(); ++k) {
          const element value = load(x_.memory->get(), x_.type, in_x + static_cast<double>(k));
          set_element(sums[k], compute(operation::add, sums[k], compute(operation::multiply, value, tap)));
        }
      };
      if (zeros_ == zero_taps::multiply) return add();
      when(as(dtype::boolean, tap).real, add);
      return;
    }
    const int axis = axes_[level];
    const symbol position = positions_[level];
    const symbol first = position - parameter(taps_.shape[axis] - 1);
    for_range(compute(operation::maximum, first, literal(0, dtype::int64)),
              compute(operation::minimum, position + 1, parameter(x_.shape[axis])), [&](symbol k) {
                const symbol next_in_x = in_x + times_stride(k, x_.places.strides[axis]);
                add_terms(sums, level + 1, next_in_x, in_taps + times_stride(position - k, taps_.places.strides[axis]));
              });
  }

  const node& x_;
  const node& taps_;
  const node& result_;
  shape firsts_;
  zero_taps zeros_;
  std::int64_t block_ = 1;
  std::vector<int> axes_;          ///< that have a loop
  std::vector<symbol> positions_;  ///< in the full convolution, along each of those axes
  symbol line_;                    ///< the place in x, along the other axes
};

array reversed_throughout(const array& x) {
  array view = x.alias();
  for (const int axis : all_axes(x.shape())) view = view.flip(axis);
  return view;
}

/// A reduction spreads each long sum over many work-items.
array convolve_by_windows(const array& x, const array& taps, const shape& sizes, zero_taps zeros) {
  layout windows = x.layout();
  windows.shape = sizes;
  windows.shape.insert(windows.shape.end(), taps.shape().begin(), taps.shape().end());
  windows.strides.insert(windows.strides.end(), x.layout().strides.begin(), x.layout().strides.end());
  const array factors = reversed_throughout(taps);
  const array terms = x.with_layout(windows) * factors;
  return reduce(fold::sum, zeros == zero_taps::skip ? where(factors == 0, 0, terms) : terms,
                other_axes(windows.shape, all_axes(sizes)));
}

}  // namespace

array convolve(operand x, operand taps, convolution_part part, zero_taps zeros) {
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
  if (is_column_major(values.layout()))
    return convolve(values.transpose(), weights.transpose(), part, zeros).transpose();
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
    return convolve_by_windows(values, weights, sizes, zeros);
  const node_ptr source = stored(operand(values).take());
  const node_ptr factors = stored(operand(weights).take());
  const node_ptr result = fresh_node(type, row_major(sizes), values.device());
  convolver(*source, *factors, *result, std::move(firsts), zeros).run();
  return to_array(result);
}

array correlate(operand x, operand taps, convolution_part part) {
  const array given(std::move(taps));
  return convolve(std::move(x), reversed_throughout(is_complex(given.type()) ? conj(given) : given), part);
}

}  // namespace ferry::nd
