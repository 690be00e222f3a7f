// Checks an algorithm's arguments, and finds the device that they ask for.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ferry/error.hpp>
#include <ferry/guards.hpp>

#include "algorithms/sequences.hpp"
#include "algorithms/skeletons.hpp"
#include "backends/host/host_threads.hpp"
#include "runtime/call/loaded_module.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "support/after_first_write.hpp"

namespace ferry::detail {
namespace {

/// `home` is that of other vectors of the same call.
const device* home_of_all(const char* algorithm, std::span<const sequence> all, const device* home = nullptr) {
  for (const sequence& given : all) {
    check_bounds(algorithm, given);
    if (given.storage == nullptr) continue;
    const device& own = storage_of(given).home();
    if (home != nullptr && *home != own) {
      throw_for(algorithm,
                fmt::format("its vectors are on {} and on {}; bring them to one device, as in ferry::vector(v, device)",
                            home->id(), own.id()));
    }
    if (home == nullptr || home->is_automatic()) home = &own;
  }
  return home;
}

/// As a loop's device, except that the vectors' home stands for the default. Nothing if `auto` has a choice.
std::optional<device> settled_device(const char* algorithm, const device* home, body_code code, bool uses_double) {
  runtime::throw_if_error_was_left();
  const device host(runtime::host_device());
  if (code == body_code::host_only) return host;
  if (runtime::device_state* named = runtime::named_device(home)) {
    if (code != body_code::needs_plugin || named->is_host()) return device(*named);
    throw build_error(
        fmt::format("ferry::{}: {} was asked for, but this file was compiled without Ferry's plugin, so only numbers "
                    "and standard functors reach it; build it with `ferry c++`, or with ferry_target() in CMake",
                    algorithm, named->id()));
  }
  if (code == body_code::needs_plugin) return host;
  runtime::device_state& best = home != nullptr ? home->state() : runtime::automatic_device();
  if (best.is_host() || (uses_double && !best.info().has_fp64)) return host;
  return home != nullptr ? std::optional(device(best)) : std::nullopt;
}

sequence first_elements(sequence given, std::int64_t count) {
  given.is_range = true;
  given.size = count;
  return given;
}

}  // namespace

/// A vector on the job's device, or else plain host memory, which can stream and suits either choice of `auto`.
class job_base::scratch {
 public:
  scratch(const device* home, const sequence& like, std::int64_t count, bool is_zeroed)
      : elements_{.is_range = true, .size = count, .element_size = like.element_size, .alignment = like.alignment} {
    if (home != nullptr) {
      const std::vector<std::byte> zero(is_zeroed ? like.element_size : 0);
      elements_.storage = create_storage(*home, count, like.element_size, is_zeroed ? zero.data() : nullptr);
      elements_.data = elements_.storage->host_data;
      return;
    }
    const std::size_t bytes = count * like.element_size;
    elements_.data = operator new(bytes, std::align_val_t{like.alignment}, std::nothrow);
    if (elements_.data == nullptr) {
      throw out_of_memory(fmt::format(
          "the host has no room for an algorithm's {} bytes of scratch memory; work on less at a time", bytes));
    }
    if (is_zeroed) std::memset(elements_.data, 0, bytes);
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    elements_.storage != nullptr ? destroy_storage(elements_.storage)
                                 : operator delete(elements_.data, std::align_val_t{elements_.alignment});
  }

  const sequence& elements() const { return elements_; }

 private:
  sequence elements_;
};

job_base::job_base(const char* algorithm, std::initializer_list<sequence> all, std::span<const sequence> behind,
                   body_code code, bool uses_double)
    : algorithm_(algorithm),
      target_(
          settled_device(algorithm, home_of_all(algorithm, behind, home_of_all(algorithm, all)), code, uses_double)),
      on_host_(target_ && target_->state().is_host() &&
               !(code == body_code::compiled && (guards().check || guards().timeout > 0))),
      has_host_data_(std::ranges::any_of(all, is_host_data) || std::ranges::any_of(behind, is_host_data)),
      least_room_(unbounded) {
  for (const sequence& given : all) least_room_ = std::min(least_room_, room_in(given, unbounded));
}

job_base::~job_base() = default;

bool job_base::scans_in_one_pass(std::size_t element_size) const noexcept {
  return target_ && algorithms::scans_in_one_pass(target_->state().info(), static_cast<std::int64_t>(element_size));
}

std::int64_t job_base::room_in(const sequence& given, std::int64_t otherwise) {
  if (given.is_range) return given.size;
  return given.storage != nullptr
             ? static_cast<std::int64_t>(storage_of(given).used_bytes() / given.element_size) - given.first
             : otherwise;
}

void job_base::refuse(const std::string& problem) const { throw_for(algorithm_, problem); }

sequence job_base::make_scratch(const sequence& like, std::int64_t count, bool is_zeroed) {
  const device* home = on_host_ ? nullptr : target();
  if (home != nullptr && has_host_data_) {
    // Host data needs room to stream through.
    runtime::device_state& state = home->state();
    const std::uint64_t most = std::min<std::uint64_t>(state.pool().room(), state.info().largest_allocation) / 2;
    if (count * like.element_size > most) home = nullptr;
  }
  return scratch_.emplace_back(std::make_unique<scratch>(home, like, count, is_zeroed))->elements();
}

sequence job_base::make_counters(std::int64_t count) {
  return make_scratch({.element_size = sizeof(std::uint32_t), .alignment = alignof(std::uint32_t)}, count, true);
}

void job_base::copy(const sequence& from, const sequence& to, std::int64_t count) const {
  // A loop leaves host data on the device for the next one.
  const bool has_host_data = is_host_data(from) || is_host_data(to);
  has_host_data && !on_host_ ? copy_in_loop(target(), from, to, count) : copy_bytes(from, to, count);
}

sequence job_base::checked_input(const sequence& given, std::int64_t count, bool may_be_output) {
  check_bounds(algorithm_, given);
  if (given.is_range) require_same_length(algorithm_, count, given.size);
  require_room(algorithm_, given, count, "an input");
  if (on_host_) open_to_native_code(given, may_read);
  inputs_.push_back({given, given, count, may_be_output});
  return first_elements(given, count);
}

sequence job_base::checked_output(const sequence& given, std::int64_t count, output written) {
  check_bounds(algorithm_, given);
  if (written != output::at_most) require_room(algorithm_, given, count, "the output");
  const std::int64_t reach = std::min(count, room_in(given, count));
  for (const argument& other : outputs_) {
    // How far a lone iterator may be written is not known.
    const bool is_sure = written != output::at_most || given.is_range;
    if (written != output::by_function && overlap(given, is_sure ? reach : 1, other.given, is_sure ? other.count : 1))
      refuse("its two outputs overlap; give each its own elements");
  }
  const auto conflicts = [&](const argument& input) {
    const bool is_same = first_byte(input.given) == first_byte(given) &&
                         input.given.element_size == given.element_size &&
                         input.given.is_reversed == given.is_reversed && (!given.is_reversed || input.count == count);
    return overlap(given, reach, input.given, input.count) && !(is_same && input.may_be_output);
  };
  bool is_direct = written == output::by_function || std::ranges::none_of(inputs_, conflicts);
  if (written == output::at_most) {
    // A loop takes all that it may write to the device and back, which past a lone iterator may not be the user's. From
    // scratch memory only what was kept travels, and the input can stream.
    const bool may_travel = !on_host_ && (target_ ? has_host_data_ : !given.is_range);
    is_direct &= least_room_ >= count && reach == count && !may_travel;
  }
  const sequence used = is_direct ? first_elements(given, count) : make_scratch(given, count, false);
  if (on_host_ && used.storage != nullptr) holds_.emplace_back(open_to_native_code(used, may_write));
  if (!is_direct && written == output::updated) copy(given, used, count);
  outputs_.push_back({given, used, reach, false, written});
  return used;
}

sequence job_base::staged_output(const sequence& given, std::int64_t count, delivery deliver) {
  const sequence used = make_scratch(given, count, false);
  // It goes first, since a lone iterator's room is checked only by its delivery.
  outputs_.insert(outputs_.begin(), {given, used, count, false, output::at_most, std::move(deliver)});
  return used;
}

bool job_base::may_leave_gaps() const noexcept {
  return std::ranges::all_of(outputs_, [](const argument& each) { return each.used.data != each.given.data; });
}

std::int64_t job_base::finish(std::span<const stretch> kept) {
  std::int64_t total = 0;
  for (const stretch& part : kept) total += part.count;
  for (const argument& each : outputs_) {
    if (each.written == output::at_most) require_room(algorithm_, each.given, total, "the output");
  }
  for (const argument& each : outputs_) {
    if (each.used.data == each.given.data) {
      if (on_host_ && each.given.storage != nullptr) storage_of(each.given).note_use(runtime::host_device(), true);
      continue;
    }
    const stretch all{0, each.count};
    std::int64_t done = 0;
    for (const auto& [first, count] : each.written == output::at_most ? kept : std::span(&all, 1)) {
      const sequence part = first_elements(after(each.used, first), count);
      runtime::after_first_write(
          [&] { each.deliver ? each.deliver(part, done) : copy(part, after(each.given, done), count); });
      done += count;
    }
  }
  return total;
}

bool has_side_effects(embedded_module& loop) {
  const module::module& code = runtime::loaded_module::of(loop, {}).code();
  return !code.prints.empty() || std::ranges::count(code.buffers, module::role::may_write, &module::buffer::use) > 1;
}

void on_host_threads(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  if (count <= 0) return;
  if (count == 1) return work(0);
  runtime::run_on_threads(count, [&](std::uint64_t from, std::uint64_t to) {
    for (; from < to; ++from) work(static_cast<std::int64_t>(from));
  });
}

}  // namespace ferry::detail
