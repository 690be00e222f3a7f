#pragma once

// The index space of a loop with up to three dimensions.

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace ferry {

/// The sizes of a loop nest, outermost first. A size below one makes the nest empty.
template <std::size_t Rank>
class extent {
  static_assert(Rank >= 1 && Rank <= 3, "ferry::extent takes one to three sizes");

 public:
  template <std::integral... Size>
    requires(sizeof...(Size) == Rank)
  constexpr explicit extent(Size... sizes) noexcept : sizes_{(sizes > 0 ? static_cast<std::uint64_t>(sizes) : 0)...} {}

  constexpr std::uint64_t operator[](std::size_t dimension) const noexcept { return sizes_[dimension]; }

 private:
  std::uint64_t sizes_[Rank];
};

template <std::integral... Size>
extent(Size...) -> extent<sizeof...(Size)>;

}  // namespace ferry
