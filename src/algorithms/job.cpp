#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ferry/detail/job.hpp>
#include <ferry/error.hpp>
#include <limits>
#include <utility>

#include "algorithms/skeletons.hpp"
#include "runtime/device.hpp"
#include "runtime/registry.hpp"
#include "runtime/storage.hpp"

namespace ferry::detail {
namespace {

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

runtime::storage& storage_of(const sequence& given) { return static_cast<runtime::storage&>(*given.storage); }
std::size_t offset_of(const sequence& given) { return given.first * given.element_size; }
std::byte* start_of(const sequence& given) { return static_cast<std::byte*>(given.data) + offset_of(given); }

/// A vector's host memory has a fixed address, so this also sees a span of it.
bool overlap(const sequence& a, std::int64_t a_count, const sequence& b, std::int64_t b_count) {
  if (a.data == nullptr || b.data == nullptr || a_count == 0 || b_count == 0) return false;
  return start_of(a) < start_of(b) + b_count * b.element_size && start_of(b) < start_of(a) + a_count * a.element_size;
}

[[noreturn]] void throw_for(const char* algorithm, const std::string& problem) {
  throw argument_error(fmt::format("ferry::{}: {}", algorithm, problem));
}

void check_bounds(const char* algorithm, const sequence& given) {
  const bool is_backwards = given.is_range && given.size < 0;
  const bool is_outside = given.storage != nullptr &&
                          (given.first < 0 || std::cmp_greater(given.first + std::max<std::int64_t>(given.size, 0),
                                                               storage_of(given).bytes() / given.element_size));
  if (is_backwards || is_outside)
    throw_for(algorithm,
              "a range ends before it starts, or outside its vector; pass two iterators of one container, in order");
}

void require_room(const char* algorithm, const sequence& given, std::int64_t count, const char* what) {
  const std::int64_t room = job_base::room_in(given, unbounded);
  if (room < count)
    throw_for(algorithm, fmt::format("{} has {} elements, and needs {}; make it longer", what, room, count));
}

/// As a loop's, except that the vectors' home stands for the default.
device choose(const char* algorithm, std::initializer_list<sequence> all, body_code code, bool uses_double) {
  const device* home = nullptr;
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
  if (code == body_code::host_only) return device(runtime::host_device());
  runtime::device_state* chosen = runtime::named_device(home);
  if (chosen == nullptr) {
    if (code == body_code::needs_plugin) return device(runtime::host_device());
    chosen = home != nullptr ? &home->state() : &runtime::automatic_device();
    return device(uses_double && !chosen->info().has_fp64 ? runtime::host_device() : *chosen);
  }
  if (code == body_code::needs_plugin && !chosen->is_host()) {
    throw build_error(
        fmt::format("ferry::{}: {} was asked for, but this file was compiled without Ferry's plugin, so only numbers "
                    "and standard functors reach it; build it with `ferry c++`, or with ferry_target() in CMake",
                    algorithm, chosen->id()));
  }
  return device(*chosen);
}

}  // namespace

void copy_elements(const sequence& from, const sequence& to, std::int64_t count) {
  check_bounds("copy", from);
  check_bounds("copy", to);
  require_room("copy", to, count, "the output");
  const std::size_t bytes = count * from.element_size;
  if (bytes == 0 || (from.storage == to.storage && start_of(from) == start_of(to))) return;
  if (from.storage == nullptr && to.storage == nullptr) {
    std::memmove(start_of(to), start_of(from), bytes);
  } else if (overlap(from, count, to, count)) {
    runtime::storage between(storage_of(from.storage != nullptr ? from : to).home(), bytes, nullptr);
    const sequence held{.data = between.host_data, .storage = &between, .element_size = from.element_size};
    copy_elements(from, held, count);
    copy_elements(held, to, count);
  } else if (from.storage == nullptr) {
    storage_of(to).write(offset_of(to), bytes, start_of(from));
  } else if (to.storage == nullptr) {
    storage_of(from).read(offset_of(from), bytes, start_of(to));
  } else {
    storage_of(to).copy_from(storage_of(from), offset_of(from), offset_of(to), bytes);
  }
}

job_base::job_base(const char* algorithm, std::initializer_list<sequence> all, body_code code, bool uses_double)
    : algorithm_(algorithm), target_(choose(algorithm, all, code, uses_double)), least_room_(unbounded) {
  for (const sequence& given : all) least_room_ = std::min(least_room_, room_in(given, unbounded));
}

job_base::~job_base() {
  for (storage_header* each : temporaries_) destroy_storage(each);
}

bool job_base::on_host() const noexcept { return target_.state().is_host(); }

bool job_base::scans_in_one_pass(std::size_t element_size) const noexcept {
  return algorithms::scans_in_one_pass(target_.state().info(), static_cast<std::int64_t>(element_size));
}

std::int64_t job_base::room_in(const sequence& given, std::int64_t otherwise) {
  if (given.is_range) return given.size;
  return given.storage != nullptr
             ? static_cast<std::int64_t>(storage_of(given).bytes() / given.element_size) - given.first
             : otherwise;
}

void job_base::refuse(const std::string& problem) const { throw_for(algorithm_, problem); }

void job_base::require_same_length(std::int64_t first, std::int64_t second) const {
  if (first != second)
    refuse(fmt::format("its ranges have {} and {} elements; give them the same length", first, second));
}

sequence job_base::temporary(const sequence& like, std::int64_t count, const void* fill) {
  temporaries_.reserve(temporaries_.size() + 1);
  storage_header* made = temporaries_.emplace_back(create_storage(target_, count, like.element_size, fill));
  return {.data = made->host_data, .storage = made, .element_size = like.element_size, .alignment = like.alignment};
}

sequence job_base::make_scratch(std::size_t element_size, std::int64_t count) {
  const std::vector<std::byte> zero(element_size);
  return temporary({.element_size = element_size}, count, zero.data());
}

sequence job_base::in_place(const sequence& given, host_access wanted) const {
  if (given.storage != nullptr && on_host()) storage_of(given).grant(wanted, {"ferry::vector"}, true);
  return given;
}

sequence job_base::place_input(const sequence& given, std::int64_t count, bool may_be_output) {
  if (given.is_range) require_same_length(count, given.size);
  require_room(algorithm_, given, count, "an input");
  if (given.data == nullptr) return given;
  if (given.storage != nullptr || on_host()) {
    inputs_.push_back({given, given, count, may_be_output});
    return in_place(given, may_read);
  }
  const sequence placed = temporary(given, count);
  copy_elements(given, placed, count);
  return placed;
}

sequence job_base::place_output(const sequence& given, std::int64_t count, output written) {
  if (written != output::at_most) require_room(algorithm_, given, count, "the output");
  const std::int64_t reach = std::min(count, room_in(given, count));
  for (const placement& other : outputs_) {
    // How far a lone iterator of the host may be written is not known.
    const bool is_sure = written != output::at_most || room_in(given, -1) >= 0;
    if (overlap(given, is_sure ? reach : 1, other.given, is_sure ? other.count : 1))
      refuse("its two outputs overlap; give each its own elements");
  }
  const auto conflicts = [&](const placement& input) {
    const bool is_same = start_of(input.given) == start_of(given) && input.given.element_size == given.element_size;
    return overlap(given, reach, input.given, input.count) && !(is_same && input.may_be_output);
  };
  const bool may_prove_short = written == output::at_most && least_room_ < count;
  const bool is_direct =
      (given.storage != nullptr || on_host()) && !may_prove_short && std::ranges::none_of(inputs_, conflicts);
  const sequence placed = is_direct ? in_place(given, may_write) : temporary(given, count);
  if (!is_direct && written == output::updated) copy_elements(given, placed, count);
  outputs_.push_back({given, placed, reach, false, written});
  return placed;
}

void job_base::finish(std::int64_t count) {
  for (placement& each : outputs_) {
    if (each.written == output::at_most) require_room(algorithm_, each.given, each.count = count, "the output");
  }
  for (const placement& each : outputs_) {
    if (each.given.storage != nullptr && each.given.storage == each.placed.storage && on_host())
      storage_of(each.given).note_use(target_.state(), true);
    copy_elements(each.placed, each.given, each.count);
  }
}

}  // namespace ferry::detail
