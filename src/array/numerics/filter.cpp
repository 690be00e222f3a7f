#include <ferry/nd/padding.hpp>
#include <ferry/nd/signal.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

/// Without feedback the filter is a convolution, whose tail is the state.
filtered filter_by_convolution(const array& b, const array& x, int axis, const std::optional<array>& state) {
  const std::int64_t length = x.shape()[axis];
  const std::int64_t order = b.size() - 1;
  shape along(x.rank(), 1);
  along[axis] = b.size();
  const array whole = convolve(x, b.reshape(std::move(along)));
  if (state) whole.slice(axis, 0, order).assign(whole.slice(axis, 0, order) + *state);
  return {whole.slice(axis, 0, length), array(operand(whole.slice(axis, length, order)))};
}

/// Each work-item walks one line, since each result needs the one before.
class recursive_filter {
 public:
  /// The coefficients are dense, and have one more element than the state has along the axis.
  recursive_filter(const node& b, const node& a, const node& state, int axis)
      : b_(b), a_(a), state_(state), axis_(axis), order_(state.shape[axis]) {}

  void run(const node& x, const node& result) {
    layout lines = state_.places;
    lines.shape[axis_] = 1;
    fusion kernel(x.device(), x.shape, {&x}, {result.places, stretched(lines, x.shape)});
    const dimensions across = kernel.merge(other_axes(x.shape, {axis_}));
    kernel.go_to(across, kernel.begin_box({count_of(across)})[0]);
    line_ = kernel.place_in(lines);
    const auto walk = [&](const auto& step) {
      for_range(whole(0), parameter(x.shape[axis_]), [&](symbol next) {
        kernel.go_to(kernel.merge({axis_}), next);
        kernel.write(result, step(kernel.read(x)));
      });
    };
    constexpr std::int64_t most_in_registers = 12;
    if (order_ > most_in_registers) {
      walk([&](const element& input) { return step_in_memory(input); });
    } else {
      walk_in_registers(walk);
    }
    kernel.launch_each();
  }

 private:
  static symbol whole(std::int64_t value) { return literal(static_cast<double>(value), dtype::int64); }
  static element coefficient(const node& all, symbol k) { return load(all.memory->get(), all.type, k); }
  static element times(const element& a, const element& b) { return compute(operation::multiply, a, b); }
  static element plus(const element& a, const element& b) { return compute(operation::add, a, b); }

  /// What a delay holds next. The last one has nothing behind it.
  static element delayed(const element* behind, const element& fed, const element& fed_back) {
    return behind == nullptr ? compute(operation::subtract, fed, fed_back)
                             : plus(compute(operation::subtract, *behind, fed_back), fed);
  }

  symbol place_of(symbol k) const { return line_ + times_stride(k, state_.places.strides[axis_]); }
  element delay(symbol k) const { return load(state_.memory->get(), state_.type, place_of(k)); }
  void set_delay(symbol k, const element& value) const { store(state_.memory->get(), place_of(k), value); }

  void walk_in_registers(const auto& walk) const {
    std::vector<element> b;
    std::vector<element> a;
    std::vector<element> delays;
    for (std::int64_t k = 0; k <= order_; ++k) {
      b.push_back(coefficient(b_, whole(k)));
      a.push_back(coefficient(a_, whole(k)));
      if (k < order_) delays.push_back(mutable_element(delay(whole(k))));
    }
    walk([&](const element& input) {
      const element output = plus(delays[0], times(b[0], input));
      for (std::int64_t k = 1; k <= order_; ++k) {
        const element fed = times(b[k], input);
        set_element(delays[k - 1], delayed(k < order_ ? &delays[k] : nullptr, fed, times(a[k], output)));
      }
      return output;
    });
    for (std::int64_t k = 0; k < order_; ++k) set_delay(whole(k), delays[k]);
  }

  element step_in_memory(const element& input) const {
    const element first = delay(whole(0));
    const element output = plus(first, times(coefficient(b_, whole(0)), input));
    const auto shift = [&](symbol k, const element* behind) {
      const element fed = times(coefficient(b_, k), input);
      set_delay(k - 1, delayed(behind, fed, times(coefficient(a_, k), output)));
    };
    const symbol last = parameter(order_);
    for_range(whole(1), last, [&](symbol k) {
      const element behind = delay(k);
      shift(k, &behind);
    });
    shift(last, nullptr);
    return output;
  }

  const node& b_;
  const node& a_;
  const node& state_;
  int axis_;
  std::int64_t order_;
  symbol line_;
};

}  // namespace

filtered filter(operand b, operand a, operand x, int axis, std::optional<operand> state) {
  const auto lock = lock_graph();
  for (const operand* each : {&b, &a}) {
    check_one_axis("filter", "coefficients", each->shape());
    if (each->shape()[0] == 0) refuse("filter", "a or b has no coefficients; give each at least one");
  }
  axis = checked_axis("filter", axis, x.shape());
  const dtype given_type = promote(promote(b.type(), a.type()), x.type());
  const dtype type = inexact_type(state ? promote(given_type, state->type()) : given_type);
  const dtype coefficient_type = is_complex(promote(b.type(), a.type())) ? type : part_type(type);
  const array values = cast(std::move(x), type);
  const array feedback = cast(std::move(a), coefficient_type);
  const array first = feedback.at(0, 0);
  if (!first.item().as<bool>()) refuse("filter", "the first coefficient of a is zero; leave out the leading zeros");
  const array forward = cast(std::move(b), coefficient_type) / first;
  check_same_device("filter", values, forward);

  const std::int64_t count = std::max(forward.size(), feedback.size());
  shape state_sizes = values.shape();
  state_sizes[axis] = count - 1;
  if (state && state->shape() != state_sizes) {
    refuse("filter", "the state has the shape {}; give it the shape {}", to_string(state->shape()),
           to_string(state_sizes));
  }
  const array delays = state ? cast(std::move(*state), type) : full(state_sizes, scalar(0).to(type), values.device());
  check_same_device("filter", values, delays);
  if (values.size() == 0) return {values, delays};
  if (feedback.size() == 1)
    return filter_by_convolution(forward, values, axis, state ? std::optional(delays) : std::nullopt);

  const auto dense_copy = [](const array& given) { return copy_of(operand(given).take(), row_major(given.shape())); };
  const auto lengthened = [&](const array& given) { return dense_copy(pad(given, {0}, {count - given.size()})); };
  const node_ptr numerator = lengthened(forward);
  const node_ptr denominator = lengthened(feedback / first);
  const node_ptr final_state = dense_copy(delays);
  const node_ptr input = stored(operand(values).take());
  const node_ptr result = fresh_node(type, input->dense_layout(), values.device());
  recursive_filter(*numerator, *denominator, *final_state, axis).run(*input, *result);
  return {to_array(result), to_array(final_state)};
}

}  // namespace ferry::nd
