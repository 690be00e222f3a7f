#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::random_values;

TEST(Arithmetic, LiteralsKeepEveryBit) {
  std::vector<float> singles(3);
  std::vector<double> doubles(1);
  ferry::parallel_for(0, 1, [&](int) {
    singles[0] = 1.00000012F;
    singles[1] = 0.333333343F;
    singles[2] = 3.0e-9F;
    doubles[0] = 0.30000000000000004;
  });
  EXPECT_EQ(std::bit_cast<std::uint32_t>(singles[0]), 0x3f800001U);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(singles[1]), 0x3eaaaaabU);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(singles[2]), 0x314e288fU);
  EXPECT_EQ(std::bit_cast<std::uint64_t>(doubles[0]), 0x3fd3333333333334U);
}

template <class Real>
void check_rounding() {
  const auto x = random_values<Real>(500, -100, 100, 1);
  const auto y = random_values<Real>(500, Real(0.001), 100, 2);
  expect_as_serial(500, [&](int i) {
    const Real tiny = std::numeric_limits<Real>::min();
    return std::array<Real, 7>{x[i] * y[i] + x[i], x[i] / y[i],           std::sqrt(y[i]),           x[i] - y[i] * y[i],
                               tiny / y[i],        std::fmod(x[i], y[i]), std::fma(x[i], y[i], x[i])};
  });
}

TEST(Arithmetic, BasicOperationsRoundAsOnTheHost) {
  check_rounding<float>();
  check_rounding<double>();
}

TEST(Arithmetic, SumsOfNarrowProductsKeep64Bits) {
  const auto bits = random_values<std::uint32_t>(204, 0, ~0U);
  const std::vector<std::int8_t> bytes(bits.begin(), bits.end());
  const std::vector<std::uint16_t> halves(bits.rbegin(), bits.rend());
  expect_as_serial(200, [&](int i) {
    const std::int64_t start = bits[i];
    std::int64_t dot = start;
    for (int k = 0; k < 4; ++k) dot += bytes[i + k] * bytes[203 - i - k];
    return dot;
  });
  expect_as_serial(200, [&](int i) { return std::int64_t{bytes[i]} * 3 + std::int64_t{bytes[i + 1]} * 5 + bits[i]; });
  expect_as_serial(200, [&](int i) {
    return std::int64_t{halves[i] * bytes[i] + halves[i + 1] * bytes[i + 1]} + (bits[i] | 0xffff0000U);
  });
}

template <class T>
void check_integers() {
  using word = std::make_unsigned_t<T>;
  const auto bits = random_values<std::uint64_t>(200, 0, ~0ULL);
  expect_as_serial(100, [&](int i) {
    const auto a = static_cast<T>(bits[i] >> (i % 3 == 0 ? 58 : 0));
    const auto b = static_cast<T>(bits[i + 100] | 2);
    const auto u = static_cast<word>(a);
    const int shift = i % std::numeric_limits<word>::digits;
    T sum{};
    T difference{};
    T product{};
    const int overflows = __builtin_add_overflow(a, b, &sum) + 2 * __builtin_sub_overflow(a, b, &difference) +
                          4 * __builtin_mul_overflow(a, b, &product);
    const auto all = [](auto... value) { return std::array{static_cast<std::int64_t>(static_cast<T>(value))...}; };
    return all(
        a / b, a % b, a >> shift, u << shift, ~a ^ b,
        a<b, std::min(a, b), std::max(a, b), sum, difference, product, overflows, std::popcount(u), std::countl_zero(u),
            std::countr_zero(u), std::countl_one(u), std::rotl(u, i), std::rotr(u, i), std::bit_width(u),
            std::bit_floor(u), std::has_single_bit(u), std::midpoint(a, b), u> static_cast<word>(b)
            ? u - static_cast<word>(b)
            : 0,
        (a <=> b) < 0, std::gcd(u, static_cast<word>(b)));
  });
}

TEST(Arithmetic, IntegersOfEachWidth) {
  check_integers<std::int8_t>();
  check_integers<std::uint16_t>();
  check_integers<std::int32_t>();
  check_integers<std::int64_t>();
  check_integers<std::uint64_t>();
}

TEST(Arithmetic, IntegersOf128Bits) {
  __extension__ using wide = __int128;
  __extension__ using unsigned_wide = unsigned __int128;
  const auto words = random_values<std::uint64_t>(258, 0, ~0ULL);
  expect_as_serial(128, [&](int i) {
    const unsigned_wide a = static_cast<unsigned_wide>(words[i]) << 64 | words[i + 1];
    const unsigned_wide b = static_cast<unsigned_wide>(words[i + 2]) * words[i + 3] >> i | 1;
    const auto negative = static_cast<wide>(a);
    return std::array<unsigned_wide, 10>{a + b,
                                         a - b,
                                         a * b,
                                         a / b,
                                         a % b,
                                         a << i,
                                         static_cast<unsigned_wide>(negative >> i),
                                         static_cast<unsigned_wide>(negative / (i + 1)),
                                         a < b,
                                         negative < i};
  });
}

TEST(Arithmetic, Conversions) {
  const auto x = random_values<double>(64, -120, 120);
  const auto big = random_values<std::uint64_t>(64, 0, ~0ULL);
  expect_as_serial(64, [&](int i) {
    const auto single = static_cast<float>(x[i]);
    const auto all = [](auto... value) { return std::array{static_cast<double>(value)...}; };
    return all(static_cast<std::int8_t>(x[i]), static_cast<short>(single),
               static_cast<unsigned>(std::abs(single) * 3e7F), static_cast<std::int64_t>(x[i] * 1e15),
               static_cast<std::uint64_t>(std::abs(x[i]) * 1.5e17), static_cast<float>(big[i]),
               static_cast<float>(static_cast<std::int64_t>(big[i])),
               static_cast<float>(static_cast<std::int8_t>(big[i])), big[i], single > 0, std::lround(x[i]),
               std::llrint(single), __builtin_bswap32(static_cast<unsigned>(big[i])), __builtin_bitreverse16(big[i]));
  });
}

TEST(Arithmetic, SpecialValuesCompareAndClassifyAsOnTheHost) {
  using limits = std::numeric_limits<float>;
  const std::vector<float> values{0.0F,
                                  -0.0F,
                                  1.0F,
                                  -2.0F,
                                  limits::infinity(),
                                  -limits::infinity(),
                                  limits::quiet_NaN(),
                                  limits::denorm_min(),
                                  -limits::max()};
  expect_as_serial(81, [&](int i) {
    const float a = values[i / 9];
    const float b = values[i % 9];
    return std::array<int, 15>{a < b,
                               !(a < b),
                               a >= b,
                               a == b,
                               a != b,
                               std::isunordered(a, b),
                               std::islessgreater(a, b),
                               std::isnan(a),
                               std::isinf(a),
                               std::isfinite(a),
                               std::isnormal(a),
                               std::signbit(a),
                               std::fpclassify(a),
                               std::bit_cast<int>(std::max(a, b)),
                               std::ilogb(a)};
  });
}

TEST(Arithmetic, VectorExtensions) {
  using quad = float __attribute__((vector_size(16)));
  const auto x = random_values<float>(8, -1, 1);
  expect_as_serial(8, [&](int i) {
    const quad a{x[i], 1, 2, 3};
    const quad b = a * a + 0.5F;
    return b[i % 4];
  });
}

}  // namespace
