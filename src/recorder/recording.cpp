// Writes the tape of recorded code, and keeps what was made of each.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <ferry/detail/recording.hpp>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "recorder/describe.hpp"
#include "recorder/interpreted_run.hpp"
#include "recorder/recorded_modules.hpp"
#include "runtime/call/loaded_module.hpp"
#include "support/recent_set.hpp"

namespace ferry::detail {
namespace {

using recorder::action;
using recorder::step;

/// Both forms of one tape. Each is made at its first use.
struct known_code {
  std::mutex mutex;
  std::shared_ptr<embedded_module> image;
  std::unique_ptr<recorder::interpreted_code> interpreted;
};

runtime::recent_set<known_code>& all_known_code() {
  static auto& by_tape = *new runtime::recent_set<known_code>(1024);
  return by_tape;
}

thread_local recording::state* current = nullptr;

}  // namespace

struct recording::state {
  state() { steps.reserve(64); }

  known_code& look_up(const loop_traits& traits);

  recorder::tape steps;
  /// The root: the address of the native loop, the parameters, and in the end a memory_range for each buffer.
  std::vector<std::uint64_t> words{0};
  std::vector<recorder::recorded_buffer> buffers;
  std::shared_ptr<known_code> known;
};

namespace {

term append(const step& next) {
  current->steps.push_back(next);
  return {static_cast<int>(current->steps.size()) - 1, next.type};
}

int buffer_for(const memory_range& memory, bool is_written) {
  auto& buffers = current->buffers;
  auto known = std::ranges::find_if(buffers, [&](const recorder::recorded_buffer& each) {
    return each.memory.storage == memory.storage && each.memory.data == memory.data;
  });
  if (known == buffers.end()) known = buffers.insert(known, {memory, false});
  known->memory.bytes = std::max(known->memory.bytes, memory.bytes);
  known->is_written |= is_written;
  return static_cast<int>(known - buffers.begin());
}

/// The bindings name every member, so one that is added cannot be left out of the key.
std::array<std::int64_t, 19> words_of(const loop_traits& traits) {
  const auto& [kind, value_size, value_alignment, commutes, scan, sort, recursion_depth, scratch_bytes] = traits;
  const auto& [scan_size, payload_size, scan_alignment, has_flags, needs_before, packs] = scan;
  const auto& [key_size, key_alignment, sort_size, sort_alignment, is_signed, is_real, descending] = sort;
  const auto words = [](auto... each) { return std::array{static_cast<std::int64_t>(each)...}; };
  return words(kind, value_size, value_alignment, commutes, recursion_depth, scratch_bytes, scan_size, payload_size,
               scan_alignment, has_flags, needs_before, packs, key_size, key_alignment, sort_size, sort_alignment,
               is_signed, is_real, descending);
}

}  // namespace

known_code& recording::state::look_up(const loop_traits& traits) {
  if (known != nullptr) return *known;
  const auto settings = words_of(traits);
  std::string key;
  key.reserve(sizeof settings + steps.size() * sizeof(step) + buffers.size());
  key.append(reinterpret_cast<const char*>(settings.data()), sizeof settings);
  key.append(reinterpret_cast<const char*>(steps.data()), steps.size() * sizeof(step));
  for (const recorder::recorded_buffer& each : buffers) key += each.memory.storage != nullptr ? 'v' : 'h';
  known = all_known_code().find(key, [] { return std::make_shared<known_code>(); });
  return *known;
}

recording::recording() : own_(new state), outer_(std::exchange(current, own_)) {}

recording::~recording() {
  current = outer_;
  delete own_;
}

bool recording::interpret(const device& target, const index_box& box, const loop_traits& traits) {
  if (!recorder::may_interpret(target.state(), box, own_->buffers)) return false;
  known_code& known = own_->look_up(traits);
  {
    const std::scoped_lock lock(known.mutex);
    if (known.interpreted == nullptr)
      known.interpreted = std::make_unique<recorder::interpreted_code>(own_->steps, traits);
  }
  return known.interpreted->run_if_cheaper(target.state(), box, std::span(own_->words).subspan(1), own_->buffers);
}

loop_call recording::finish(const device* target, const index_box& box, const loop_traits& traits) {
  const std::size_t parameters = own_->words.size() - 1;
  for (const recorder::recorded_buffer& each : own_->buffers) {
    const auto words = std::bit_cast<std::array<std::uint64_t, 3>>(each.memory);
    own_->words.insert(own_->words.end(), words.begin(), words.end());
  }
  known_code& known = own_->look_up(traits);
  const std::scoped_lock lock(known.mutex);
  if (known.image == nullptr)
    known.image = runtime::loaded_module::embed(recorder::describe(own_->steps, parameters, own_->buffers, traits));
  return {target, own_->words.data(), known.image.get(), false, nullptr, box, {}};
}

void recording::keep_native(const void* loop) noexcept { own_->words.front() = std::bit_cast<std::uint64_t>(loop); }

const void* recording::native_in(const void* root) noexcept {
  return std::bit_cast<const void*>(*static_cast<const std::uint64_t*>(root));
}

namespace record {

constexpr int none = step::none;

void begin_hook(hook_kind hook, int rank) {
  append({.what = action::begin_hook, .operands = {rank, none, none}, .value = static_cast<int>(hook)});
}

term argument(int position) { return append({.what = action::argument, .type = dtype::int64, .value = position}); }

term read_argument(int position, std::size_t offset, dtype type) {
  return append({action::read_argument, type, {}, {none, position, none}, static_cast<std::int64_t>(offset)});
}

void write_argument(int position, std::size_t offset, term value) {
  append({action::write_argument, value.type, {}, {value.number, position, none}, static_cast<std::int64_t>(offset)});
}

term parameter(dtype type, const void* value) {
  std::memcpy(&current->words.emplace_back(), value, size_of(type));
  return append({.what = action::parameter, .type = type, .value = std::ssize(current->words) - 2});
}

term literal(dtype type, double value) {
  const std::int64_t bits = type == dtype::float32   ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                            : type == dtype::float64 ? std::bit_cast<std::int64_t>(value)
                                                     : static_cast<std::int64_t>(value);
  return append({.what = action::literal, .type = type, .value = bits});
}

term compute(std::string_view operation, dtype result, std::initializer_list<term> operands) {
  step made{action::compute, result};
  if (operation.size() >= made.name.size()) throw std::logic_error("no recorded operation has so long a name");
  std::ranges::copy(operation, made.name.begin());
  std::ranges::transform(operands, made.operands.begin(), &term::number);
  return append(made);
}

term load(const memory_range& from, dtype type, term index) {
  return append({action::load, type, {}, {index.number, none, none}, buffer_for(from, false)});
}

void store(const memory_range& to, term index, term value) {
  append({action::store, value.type, {}, {index.number, value.number, none}, buffer_for(to, true)});
}

void add_one(const memory_range& to, term index) { add(to, index, literal(dtype::uint32, 1)); }

void add(const memory_range& to, term index, term value) {
  append({action::add, value.type, {}, {index.number, value.number, none}, buffer_for(to, true)});
}

term load_atomically(const memory_range& from, dtype type, term index) {
  return append({action::load_atomically, type, {}, {index.number, none, none}, buffer_for(from, true)});
}

term compare_exchange(const memory_range& to, term index, term expected, term value) {
  return append(
      {action::compare_exchange, value.type, {}, {index.number, expected.number, value.number}, buffer_for(to, true)});
}

void assign(term variable, term value) {
  append({.what = action::assign, .operands = {variable.number, value.number, none}});
}
void begin_if(term condition) { append({.what = action::begin_if, .operands = {condition.number, none, none}}); }
void begin_loop() { append({action::begin_loop}); }

void leave_loop_unless(term condition) {
  append({.what = action::leave_loop_unless, .operands = {condition.number, none, none}});
}

void end_block() { append({action::end_block}); }

}  // namespace record
}  // namespace ferry::detail

std::vector<ferry::module::module> ferry::recorder::recorded_modules() {
  std::vector<module::module> all;
  for (const auto& known : detail::all_known_code().values()) {
    const std::scoped_lock lock(known->mutex);
    if (known->image != nullptr) all.push_back(runtime::loaded_module::of({.image = known->image.get()}).code());
  }
  return all;
}
