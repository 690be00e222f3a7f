#include "array/fusion.hpp"

#include <cstdlib>
#include <limits>

#include <ferry/detail/job.hpp>

#include "array/strides.hpp"
#include "runtime/call/loaded_module.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

int long_axes(const shape& sizes) {
  return static_cast<int>(std::ranges::count_if(sizes, [](std::int64_t size) { return size > 1; }));
}

/// Only the outermost nodes that were computed before are kept. Their own parts go with them.
void keep_recomputed_parts(const std::vector<const node*>& roots) {
  std::vector<node_ptr> outermost;
  for_each_node(roots, [&](const node& each) {
    if (each.was_computed) return;
    for (const node_ptr& operand : each.operands) {
      if (operand->was_computed) outermost.push_back(operand);
    }
  });
  for (const node_ptr& each : outermost) keep_if_recomputed(each);
}

/// A part that was stored after the roots were made takes parameters of its own, so they may no longer fit.
void store_parts_until_fit(const std::vector<const node*>& roots, const shape& sizes) {
  while (!fits_one_kernel(expense_of(roots), sizes)) {
    node_ptr largest;
    int most_words = 0;
    for_each_node(roots, [&](const node& each) {
      for (const node_ptr& part : each.operands) {
        const expense needed = expense_of({part.get()});
        if (part->operands.empty() || needed.words <= most_words || !fits_one_kernel(needed, part->shape)) continue;
        largest = part;
        most_words = needed.words;
      }
    });
    if (largest == nullptr) return;
    store({largest});
  }
}

}  // namespace

expense own_expense(const node& one) {
  constexpr int buffer_words = 2;
  // An index that is loaded, or found by division, is bounded by the buffer's size, which is one more word.
  switch (one.kind) {
    case node_kind::stored: return {1, buffer_words + 1 + long_axes(one.shape) + (long_axes(one.shape) > 1 ? 1 : 0)};
    case node_kind::places: return {1, 1 + long_axes(one.shape)};
    case node_kind::constant: return {1, is_complex(one.type) ? 2 : 1};
    case node_kind::gathered: return {1, buffer_words + 1};
    default: return {};
  }
}

expense expense_of(std::vector<const node*> roots) {
  expense all{0, 0};
  for_each_node(std::move(roots), [&](const node& each) {
    all.steps += own_expense(each).steps;
    all.words += own_expense(each).words;
  });
  return all;
}

bool fits_one_kernel(const expense& needed, const shape& sizes) {
  constexpr int promised_words = 1024 / 8;  // by OpenCL
  constexpr int most_steps = 160;           // past which a build costs more than a pass over memory saves
  return needed.steps <= most_steps && needed.words + 32 + 4 * long_axes(sizes) <= promised_words;
}

std::int64_t count_of(std::span<const dimension> all) {
  std::int64_t count = 1;
  for (const dimension& each : all) count *= each.size;
  return count;
}

element load(runtime::storage& from, dtype type, symbol place) {
  if (!is_complex(type)) return symbol(record::load(memory_of(from), type, place.code));
  const symbol first = place * 2;
  const symbol real = record::load(memory_of(from), part_type(type), first.code);
  return {real, record::load(memory_of(from), part_type(type), (first + 1).code)};
}

void store(runtime::storage& to, symbol place, const element& value) {
  const symbol first = is_complex(value.type) ? place * 2 : place;
  record::store(memory_of(to), first.code, value.real.code);
  if (is_complex(value.type)) record::store(memory_of(to), (first + 1).code, value.imag.code);
}

fusion::fusion(const device& home, shape sizes, const std::vector<const node*>& roots, std::vector<layout> written)
    : home_(home.state()),
      is_home_chosen_(!home.is_automatic()),
      sizes_(std::move(sizes)),
      layouts_(std::move(written)) {
  keep_recomputed_parts(roots);
  store_parts_until_fit(roots, sizes_);
  for_each_node(roots, [&](const node& each) {
    each.was_computed = !each.operands.empty();
    if (each.memory != nullptr) inputs_.push_back(each.memory);
    if (each.kind == node_kind::stored || each.kind == node_kind::places)
      layouts_.push_back(stretched(each.places, sizes_));
  });
  has_offsets_ = std::ranges::any_of(layouts_, [](const layout& each) { return each.offset != 0; });
}

dimensions fusion::merge(const std::vector<int>& axes) const {
  dimensions merged;
  for (const int axis : axes) {
    if (sizes_[axis] == 1) continue;
    const auto continues = [&](const layout& each) {
      return each.strides[merged.back().axis] == each.strides[axis] * sizes_[axis];
    };
    if (!merged.empty() && std::ranges::all_of(layouts_, continues)) {
      merged.back() = {axis, merged.back().size * sizes_[axis]};
    } else {
      merged.push_back({axis, sizes_[axis]});
    }
  }
  return merged;
}

std::vector<symbol> fusion::begin_box(const shape& counts) {
  box_.rank = counts.size();
  std::ranges::copy(counts, box_.count);
  record::begin_hook(detail::hook_kind::iterate, static_cast<int>(counts.size()));
  std::vector<symbol> indices;
  for (const int axis : all_axes(counts)) indices.emplace_back(record::argument(axis));
  return indices;
}

void fusion::begin_each(const layout& order) {
  std::vector<int> axes = all_axes(sizes_);
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(-std::abs(order.strides[axis]), axis); });
  const dimensions merged = merge(axes);
  // The skeleton walks the last two without dividing, unless a plane of them would not fill a group.
  const std::span<const dimension> all(merged);
  constexpr std::int64_t smallest_plane = 256;
  const std::size_t walked = all.size() < 2 ? 0 : all.size() > 2 && count_of(all.last(2)) >= smallest_plane ? 2 : 1;
  const auto divided = all.first(all.size() - walked);
  shape counts{count_of(divided)};
  for (const dimension& each : all.last(walked)) counts.push_back(each.size);
  const std::vector<symbol> indices = begin_box(counts);
  go_to(divided, indices[0]);
  for (std::size_t k = 0; k < walked; ++k) go_to(all.subspan(divided.size() + k, 1), indices[k + 1]);
}

void fusion::go_to(std::span<const dimension> some, symbol flat) {
  known_.clear();
  const auto set_index = [&](int axis, symbol value) {
    std::erase_if(index_, [&](const auto& each) { return each.first == axis; });
    index_.emplace_back(axis, as(dtype::int64, value));
  };
  // A GPU divides 32 bits several times faster.
  if (some.size() > 1 && count_of(some) <= std::numeric_limits<std::uint32_t>::max()) flat = as(dtype::uint32, flat);
  for (; some.size() > 1; some = some.first(some.size() - 1)) {
    const symbol size = as(flat.type(), parameter(some.back().size));
    const symbol slower = flat / size;
    set_index(some.back().axis, flat - slower * size);
    flat = slower;
  }
  if (!some.empty()) set_index(some.front().axis, flat);
}

symbol fusion::place_in(const layout& places) {
  const layout wide = stretched(places, sizes_);
  symbol place = has_offsets_ ? parameter(wide.offset) : literal(0, dtype::int64);
  for (const auto& [axis, index] : index_) {
    const std::int64_t stride = wide.strides[axis];
    if (stride != 0) place = place + (stride == 1 ? index : index * parameter(stride));
  }
  return place;
}

element fusion::read(const node& x) {
  if (const auto found = known_.find(&x); found != known_.end()) return found->second;
  // Each mention of an array makes a node of its own.
  for (const auto& [other, value] : known_) {
    const bool are_stored = x.kind == node_kind::stored && other->kind == node_kind::stored;
    if (are_stored && &x.memory->get() == &other->memory->get() && x.type == other->type && x.places == other->places)
      return value;
  }
  return known_[&x] = compute(x);
}

element fusion::compute(const node& x) {
  std::vector<element> given;
  given.reserve(x.operands.size());
  for (const node_ptr& operand : x.operands) given.push_back(read(*operand));
  switch (x.kind) {
    case node_kind::stored: return load(x.memory->get(), x.type, place_in(x.places));
    case node_kind::places: return place_in(x.places);
    case node_kind::constant: return parameter(x.value);
    case node_kind::gathered: return load(x.memory->get(), x.type, given[0].real);
    case node_kind::unknown: throw argument_error("this needs the value of an element before the kernel runs");
    case node_kind::cast: return as(x.type, given[0]);
    case node_kind::chosen: return choose(given[0].real, given[1], given[2]);
    default: return given.size() == 1 ? symbolic::compute(x.op, given[0]) : symbolic::compute(x.op, given[0], given[1]);
  }
}

void fusion::write(const node& stored, const element& value) {
  store(stored.memory->get(), place_in(stored.places), value);
}

void fusion::launch(const detail::loop_traits& traits) {
  if (code_.interpret(home_, box_, traits)) return;
  detail::loop_call call = code_.finish(&home_, box_, traits);
  // The arrays stay where they are, and `auto` lends the host for what their GPU cannot compute.
  const device host(runtime::host_device());
  if (!is_home_chosen_ && !home_.has_fp64() && runtime::loaded_module::of(call).code().fp64_site != module::none)
    call.target = &host;
  if (traits.kind == detail::loop_kind::for_each) detail::run_for_each(call);
  if (traits.kind == detail::loop_kind::reduction) detail::reduce_on_device(call, nullptr);
  if (traits.kind == detail::loop_kind::scan) detail::run_scan(call, {});
}

void fusion::release(const runtime::storage& memory) {
  std::erase_if(inputs_, [&](const auto& each) { return &each->get() == &memory; });
}

}  // namespace ferry::nd
