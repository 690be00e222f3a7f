#include "recorder/interpreter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <utility>

namespace ferry::recorder {
namespace {

using detail::hook_kind;
using detail::loop_kind;

constexpr int most_lanes = 64;
/// A bit for each lane that is at work.
using lane_mask = std::uint64_t;

template <class Visit>
void for_each_lane(lane_mask active, const Visit& visit) {
  if (active == ~lane_mask{0}) {
    for (int k = 0; k < most_lanes; ++k) visit(k);
    return;
  }
  for (; active != 0; active &= active - 1) visit(std::countr_zero(active));
}

/// Calls `use` with an integer of the type's size, which extends to a lane as the type does.
template <class Use>
void with_word(dtype type, const Use& use) {
  const bool is_signed = is_signed_integer(type);
  switch (size_of(type)) {
    case 1: return is_signed ? use(std::int8_t{}) : use(std::uint8_t{});
    case 2: return is_signed ? use(std::int16_t{}) : use(std::uint16_t{});
    case 4: return is_signed ? use(std::int32_t{}) : use(std::uint32_t{});
    default: return use(std::uint64_t{});
  }
}

template <class Address>
void load_lanes(lane* to, dtype type, lane_mask active, const Address& address_of) {
  with_word(type, [&](auto word) {
    for_each_lane(active, [&](int k) {
      std::memcpy(&word, address_of(k), sizeof word);
      to[k] = static_cast<lane>(word);  // NOLINT(bugprone-signed-char-misuse): the sign is to be extended
    });
  });
  if (type == dtype::boolean) for_each_lane(active, [&](int k) { to[k] = to[k] != 0 ? 1 : 0; });
}

template <class Address>
void store_lanes(const lane* from, dtype type, lane_mask active, const Address& address_of) {
  with_word(type, [&]<class Word>(Word) {
    for_each_lane(active, [&](int k) {
      const auto word = static_cast<Word>(from[k]);
      std::memcpy(address_of(k), &word, sizeof word);
    });
  });
}

/// A lane's value lies in its first bytes.
void add_to(std::byte* place, dtype type, lane value) {
  const auto add_as = [&]<class T>(T total) {
    T added;
    std::memcpy(&added, &value, sizeof added);
    std::memcpy(&total, place, sizeof total);
    total += added;
    std::memcpy(place, &total, sizeof total);
  };
  if (is_real(type)) return type == dtype::float32 ? add_as(float{}) : add_as(double{});
  return size_of(type) == 4 ? add_as(std::uint32_t{}) : add_as(std::uint64_t{});
}

bool is_exact_everywhere(std::string_view function) {
  constexpr std::array exact{"fabs", "floor", "ceil", "trunc",    "rint", "round",
                             "fmod", "fmin",  "fmax", "copysign", "sqrt", "nextafter"};
  return std::ranges::count(exact, function) > 0;
}

/// What a hook's pointer or count is for each work-item.
struct item_values {
  std::byte* first = nullptr;
  std::size_t stride = 0;

  std::byte* at(std::uint64_t item) const { return first + item * stride; }
};

}  // namespace

/// One run of a tape. It plays the part of the skeleton too.
class interpreter::batch_runner {
 public:
  batch_runner(const interpreter& code, const interpreted_call& call)
      : code_(code),
        call_(call),
        items_(call.box.size()),
        width_(static_cast<int>(std::min<std::uint64_t>(items_, most_lanes))),
        lanes_(code.steps_.size() * width_) {}

  std::uint64_t run() {
    if (code_.traits_.kind == loop_kind::for_each) run_hook(0, items_, {});
    if (code_.traits_.kind == loop_kind::reduction) reduce();
    if (code_.traits_.kind == loop_kind::scan) scan();
    return cost_;
  }

 private:
  /// By position.
  using hook_arguments = std::array<item_values, 6>;

  int following(int hook) const { return code_.ends_[hook]; }

  /// In pairs, which keeps a sum accurate.
  void reduce() {
    const auto size = static_cast<std::size_t>(code_.traits_.value_size);
    std::vector<std::byte> memory(items_ * size);
    const item_values values{memory.data(), size};
    run_hook(0, items_, {{{}, values}});
    for (std::uint64_t left = items_; left > 1; left -= left / 2)
      run_hook(following(0), left / 2, {values, {values.at(left - left / 2), size}});
    run_hook(following(following(0)), 1, {values});
  }

  void scan() {
    const auto size = static_cast<std::size_t>(code_.traits_.scan.value_size);
    std::vector<std::byte> flags(items_);
    std::vector<std::byte> memory(items_ * size);
    std::vector<std::byte> left(size);
    std::vector<std::int64_t> flags_before(items_);
    const item_values values{memory.data(), size};
    run_hook(0, items_, {{{}, {flags.data(), 1}, values}});
    for (std::uint64_t item = 1; item < items_; ++item) {
      flags_before[item] = flags_before[item - 1] + (flags[item - 1] != std::byte{} ? 1 : 0);
      if (size == 0 || flags[item] != std::byte{}) continue;
      std::copy_n(values.at(item - 1), size, left.data());
      run_hook(following(0), 1, {{{left.data()}, {values.at(item)}}});
      std::ranges::copy(left, values.at(item));
    }
    const item_values counts{reinterpret_cast<std::byte*>(flags_before.data()), sizeof(std::int64_t)};
    run_hook(following(following(0)), items_, {{{}, {flags.data(), 1}, {}, values, values, counts}});
  }

  void run_hook(int hook, std::uint64_t items, const hook_arguments& arguments) {
    arguments_ = &arguments;
    indices_ = indices_of(code_.steps_[hook]);
    for (first_item_ = 0; first_item_ < items; first_item_ += width_) {
      count_ = static_cast<int>(std::min<std::uint64_t>(width_, items - first_item_));
      run_steps(hook + 1, following(hook), ~lane_mask{0} >> (most_lanes - count_));
    }
  }

  lane* term(int number) { return number == step::none ? nullptr : &lanes_[static_cast<std::size_t>(number) * width_]; }

  lane_mask where_true(int condition, lane_mask active) {
    lane_mask found = 0;
    for (int k = 0; k < count_; ++k) found |= lane_mask{term(condition)[k] != 0 ? 1U : 0U} << k;
    return found & active;
  }

  /// Gives the lanes that have not left the innermost loop.
  lane_mask run_steps(int from, int to, lane_mask active) {
    constexpr std::uint64_t cost_of_dispatch = 8;
    for (int at = from; at < to && active != 0; ++at) {
      const step& now = code_.steps_[at];
      cost_ += cost_of_dispatch + count_;
      if (now.what == action::begin_if) {
        const lane_mask taken = where_true(now.operands[0], active);
        active = (active & ~taken) | run_steps(at + 1, code_.ends_[at], taken);
        at = code_.ends_[at];
      } else if (now.what == action::begin_loop) {
        for (lane_mask inside = active; inside != 0;) inside = run_steps(at + 1, code_.ends_[at], inside);
        at = code_.ends_[at];
      } else if (now.what == action::leave_loop_unless) {
        active = where_true(now.operands[0], active);
      } else {
        take_step(at, active);
      }
    }
    return active;
  }

  void read_indices(lane* to, int axis) const {
    const detail::index_box& box = call_.box;
    std::uint64_t run = 1;
    for (std::size_t later = axis + 1; later < box.rank; ++later) run *= box.count[later];
    std::uint64_t index = first_item_ / run % box.count[axis];
    std::uint64_t in_run = first_item_ % run;
    for (int k = 0; k < count_; ++k) {
      to[k] = box.first[axis] + index;
      if (++in_run < run) continue;
      in_run = 0;
      if (++index == box.count[axis]) index = 0;
    }
  }

  void take_step(int number, lane_mask active) {
    const step& now = code_.steps_[number];
    lane* own = term(number);
    const auto [a, b, c] = now.operands;
    const auto in_argument = [&](std::int64_t position, std::int64_t offset) {
      return [&, position, offset](int k) { return (*arguments_)[position].at(first_item_ + k) + offset; };
    };
    const auto in_buffer = [&] {
      return [first = call_.buffers[now.value], index = term(now.operands[0]), size = size_of(now.type)](int k) {
        return first + index[k] * size;
      };
    };
    switch (now.what) {
      case action::compute: return code_.functions_[number](own, term(a), term(b), term(c), count_);
      case action::argument:
        return now.value < indices_ ? read_indices(own, static_cast<int>(now.value))
                                    : load_lanes(own, now.type, active, in_argument(now.value, 0));
      case action::read_argument: return load_lanes(own, now.type, active, in_argument(b, now.value));
      case action::write_argument: return store_lanes(term(a), now.type, active, in_argument(b, now.value));
      case action::parameter: return std::fill(own, own + count_, narrowed(now.type, call_.parameters[now.value]));
      case action::literal: return std::fill(own, own + count_, narrowed(now.type, now.value));
      case action::load_atomically:
      case action::load: return load_lanes(own, now.type, active, in_buffer());
      case action::store: return store_lanes(term(b), now.type, active, in_buffer());
      case action::add:
        return for_each_lane(active,
                             [&, place = in_buffer()](int k) { add_to(place(k), now.type, term(now.operands[1])[k]); });
      case action::compare_exchange:
        return for_each_lane(active, [&, place = in_buffer()](int k) {
          own[k] = 0;
          std::memcpy(&own[k], place(k), size_of(now.type));
          if (own[k] == term(now.operands[1])[k]) std::memcpy(place(k), &term(now.operands[2])[k], size_of(now.type));
        });
      case action::assign: return for_each_lane(active, [to = term(a), from = term(b)](int k) { to[k] = from[k]; });
      default: return;
    }
  }

  const interpreter& code_;
  const interpreted_call& call_;
  const std::uint64_t items_;
  const int width_;
  std::vector<lane> lanes_;  ///< by term
  const hook_arguments* arguments_ = nullptr;
  int indices_ = 0;  ///< of the present hook
  std::uint64_t first_item_ = 0;
  int count_ = 0;  ///< of the present batch
  std::uint64_t cost_ = 0;
};

interpreter::interpreter(tape steps, const detail::loop_traits& traits)
    : steps_(std::move(steps)),
      traits_(traits),
      functions_(steps_.size()),
      ends_(steps_.size(), static_cast<int>(steps_.size())),
      can_run_(traits.kind == loop_kind::for_each || (traits.kind == loop_kind::reduction && traits.commutes) ||
               (traits.kind == loop_kind::scan && traits.scan.payload_size == 0 && !traits.scan.needs_before)) {
  int hook = 0;
  std::vector<int> open_blocks;
  for (int at = 1; at < std::ssize(steps_); ++at) {
    const step& now = steps_[at];
    if (now.what == action::begin_hook) ends_[std::exchange(hook, at)] = at;
    if (now.what == action::begin_if || now.what == action::begin_loop) open_blocks.push_back(at);
    if (now.what == action::end_block) {
      ends_[open_blocks.back()] = at;
      open_blocks.pop_back();
    }
    has_loops_ |= now.what == action::begin_loop;
    if (now.what == action::assign) can_run_ &= steps_[now.operands[0]].type == steps_[now.operands[1]].type;
    if (now.what != action::compute) continue;
    functions_[at] = function_for(now, steps_);
    can_run_ &= functions_[at] != nullptr;
    rounds_by_library_ |= now.is_call() && !is_exact_everywhere(now.operation());
    const bool combines = static_cast<hook_kind>(steps_[hook].value) == hook_kind::combine;
    rounds_by_grouping_ |= combines && is_real(now.type) && (now.operation() == "+" || now.operation() == "*");
  }
}

std::uint64_t interpreter::run(const interpreted_call& call) const { return batch_runner(*this, call).run(); }

}  // namespace ferry::recorder
