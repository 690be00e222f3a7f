#pragma once

// A job that knows the types of its algorithm, and turns each argument into cells.

#include <ferry/detail/access.hpp>

namespace ferry::detail {
inline namespace FERRY_FLAVOR {

/// `Part` are the parts of the ranges, and the types of the values and callables.
template <class... Part>
class job : public job_base {
  using traits = part_traits<parts<Part...>>;

 public:
  static constexpr bool is_recorded = traits::can_be_recorded;
  static constexpr bool is_compiled = has_plugin && !is_recorded && !traits::needs_host;

  template <class... Given>
  explicit job(const char* algorithm, Given&... given)
      : job_base(algorithm, {sequence_of(given)...}, memory_behind(given...),
                 is_recorded          ? body_code::recorded
                 : is_compiled        ? body_code::compiled
                 : traits::needs_host ? body_code::host_only
                                      : body_code::needs_plugin,
                 traits::uses_double) {}

  template <class Given>
  auto read(Given& given, std::int64_t count, bool may_be_output = false) {
    if constexpr (any_range<Given&>) require_same_length(algorithm(), count, length_of(given));
    return access_for<Given>::read(*this, start_of(given), {count, may_be_output});
  }

  /// Use this for an output of which each element is written.
  template <class Given>
  auto write(Given& given, std::int64_t count) {
    return write_as<output::all>(given, count);
  }
  /// Use this for an output of which only the first elements are written, and tell finish() how many.
  template <class Given>
  auto write_at_most(Given& given, std::int64_t count) {
    return write_as<output::at_most>(given, count);
  }
  /// Use this for an output that is read too, or of which some elements keep their values.
  template <class Given>
  auto update(Given& given, std::int64_t count) {
    return write_as<output::updated>(given, count);
  }
  /// Use this where the user's function may change its element. It gets a reference, unless the range is const.
  template <class Given>
  auto lend(Given& given, std::int64_t count) {
    return write_as<output::by_function>(given, count);
  }

  /// A sort moves the bytes itself, so it gets the memory and no cells.
  template <class Given>
  sequence updated_memory(Given& given, std::int64_t count) {
    static_assert(!std::is_const_v<std::remove_reference_t<std::iter_reference_t<iterator_of<Given>>>>,
                  "ferry: this algorithm writes to a range that is const or has no storage");
    return checked_output(sequence_of(given), count, output::updated);
  }

  /// The elements are not set, and last as long as the job.
  template <class T>
  sequence scratch_for(std::int64_t count) {
    static_assert(copies_as_bytes<T>, "ferry: an algorithm moves elements as bytes; use a plain struct");
    return make_scratch({.element_size = sizeof(T), .alignment = alignof(T)}, count, false);
  }

 private:
  template <class... Given>
  static std::vector<sequence> memory_behind(Given&... given) {
    std::vector<sequence> all;
    ((is_stored<Given> ? void() : access_for<Given>::list(start_of(given), all)), ...);
    return all;
  }

  template <output Written, class Given>
  auto write_as(Given& given, std::int64_t count) {
    request wanted{count};
    if constexpr (any_range<Given&> && Written == output::at_most) wanted.room = length_of(given);
    if constexpr (Written != output::at_most) require_room(algorithm(), sequence_of(given), count, "the output");
    return access_for<Given>::write(*this, start_of(given), wanted, fixed<Written>);
  }
};

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail
