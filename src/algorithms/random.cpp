// Fills vectors with random numbers, by recorded loops that need no plugin.

#include <ferry/detail/each_and_fold.hpp>
#include <ferry/random.hpp>

namespace ferry::random {

template <class T, class Draw>
vector<T> philox::fill(std::size_t count, unsigned length, const device& home, const Draw& draw) {
  using namespace detail;
  vector<T> made(count, home);
  if (count == 0) return made;
  job<T> job("random", made);
  const auto total = static_cast<std::int64_t>(count);
  const auto to = job.write(made, total);
  const std::uint64_t start = start_of_draw(length);
  const std::int64_t per_block = 4 / length;
  const auto skipped = static_cast<std::int64_t>(start % 4 / length);
  each(job, (skipped + total + per_block - 1) / per_block, [&](auto block) {
    const auto words =
        philox_block(variable(block, seed_), variable(block, stream_), cast<std::uint64_t>(block) + start / 4);
    for (std::int64_t k = 0; k < per_block; ++k) {
      const auto index = block * per_block + (k - skipped);
      when(index >= fixed<0> && index < total, [&] { to.put(index, draw(words.data() + k * length)); });
    }
  });
  job.finish();
  position_ = start + count * length;
  has_block_ = false;
  return made;
}

vector<std::uint32_t> philox::words(std::size_t count, const device& home) {
  return fill<std::uint32_t>(count, 1, home, [](const auto* words) { return words[0]; });
}

template <class T>
vector<T> philox::make_uniform(std::size_t count, const device& home) {
  return fill<T>(count, detail::words_in<T>, home, [](const auto* words) { return detail::uniform_from<T>(words); });
}

template <class T>
vector<T> philox::make_normal(std::size_t count, T mean, T deviation, const device& home) {
  return fill<T>(count, 2 * detail::words_in<T>, home,
                 [&](const auto* words) { return mean + deviation * detail::normal_from<T>(words); });
}

template vector<float> philox::make_uniform<float>(std::size_t, const device&);
template vector<double> philox::make_uniform<double>(std::size_t, const device&);
template vector<float> philox::make_normal<float>(std::size_t, float, float, const device&);
template vector<double> philox::make_normal<double>(std::size_t, double, double, const device&);

}  // namespace ferry::random
