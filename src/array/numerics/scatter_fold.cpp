// Folds values into elements that several of them may share.
#include "array/numerics/scatter_fold.hpp"

#include <ferry/detail/expression_types.hpp>
#include <ferry/nd/indexing.hpp>

#include "array/folds.hpp"
#include "array/indexing.hpp"
#include "array/numerics/parts.hpp"
#include "runtime/devices/device_state.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

/// One kernel's operands, and the storage that it folds them into.
class scattering {
 public:
  scattering(fold how, array& to, operand places, operand values)
      : folding_(how, to.type(), false), places_(places.take()), values_(values.take()) {
    if (!fits_one_kernel(expense_of({places_.get(), values_.get()}), places_->shape)) store({places_, values_});
    written_ = to.in_memory(true);
  }

  /// A work-item for each value.
  void run_atomically(bool is_sum) const {
    fusion kernel = new_kernel();
    kernel.begin_each(places_->dense_layout());
    const symbol place = kernel.read(*places_).real;
    const element value = kernel.read(*values_);
    when(place >= 0, [&] { is_sum ? add_atomically(place, value) : swap_atomically(place, value.real); });
    kernel.launch_each();
  }

  /// A work-item for each part, which takes its values in order.
  void run_in_parts(std::int64_t length) const {
    fusion kernel = new_kernel();
    const symbol first = kernel.begin_box({(places_->size() + length - 1) / length})[0] * parameter(length);
    for_range(first, compute(operation::minimum, first + parameter(length), parameter(places_->size())),
              [&](symbol next) {
                kernel.go_to(kernel.merge(all_axes(places_->shape)), next);
                const symbol place = kernel.read(*places_).real;
                const element value = kernel.read(*values_);
                when(place >= 0, [&] { store(memory(), place, folded(load(memory(), value.type, place), value)); });
              });
    kernel.launch_each();
  }

  /// The places are sorted. The work-item at the start of each run of equal ones folds all of it.
  void run_by_runs() const {
    fusion kernel = new_kernel();
    const dimensions line = kernel.merge({0});
    const auto place_at = [&](symbol index) {
      kernel.go_to(line, index);
      return kernel.read(*places_).real;
    };
    const symbol first = kernel.begin_box(places_->shape)[0];
    const symbol place = place_at(first);
    const symbol starts_run = first == 0 || place_at(compute(operation::maximum, first - 1, first * 0)) != place;
    when(starts_run && place >= 0, [&] {
      const total running{mutable_element(load(memory(), values_->type, place))};
      const symbol next = mutable_copy(first);
      const symbol last = parameter(places_->size() - 1);
      repeat_while([&] { return next <= last && place_at(compute(operation::minimum, next, last)) == place; },
                   [&] {
                     folding_.add(running, {kernel.read(*values_)});
                     set(next, next + 1);
                   });
      store(memory(), place, running.value);
    });
    kernel.launch_each();
  }

 private:
  fusion new_kernel() const { return {places_->device(), places_->shape, {places_.get(), values_.get()}}; }
  runtime::storage& memory() const { return static_cast<runtime::storage&>(*written_.storage); }

  element folded(const element& old, const element& value) const {
    const total running{mutable_element(old)};
    folding_.add(running, {value});
    return running.value;
  }

  void add_atomically(symbol place, const element& value) const {
    const symbol first = is_complex(value.type) ? place * 2 : place;
    record::add(memory_of(memory()), first.code, value.real.code);
    if (is_complex(value.type)) record::add(memory_of(memory()), (first + 1).code, value.imag.code);
  }

  /// For extremes, which move one way only: a value that does not beat an old element beats no later one.
  void swap_atomically(symbol place, symbol value) const {
    const dtype word = size_of(value.type()) == 8 ? dtype::uint64 : dtype::uint32;
    const auto seen_as = [](dtype type, symbol x) -> symbol { return record::compute("reinterpret", type, {x.code}); };
    const symbol expected = mutable_copy(record::load_atomically(memory_of(memory()), word, place.code));
    const symbol goes_on = mutable_copy(literal(1, dtype::boolean));
    repeat_while([&] { return goes_on; },
                 [&] {
                   const symbol wanted = seen_as(word, folded(seen_as(value.type(), expected), value).real);
                   set(goes_on, wanted != expected);
                   when(goes_on, [&] {
                     const symbol met =
                         record::compare_exchange(memory_of(memory()), place.code, expected.code, wanted.code);
                     set(goes_on, met != expected);
                     set(expected, met);
                   });
                 });
  }

  fold_recorder folding_;
  node_ptr places_;
  node_ptr values_;
  stored_elements written_{};
};

/// Products would retry without end where many meet.
bool suits_atomics(fold how, dtype type, const device& home) {
  const std::size_t bytes = size_of(part_type(type));
  return how != fold::product && (bytes == 4 || (bytes == 8 && home.state().info().has_wide_atomics));
}

}  // namespace

void fold_at_places(fold how, array& to, const array& places, const array& values, std::int64_t part_length) {
  const auto lock = lock_graph();
  if (places.size() == 0) return;
  // The host's threads would fight over the elements, and in order the sums round as a serial loop's do.
  if (to.device().state().is_host()) return scattering(how, to, places, values).run_in_parts(part_length);
  if (suits_atomics(how, to.type(), to.device()))
    return scattering(how, to, places, values).run_atomically(how == fold::sum);
  const auto [sorted, origins] = arg_sort(places.reshape({-1}));
  scattering(how, to, sorted, elements_at(values.broadcast_to(places.shape()), origins)).run_by_runs();
}

void scatter_reduce(fold how, array& to, std::vector<operand> indices, operand values, int first_axis) {
  const auto lock = lock_graph();
  if (fold_recorder(how, to.type(), false).type() != to.type())
    refuse("scatter", "any and all fold into bool, and not into {}; cast the array first", to_string(to.type()));
  check_writable(to.layout());
  const array places = chosen_places(to.layout(), std::move(indices), first_axis, to.device());
  check_broadcasts_to("scatter", values.shape(), places.shape());
  node_ptr terms = detail::as_type(std::move(values), to.type()).take();
  check_home("scatter", terms, to.device());
  fold_at_places(how, to, places, to_device(operand(std::move(terms)), to.device()), places.size());
}

}  // namespace ferry::nd
