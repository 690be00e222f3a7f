// Brings the axes of a transform to the end, where a library takes them.
#include <algorithm>
#include <cstdlib>
#include <list>
#include <mutex>

#include <ferry/nd/indexing.hpp>
#include <ferry/nd/padding.hpp>

#include "array/checks.hpp"
#include "array/fft/plan.hpp"
#include "array/strides.hpp"
#include "support/os/allocations.hpp"

namespace ferry::nd {
namespace {

/// The plans that were used last. A thread takes one out while it runs it.
class plan_cache {
 public:
  struct entry {
    const runtime::device_state* device;
    fft_problem problem;
    std::unique_ptr<fft_plan> plan;
  };

  entry take(runtime::device_state& device, const fft_problem& problem) {
    {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find_if(
          kept_, [&](const entry& each) { return each.device == &device && each.problem == problem; });
      if (found != kept_.end()) {
        entry taken = std::move(*found);
        kept_.erase(found);
        return taken;
      }
    }
    switch (device.info().speaks) {
      case runtime::language::cuda: return {&device, problem, cufft_plan(device, problem)};
      case runtime::language::opencl: return {&device, problem, vkfft_plan(device, problem)};
      default: return {&device, problem, kissfft_plan(problem)};
    }
  }

  /// A plan may hold tables as large as its data, so few large ones stay.
  void keep(entry used) {
    constexpr std::size_t most_plans = 32;
    constexpr std::size_t least_plans = 4;
    constexpr std::size_t most_bytes = 1 << 28;
    const std::scoped_lock lock(mutex_);
    kept_.push_front(std::move(used));
    std::size_t count = 0;
    std::size_t bytes = 0;
    std::erase_if(kept_, [&](const entry& each) {
      bytes += each.problem.bytes();
      ++count;
      return count > most_plans || (count > least_plans && bytes > most_bytes);
    });
  }

 private:
  std::mutex mutex_;
  std::list<entry> kept_;
};

bool is_ready_for_library(const node& x) {
  return x.kind == node_kind::stored && x.places.offset == 0 && is_row_major(x.places);
}

/// Without `given`, it works in place.
array run_plan(const fft_problem& problem, const node_ptr& given, const node_ptr& result) {
  static auto& plans = *new plan_cache;
  const runtime::library_scope scope;
  library_call call(device_for_library(result->device(), problem.type));
  plan_cache::entry used = plans.take(call.device(), problem);
  const runtime::memory_handle to = given != nullptr ? call.overwrite(result) : call.update(result);
  used.plan->run(call, given != nullptr ? call.read(given) : to, to);
  plans.keep(std::move(used));
  return to_array(result);
}

array transform_last_axes(array x, std::size_t rank, direction way) {
  const auto lock = lock_graph();
  const dtype type = promote(inexact_type(x.type()), dtype::complex64);
  const layout dense = row_major(x.shape());
  const node_ptr given = converted(operand(std::move(x)).take(), type);
  const shape lengths(dense.shape.end() - static_cast<std::ptrdiff_t>(rank), dense.shape.end());
  const fft_problem problem{type, lengths, given->size() / count_of(lengths), way};
  return is_ready_for_library(*given) ? run_plan(problem, given, fresh_node(type, dense, given->device()))
                                      : run_plan(problem, nullptr, copy_of(given, dense));
}

/// The first half of the frequencies, by cuFFT's own transform of reals.
array transform_reals(const array& x, int axis) {
  const auto lock = lock_graph();
  std::vector<int> swapped = all_axes(x.shape());
  std::swap(swapped[axis], swapped.back());
  node_ptr given = converted(operand(x.permute(swapped)).take(), inexact_type(x.type()));
  if (!is_ready_for_library(*given)) given = copy_of(given, row_major(given->shape));
  shape half = given->shape;
  const std::int64_t length = std::exchange(half.back(), half.back() / 2 + 1);
  const dtype type = promote(given->type, dtype::complex64);
  return run_plan({type, {length}, given->size() / length, direction::forward, true}, given,
                  fresh_node(type, row_major(half), given->device()))
      .permute(swapped);
}

array transform_axes(array x, std::vector<int> axes, direction way) {
  const std::size_t most_axes = x.device().state().info().speaks == runtime::language::cuda ? most_cufft_axes : 1;
  std::erase_if(axes, [&](int axis) { return x.shape()[axis] == 1; });
  if (axes.empty() || x.size() == 0) return cast(x, promote(inexact_type(x.type()), dtype::complex64));
  while (!axes.empty()) {
    // In the order of their strides, the axes may need no copy.
    const auto slowest_first = [&](int axis) { return std::pair(-std::abs(x.layout().strides[axis]), axis); };
    std::ranges::sort(axes, {}, slowest_first);
    const std::size_t rank = std::min(axes.size(), most_axes);
    const std::vector<int> now(axes.end() - static_cast<std::ptrdiff_t>(rank), axes.end());
    axes.resize(axes.size() - rank);
    std::vector<int> order = other_axes(x.shape(), now);
    std::ranges::sort(order, {}, slowest_first);
    order.insert(order.end(), now.begin(), now.end());
    std::vector<int> back(order.size());
    for (const int axis : all_axes(x.shape())) back[order[axis]] = axis;
    x = transform_last_axes(x.permute(order), rank, way).permute(back);
  }
  return x;
}

/// The lengths that are given, or else the sizes along the axes.
shape checked_lengths(const shape& sizes, const std::vector<int>& axes, const shape& lengths) {
  if (!lengths.empty() && lengths.size() != axes.size())
    refuse("fft", "{} lengths were given for {} axes; give one for each", lengths.size(), axes.size());
  const shape wanted = lengths.empty() ? sizes_along(sizes, axes) : lengths;
  for (const std::int64_t length : wanted) {
    if (length < 1) refuse("fft", "a transform of {} points has no meaning; give a length of 1 or more", length);
  }
  return wanted;
}

array cut_or_padded(array x, const std::vector<int>& axes, const shape& lengths) {
  const shape none(x.rank(), 0);
  shape added = none;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    added[axes[k]] = std::max<std::int64_t>(lengths[k] - x.shape()[axes[k]], 0);
    if (added[axes[k]] == 0) x = x.slice(axes[k], 0, lengths[k]);
  }
  return added == none ? std::move(x) : pad(std::move(x), none, added);
}

std::vector<int> checked_real_axes(const std::vector<int>& axes, const shape& sizes) {
  if (axes.empty()) refuse("fft", "a transform of reals was given no axes; give at least one");
  return checked_axes("fft", axes, sizes);
}

}  // namespace

array fft(operand x, const std::vector<int>& axes, direction way, const shape& lengths) {
  const std::vector<int> along = checked_axes("fft", axes, x.shape());
  const shape wanted = checked_lengths(x.shape(), along, lengths);
  return transform_axes(cut_or_padded(array(std::move(x)), along, wanted), along, way);
}

array real_fft(operand x, const std::vector<int>& axes, const shape& lengths) {
  if (is_complex(x.type()))
    refuse("fft", "a transform of reals was given {}; use the complex one", to_string(x.type()));
  std::vector<int> along = checked_real_axes(axes, x.shape());
  const shape wanted = checked_lengths(x.shape(), along, lengths);
  const array given = cut_or_padded(array(std::move(x)), along, wanted);
  const int last = along.back();
  along.pop_back();
  const bool is_on_cuda = given.device().state().info().speaks == runtime::language::cuda;
  const array half = is_on_cuda && wanted.back() > 1 && given.size() > 0
                         ? transform_reals(given, last)
                         : transform_axes(given, {last}, direction::forward).slice(last, 0, wanted.back() / 2 + 1);
  return transform_axes(half, along, direction::forward);
}

array inverse_real_fft(operand x, const std::vector<int>& axes, const shape& lengths) {
  std::vector<int> along = checked_real_axes(axes, x.shape());
  shape wanted = checked_lengths(x.shape(), along, lengths);
  const std::int64_t length = std::exchange(wanted.back(), wanted.back() / 2 + 1);
  const array given = cut_or_padded(array(std::move(x)), along, wanted);
  const int last = along.back();
  along.pop_back();
  const array half = transform_axes(given, along, direction::backward);
  // Each frequency that is missing is the conjugate of one that is there, so the real part is that of twice the latter.
  shape line(half.rank(), 1);
  line[last] = wanted.back();
  const array frequency = iota(line, half.device());
  const array doubled = where(frequency == 0 || 2 * frequency == length, real(half), half + half);
  return real(transform_axes(cut_or_padded(doubled, {last}, {length}), {last}, direction::backward));
}

}  // namespace ferry::nd
