// An algorithm over host data that does not fit its device.

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "algorithms/job_extras.hpp"

namespace ferry::detail {

void job_base::start_chunks(std::int64_t count, std::int64_t halo) {
  chunk_.count = count;
  runtime::device_state& device = target_.state();
  if (device.is_host() || extras_->host_bytes_each == 0) return;
  // The rest is for the skeleton, and for what the callable captures.
  const std::int64_t fitting = std::min(device.pool().room() / 4 * 3 / extras_->host_bytes_each,
                                        device.info().largest_allocation / extras_->widest_element - 64);
  if (count <= fitting) return;
  constexpr std::int64_t most_bytes = std::int64_t{1} << 30;
  const std::int64_t length =
      std::max<std::int64_t>(std::min(fitting / 3 * 2, most_bytes / extras_->host_bytes_each), 1);
  extras_->chunks = std::make_unique<extras::stream>(extras::stream{count, length, halo});
  go_to_chunk(0);
}

void job_base::go_to_chunk(std::int64_t first) {
  const extras::stream& all = *extras_->chunks;
  const std::int64_t end = std::min(all.total, first + all.length);
  const std::int64_t halo = first == 0 ? 0 : all.halo;
  chunk_ = {first - halo, end - first + halo, halo, first == 0 ? 0 : chunk_.delivered, end == all.total};
}

bool job_base::next_chunk() {
  if (!extras_->chunks) return false;
  extras::stream& all = *extras_->chunks;
  drop_temporaries();
  inputs_.clear();
  outputs_.clear();
  all.inputs.clear();
  if (!chunk_.is_last) {
    go_to_chunk(chunk_.first + chunk_.count);
    return true;
  }
  if (!all.in_doubt) return false;
  require_room(algorithm_, *all.in_doubt, chunk_.delivered, "the output");
  all.in_doubt.reset();
  all.has_counted = true;
  go_to_chunk(0);
  return true;
}

sequence job_base::chunk_of_input(const sequence& given, std::int64_t count, bool may_be_output) {
  const std::int64_t total = extras_->chunks ? extras_->chunks->total : count;
  if (given.is_range) require_same_length(total, given.size);
  require_room(algorithm_, given, total, "an input");
  if (!extras_->chunks) return given;
  extras_->chunks->inputs.push_back({given, given, total, may_be_output});
  return after(given, chunk_.first);
}

sequence job_base::chunk_of_output(const sequence& given, std::int64_t count, output written) {
  const std::int64_t total = extras_->chunks ? extras_->chunks->total : count;
  if (written != output::at_most) require_room(algorithm_, given, total, "the output");
  if (!extras_->chunks) return given;
  extras::stream& all = *extras_->chunks;
  const std::int64_t room = room_in(given, unbounded);
  for (const placement& input : all.inputs) {
    // A selection's output never overtakes its input.
    const bool is_safe = written == output::at_most
                             ? first_byte(given) <= first_byte(input.given)
                             : input.may_be_output && first_byte(given) == first_byte(input.given);
    if (!overlap(given, std::min(room, total), input.given, total) ||
        (is_safe && given.element_size == input.given.element_size))
      continue;
    throw out_of_memory(
        fmt::format("ferry::{}: the data does not fit {}, and cannot stream, since the output overlaps an input; give "
                    "the output its own memory",
                    algorithm_, target_.id()));
  }
  if (written != output::at_most) return after(given, chunk_.first);
  if (room < total && !all.has_counted) all.in_doubt = given;
  return all.in_doubt ? given : after(given, chunk_.delivered);
}

}  // namespace ferry::detail
