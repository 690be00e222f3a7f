#pragma once

// Random numbers that depend only on a seed and a position, so that iterations can draw them in any order.

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <ferry/detail/philox.hpp>
#include <ferry/vector.hpp>

namespace ferry::random {

template <class T>
concept real = std::same_as<T, float> || std::same_as<T, double>;

/// One of 2^64 streams for each seed. It works in a body, and gives the same numbers on every device, though normal
/// ones may differ in rounding. A vector of n holds what n single draws would give.
class philox {
 public:
  using result_type = std::uint32_t;

  explicit philox(std::uint64_t seed, std::uint64_t stream = 0) noexcept : seed_(seed), stream_(stream) {}

  std::uint32_t next_word() noexcept { return take<1>()[0]; }
  /// In [0, 1).
  template <real T>
  T next_uniform() noexcept {
    return detail::uniform_from<T>(take<detail::words_in<T>>().data());
  }
  template <real T>
  T next_normal() noexcept {
    return detail::normal_from<T>(take<2 * detail::words_in<T>>().data());
  }

  vector<std::uint32_t> words(std::size_t count, const device& home = {});
  template <real T>
  vector<T> uniform(std::size_t count, const device& home = {}) {
    return make_uniform<T>(count, home);
  }
  template <real T>
  vector<T> normal(std::size_t count, std::type_identity_t<T> mean, std::type_identity_t<T> deviation,
                   const device& home = {}) {
    return make_normal<T>(count, mean, deviation, home);
  }
  template <real T>
  vector<T> normal(std::size_t count, const device& home = {}) {
    return normal<T>(count, 0, 1, home);
  }

  // For the distributions of <random>.
  static constexpr result_type min() noexcept { return 0; }
  static constexpr result_type max() noexcept { return ~result_type{0}; }
  result_type operator()() noexcept { return next_word(); }

 private:
  // The library defines these. They have no constraint, since GCC and Clang would spell it differently in their
  // symbols.
  template <class T>
  vector<T> make_uniform(std::size_t count, const device& home);
  template <class T>
  vector<T> make_normal(std::size_t count, T mean, T deviation, const device& home);

  /// A draw starts at a multiple of its length, and so lies in one block.
  std::uint64_t start_of_draw(unsigned length) const noexcept { return (position_ + length - 1) / length * length; }

  template <unsigned Length>
  std::array<std::uint32_t, Length> take() noexcept {
    const std::uint64_t start = start_of_draw(Length);
    if (start % 4 == 0 || !has_block_) block_ = detail::philox_block(seed_, stream_, start / 4);
    has_block_ = true;
    position_ = start + Length;
    std::array<std::uint32_t, Length> taken;
    for (unsigned k = 0; k < Length; ++k) {
      const auto at = static_cast<unsigned>(start + k) % 4;  // chosen, not indexed, to stay in registers
      taken[k] = at < 2 ? (at == 0 ? block_[0] : block_[1]) : (at == 2 ? block_[2] : block_[3]);
    }
    return taken;
  }

  template <class T, class Draw>
  vector<T> fill(std::size_t count, unsigned length, const device& home, const Draw& draw);

  std::uint64_t seed_;
  std::uint64_t stream_;
  std::uint64_t position_ = 0;  ///< in words
  std::array<std::uint32_t, 4> block_{};
  bool has_block_ = false;
};

}  // namespace ferry::random
