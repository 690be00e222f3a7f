// The steps of a merge that see only its bits. They are the same for all elements and comparators, so no program need
// compile them.

#include <ferry/detail/merge_plan.hpp>
#include <ferry/detail/scan.hpp>

#include "algorithms/sequences.hpp"

namespace ferry::detail {
namespace {

/// Runs recorded loops where a job runs its own.
struct beside_job {
  static constexpr bool is_recorded = true;
  static constexpr bool is_compiled = false;

  const device* target() const { return whole.target(); }
  bool on_host() const { return whole.on_host(); }

  const job_base& whole;
};

template <class T>
sequence numbers_for(job_base& job, std::int64_t count) {
  return job.make_scratch({.element_size = sizeof(T), .alignment = alignof(T)}, count, false);
}

}  // namespace

merge_plan::merge_plan(job_base& job, std::int64_t left_elements, std::int64_t right_elements)
    : is_for_gpu(job.may_use_gpu()),
      left_count(left_elements),
      right_count(right_elements),
      count(left_count + right_count),
      parts((count + part * batch - 1) / (part * batch) * batch),
      starts(numbers_for<std::int64_t>(job, parts)),
      from_left(numbers_for<std::uint32_t>(job, parts)),
      kept(numbers_for<std::uint32_t>(job, parts)),
      ends(numbers_for<std::int64_t>(job, parts)) {}

void merge_plan::keep_each_once(job_base& job) const {
  const cells<std::int64_t> first_left(starts);
  const cells<std::uint32_t> left_bits(from_left);
  const cells<std::int64_t> output_ends(ends);
  const cells<std::uint32_t> misfits(job.make_counters(1));
  each(beside_job{job}, std::max<std::int64_t>(parts - 1, 0), [&](auto k) {
    when(first_left[k] + count_bits(left_bits[k]) != first_left[k + fixed<1>],
         [&] { misfits.add_one(variable(k, fixed<std::int64_t{0}>)); });
  });
  each(beside_job{job}, parts, [&](auto k) {
    const auto end = minimum<>()((k + fixed<1>)*fixed<part>, count);
    output_ends.put(k, end);
    when(misfits[variable(k, fixed<std::int64_t{0}>)] != fixed<0U>, [&] {
      const auto first = minimum<>()(k * fixed<part>, left_count);
      first_left.put(k, first);
      left_bits.put(k, low_bits(minimum<>()(end, left_count) - first));
    });
  });
}

std::int64_t merge_plan::count_kept(const job_base& job) const {
  if (parts == 0) return 0;
  const cells<const std::uint32_t> kept_bits(kept);
  const cells<std::int64_t> output_ends(ends);
  scan<scan_shape<nothing, std::int64_t>>(
      beside_job{job}, parts,
      [&](auto k) { return scan_input{nothing(), cast<std::int64_t>(count_bits(kept_bits[k])), nothing()}; },
      std::plus<>(), [&](auto k, const auto& scanned) { output_ends.put(k, scanned.after); });
  std::int64_t total = 0;
  copy_bytes(after(ends, parts - 1), {.data = &total, .element_size = sizeof total}, 1);
  return total;
}

}  // namespace ferry::detail
