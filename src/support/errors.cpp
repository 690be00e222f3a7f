// The errors that the public templates raise, out of line so that their text is formatted once.

#include <fmt/format.h>

#include <ferry/detail/loop_call.hpp>
#include <ferry/detail/storage.hpp>
#include <ferry/error.hpp>

#include "support/label.hpp"

namespace ferry::detail {

void throw_index_too_wide(const std::source_location& where, std::uint64_t index, bool negative, int bits,
                          bool is_signed) {
  throw argument_error(
      fmt::format("{}the index {}{} does not fit the body's parameter, {} integer of {} bits; declare "
                  "it as std::int64_t or auto",
                  runtime::prefix(runtime::label_of(where)), negative ? "-" : "", negative ? -index : index,
                  is_signed ? "a signed" : "an unsigned", bits));
}

void throw_too_many_iterations(const std::source_location& where) {
  throw argument_error(runtime::prefix(runtime::label_of(where)) +
                       "the loop has 2^63 iterations or more; check for a negative size that became unsigned");
}

void throw_out_of_range(std::size_t index, std::size_t size) {
  throw argument_error(fmt::format("the index {} is outside a ferry::vector of {} elements", index, size));
}

}  // namespace ferry::detail
