#pragma once

// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011) and the draws made from it, for plain and traced values.

#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include <ferry/detail/traced.hpp>

namespace ferry::detail {

template <class Wide>
auto philox_block(Wide seed, Wide stream, Wide block) {
  const auto low = [](const auto& bits) { return cast<std::uint32_t>(bits); };
  const auto high = [](const auto& bits) { return cast<std::uint32_t>(bits >> fixed<32>); };
  std::array words{low(block), high(block), low(stream), high(stream)};
  std::array key{low(seed), high(seed)};
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const auto first = cast<std::uint64_t>(words[0]) * fixed<0xD2511F53U>;
    const auto second = cast<std::uint64_t>(words[2]) * fixed<0xCD9E8D57U>;
    words = {high(second) ^ words[1] ^ key[0], low(second), high(first) ^ words[3] ^ key[1], low(first)};
    key = {key[0] + fixed<0x9E3779B9U>, key[1] + fixed<0xBB67AE85U>};
  }
  return words;
}

template <class T>
inline constexpr int words_in = sizeof(T) / sizeof(std::uint32_t);

/// In [0, 1). Each step is exact, so all devices agree.
template <class T, class Word>
auto uniform_from(const Word* words) {
  if constexpr (std::is_same_v<T, float>) {
    return cast<T>(words[0] >> fixed<8>) / cast<T>(variable(words[0], fixed<1 << 24>));
  } else {
    const auto bits = cast<std::uint64_t>(words[0]) << fixed<21> | cast<std::uint64_t>(words[1] >> fixed<11>);
    return cast<T>(bits) / cast<T>(variable(words[0], fixed<std::int64_t{1} << 53>));
  }
}

#define FERRY_TRACE_MATH(name)               \
  template <class T>                         \
  auto name##_of(T x) {                      \
    if constexpr (is_traced<T>) {            \
      return compute<untraced<T>>(#name, x); \
    } else {                                 \
      return std::name(x);                   \
    }                                        \
  }
FERRY_TRACE_MATH(cos)
FERRY_TRACE_MATH(log)
FERRY_TRACE_MATH(sqrt)
#undef FERRY_TRACE_MATH

/// Box and Muller's transform. The logarithm's argument is in (0, 1], so the result is finite.
template <class T, class Word>
auto normal_from(const Word* words) {
  const auto radius = sqrt_of(T(-2) * log_of(T(1) - uniform_from<T>(words)));
  return radius * cos_of(T(6.283185307179586) * uniform_from<T>(words + words_in<T>));
}

}  // namespace ferry::detail
