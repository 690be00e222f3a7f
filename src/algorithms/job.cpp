#include <fmt/format.h>

#include <algorithm>

#include <ferry/guards.hpp>
#include "algorithms/job_extras.hpp"
#include "algorithms/skeletons.hpp"
#include "support/after_first_write.hpp"

namespace ferry::detail {

job_base::job_base(const char* algorithm, std::initializer_list<sequence> all, body_code code, bool uses_double,
                   const void* kind)
    : algorithm_(algorithm),
      extras_(std::make_unique<extras>()),
      target_(extras_->choose(algorithm, all, code, uses_double, kind)),
      on_host_(target_.state().is_host() && !(code == body_code::compiled && (guards().check || guards().timeout > 0))),
      least_room_(unbounded) {
  for (const sequence& given : all) least_room_ = std::min(least_room_, room_in(given, unbounded));
}

job_base::~job_base() {
  drop_temporaries();
  std::optional<runtime::timed_choice>& choice = extras_->choice;
  if (choice && std::uncaught_exceptions() == extras_->exceptions_before) choice->finish();
}

void job_base::drop_temporaries() noexcept {
  for (storage_header* each : temporaries_) destroy_storage(each);
  temporaries_.clear();
}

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

sequence job_base::with_residency(const sequence& given, std::int64_t count, bool writes) {
  if (!on_host()) return as_resident(given, count, writes, extras_->residents);
  if (is_host_data(given)) extras_->residents.bring_to_host(addresses_of(given, count), writes, {});
  return given;
}

sequence job_base::place_input(const sequence& whole, std::int64_t count, bool may_be_output) {
  const sequence given = with_residency(chunk_of_input(whole, count, may_be_output), count, false);
  if (given.data == nullptr) return given;
  if (given.storage != nullptr || on_host()) {
    inputs_.push_back({given, given, count, may_be_output});
    return in_place(given, may_read);
  }
  const sequence placed = temporary(given, count);
  copy_elements(given, placed, count);
  return placed;
}

sequence job_base::place_output(const sequence& whole, std::int64_t count, output written) {
  const sequence part = chunk_of_output(whole, count, written);
  const std::int64_t reach = std::min(count, room_in(part, count));
  const sequence given = with_residency(part, reach, true);
  for (const placement& other : outputs_) {
    // How far a lone iterator may be written is not known.
    const bool is_sure = written != output::at_most || given.is_range;
    if (overlap(given, is_sure ? reach : 1, other.given, is_sure ? other.count : 1))
      refuse("its two outputs overlap; give each its own elements");
  }
  const auto conflicts = [&](const placement& input) {
    const bool is_same = first_byte(input.given) == first_byte(given) && input.given.element_size == given.element_size;
    return overlap(given, reach, input.given, input.count) && !(is_same && input.may_be_output);
  };
  const bool may_prove_short = written == output::at_most && (least_room_ < count || extras_->chunks);
  const bool is_direct =
      (given.storage != nullptr || on_host()) && !may_prove_short && std::ranges::none_of(inputs_, conflicts);
  const sequence placed = is_direct ? in_place(given, may_write) : temporary(given, count);
  if (!is_direct && written == output::updated) copy_elements(given, placed, count);
  outputs_.push_back({given, placed, reach, false, written});
  return placed;
}

void job_base::finish(std::int64_t count) {
  chunk_.delivered += count;
  if (extras_->chunks && extras_->chunks->in_doubt) return;
  for (placement& each : outputs_) {
    if (each.written == output::at_most) require_room(algorithm_, each.given, each.count = count, "the output");
  }
  for (const placement& each : outputs_) {
    if (each.given.storage != nullptr && each.given.storage == each.placed.storage && on_host())
      storage_of(each.given).note_use(target_.state(), true);
    runtime::after_first_write([&] {
      copy_elements(after(each.placed, chunk_.halo), after(each.given, chunk_.halo), each.count - chunk_.halo);
    });
  }
}

}  // namespace ferry::detail
