#include <ferry/nd/random.hpp>

#include "array/numerics/parts.hpp"

namespace ferry::nd {
namespace {

using namespace symbolic;

std::uint64_t next_long_word(random::philox& stream) {
  const std::uint64_t high = stream.next_word();
  return high << 32 | stream.next_word();
}

/// Each element has a block of its own in the stream `first_stream`, and in the next if it must try again.
symbol draw_at_least(std::uint64_t least, std::uint64_t seed, std::uint64_t first_stream, symbol index) {
  using wide = detail::traced<std::uint64_t>;
  const symbol stream = mutable_copy(parameter(scalar(first_stream)).real);
  const symbol drawn = mutable_copy(literal(0, dtype::uint64));
  const symbol goes_on = mutable_copy(literal(1, dtype::boolean));
  repeat_while([&] { return goes_on; },
               [&] {
                 const auto words =
                     detail::philox_block(detail::lift(seed), wide{stream.code}, wide{as(dtype::uint64, index).code});
                 set(drawn, as(dtype::uint64, symbol(words[0].code)) << 32 | as(dtype::uint64, symbol(words[1].code)));
                 set(goes_on, drawn < parameter(scalar(least)).real);
                 set(stream, stream + 1);
               });
  return drawn;
}

}  // namespace

array random_integers(random::philox& stream, shape sizes, const scalar& lowest, const scalar& highest,
                      const device& home) {
  const auto lock = lock_graph();
  const dtype type = lowest.type();
  if (type >= dtype::float32 || highest.type() >= dtype::float32) {
    refuse("random_integers", "its ends are {} and {}; give integers", to_string(type), to_string(highest.type()));
  }
  const auto low = lowest.as<std::uint64_t>();
  const auto high = highest.as<std::uint64_t>();
  const scalar held = highest.to(type);
  if (held.as<std::uint64_t>() != high || (held.as<double>() < 0) != (highest.as<double>() < 0))
    refuse("random_integers", "{} does not fit {}; ask for a wider type", highest.as<double>(), to_string(type));
  if (is_signed_integer(type) ? held.as<std::int64_t>() < lowest.as<std::int64_t>() : high < low) {
    refuse("random_integers", "there are none from {} to {}; give the lowest first", lowest.as<double>(),
           highest.as<double>());
  }
  const node_ptr result = fresh_node(type, row_major(std::move(sizes)), home);
  if (result->size() == 0) return to_array(result);

  // The draws that are kept are a multiple of the span in number, so no remainder is likelier. Zero stands for 2^64.
  const std::uint64_t span = high - low + 1;
  const std::uint64_t least = span == 0 ? 0 : (0 - span) % span;
  const std::uint64_t seed = next_long_word(stream);
  fusion kernel(home, {result->size()}, {});
  const symbol index = kernel.begin_box({result->size()})[0];
  const symbol drawn = draw_at_least(least, seed, next_long_word(stream), index);
  const symbol divisor = parameter(scalar(span)).real;
  store(result->memory->get(), index,
        as(type, choose(divisor == 0, drawn, drawn % divisor) + parameter(scalar(low)).real));
  kernel.launch_each();
  return to_array(result);
}

array random_permutation(random::philox& stream, std::int64_t count, const device& home) {
  return arg_sort(random_integers(stream, {count}, std::uint64_t{0}, ~std::uint64_t{0}, home)).places;
}

}  // namespace ferry::nd
