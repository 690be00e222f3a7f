#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <charconv>
#include <chrono>
#include <complex>
#include <numbers>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <tuple>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::expect_near_serial;
using support::random_values;

template <class Real>
void check_cmath(double tolerance) {
  const auto values = random_values<Real>(40, Real(0.05), Real(0.95));
  expect_near_serial(40, tolerance, [&](int i) {
    using namespace std;
    const Real x = values[i];
    const Real y = 9 * values[39 - i] - 4;
    int exponent = 0;
    int quotient = 0;
    Real whole = 0;
    const auto all = [](auto... value) { return std::array{static_cast<Real>(value)...}; };
    return all(sin(y), cos(y), tan(x), asin(x), acos(x), atan(y), atan2(y, x), sinh(y), cosh(y), tanh(y), asinh(y),
               acosh(1 + x), atanh(x), exp(y), exp2(y), expm1(x), log(x), log2(x), log10(x), log1p(x), logb(y),
               pow(x, y), pow(y, 3), cbrt(y), hypot(x, y), hypot(x, y, x), erf(y), erfc(y), tgamma(x), lgamma(x),
               floor(y), ceil(y), trunc(y), round(y), rint(y), nearbyint(y), remainder(y, x), fmin(x, y), fmax(x, y),
               fdim(y, x), abs(y), copysign(x, y), nextafter(x, y), ldexp(x, i), scalbln(x, i), lerp(x, y, x),
               frexp(y, &exponent), exponent, modf(y, &whole), whole, remquo(y, x, &quotient), quotient % 8,
               std::numbers::pi_v<Real> * x);
  });
}

TEST(StandardLibrary, Cmath) {
  check_cmath<float>(2e-5);
  check_cmath<double>(1e-13);
}

TEST(StandardLibrary, ErfcKeepsItsPrecisionInTheTail) {
  std::vector<float> x = random_values<float>(20000, -4, 9);
  x.insert(x.end(), {0, 11, INFINITY, -INFINITY, NAN});
  const auto [parallel, serial] =
      support::both_ways(static_cast<int>(x.size()), [&](int i) { return std::erfc(x[i]); });
  for (std::size_t i = 0; i + 1 < x.size(); ++i) {
    ASSERT_LE(std::abs(std::bit_cast<int>(parallel[i]) - std::bit_cast<int>(serial[i])), 10) << x[i];
  }
  EXPECT_TRUE(std::isnan(parallel.back()));
}

template <class Real>
void check_complex(double tolerance) {
  const auto parts = random_values<Real>(41, -2, 2);
  expect_near_serial(40, tolerance, [&](int i) {
    using complex = std::complex<Real>;
    const complex a(parts[i], parts[i + 1]);
    const complex b(parts[40 - i], Real(0.5));
    const auto all = [](auto... z) { return std::array{std::real(z)..., std::imag(z)...}; };
    return all(a * b, a / b, abs(a), arg(a), norm(a), conj(a), exp(a), log(a), log10(a), sqrt(a), pow(a, b), pow(a, 3),
               pow(a, Real(0.5)), sin(a), cos(a), tan(a), sinh(a), cosh(a), tanh(a), asin(a), acos(a), atan(a),
               asinh(a), acosh(a), atanh(a), proj(a), std::polar(Real(2), parts[i]));
  });
}

TEST(StandardLibrary, Complex) {
  check_complex<float>(1e-4);
  check_complex<double>(1e-12);
}

TEST(StandardLibrary, ComplexInfinitiesAndZeros) {
  const std::vector<double> parts{0, 1.5, INFINITY, NAN};
  expect_near_serial(256, 1e-15, [&](int i) {
    const std::complex a(parts[i % 4], parts[i / 4 % 4]);
    const std::complex b(parts[i / 16 % 4], parts[i / 64]);
    return std::array{(a * b).real(), (a * b).imag(), (a / b).real(), (a / b).imag()};
  });
}

TEST(StandardLibrary, ComplexRootsOfExtremesAndLogarithmsNearOne) {
  using limits = std::numeric_limits<double>;
  const std::vector<std::complex<double>> extremes{
      {limits::denorm_min(), 0}, {0, -limits::denorm_min()}, {limits::max(), limits::max()}};
  expect_near_serial(3, 1e-14, [&](int i) {
    const std::complex root = std::sqrt(extremes[i]);
    return std::array{root.real(), root.imag()};
  });
  const std::vector<std::complex<double>> near_one{{1, 1e-9}, {-1e-9, 1}};
  expect_near_serial(2, 1e-14, [&](int i) { return std::array{1e18 * std::log(near_one[i]).real()}; });
}

TEST(StandardLibrary, ComplexFunctionsAtTheLimits) {
  using limits = std::numeric_limits<double>;
  const std::vector<std::complex<double>> far{{limits::max(), -limits::max()},
                                              {-1e200, 3},
                                              {-0.0, 1e160},
                                              {limits::infinity(), 1},
                                              {1, 1e-200},
                                              {1e-200, -1},
                                              {limits::denorm_min(), limits::denorm_min()}};
  expect_near_serial(7, 1e-14, [&](int i) {
    const std::array all{std::log(far[i]),   std::asin(far[i]),  std::acos(far[i]),
                         std::acosh(far[i]), std::atanh(far[i]), std::atan(far[i])};
    return std::bit_cast<std::array<double, 12>>(all);
  });
  const std::vector<std::complex<double>> steep{{710, 0.8}, {-710.6, 0.8}, {800, 0}};
  expect_near_serial(3, 1e-14, [&](int i) {
    return std::bit_cast<std::array<double, 6>>(
        std::array{std::exp(steep[i]), std::sinh(steep[i]), std::cosh(steep[i])});
  });
}

TEST(StandardLibrary, ComplexPowersOfZero) {
  const std::vector<std::complex<double>> values{0, 2, 0.5, {1, 1}};
  expect_near_serial(3, 1e-15, [&](int i) {
    const std::complex power = std::pow(values[0], values[i + 1]);
    return std::array{power.real(), power.imag()};
  });
}

TEST(StandardLibrary, SortingAndSearchingALocalArray) {
  const auto data = random_values<int>(100, 0, 50);
  expect_as_serial(40, [&](int i) {
    std::array<int, 45> window{};
    std::copy_n(data.begin() + i, window.size(), window.begin());
    std::nth_element(window.begin(), window.begin() + 22, window.end());
    const int median = window[22];
    std::sort(window.begin(), window.begin() + 5 + i);
    std::ranges::sort(window, std::greater<>());
    const auto distinct = std::unique(window.begin(), window.end()) - window.begin();
    std::reverse(window.begin(), window.begin() + distinct);
    std::fill(window.begin() + distinct, window.end(), 99);
    const auto place = std::lower_bound(window.begin(), window.end(), i) - window.begin();
    std::rotate(window.begin(), window.begin() + i, window.end());
    std::next_permutation(window.begin(), window.end());
    return std::tuple(median, distinct, place, window);
  });
}

TEST(StandardLibrary, AlgorithmsOnCapturedRanges) {
  support::expect_same_state(random_values<int>(400, -50, 50), [](auto& data, auto for_each) {
    const std::vector<int> weights = random_values<int>(20, 0, 3, 5);
    for_each(0, 20, [&](std::size_t i) {
      const std::span row = std::span(data).subspan(20 * i, 20);
      const auto [low, high] = std::minmax_element(row.begin(), row.end());
      std::iter_swap(low, high);
      std::transform(row.begin(), row.end(), weights.begin(), row.begin(), std::multiplies<>());
      std::partial_sum(row.begin(), row.end(), row.begin());
      std::sort(row.begin() + 1, row.end());
      row[0] = std::inner_product(row.begin(), row.end(), weights.begin(), 0) +
               static_cast<int>(std::ranges::count_if(row, [](int x) { return x > 0; })) +
               static_cast<int>(std::ranges::find(weights, 3) - weights.begin()) +
               std::equal(row.begin(), row.end(), weights.begin()) + std::clamp(row[3], -5, 5);
    });
  });
}

template <class Engine>
void check_engine() {
  expect_as_serial(4, [](int i) {
    Engine engine(i + 1);
    engine.discard(i);
    const std::uint64_t raw = engine();
    const int die = std::uniform_int_distribution(1, 6 + i)(engine);
    const double real = std::uniform_real_distribution(0.0, 2.0)(engine);
    return std::tuple(raw, die, real, std::generate_canonical<float, 24>(engine),
                      std::bernoulli_distribution(0.5)(engine));
  });
}

TEST(StandardLibrary, RandomEngines) {
  check_engine<std::minstd_rand>();
  check_engine<std::mt19937>();
  check_engine<std::mt19937_64>();
  check_engine<std::ranlux24>();
  check_engine<std::knuth_b>();
}

TEST(StandardLibrary, RandomDistributions) {
  expect_near_serial(8, 1e-12, [](int i) {
    std::mt19937 engine(i);
    std::normal_distribution normal(1.0, 2.0);
    std::array<double, 6> drawn{normal(engine),
                                normal(engine),
                                std::exponential_distribution(2.0)(engine),
                                std::gamma_distribution(2.0, 1.0)(engine),
                                std::lognormal_distribution()(engine),
                                0};
    std::shuffle(drawn.begin(), drawn.end(), engine);
    return drawn;
  });
}

TEST(StandardLibrary, EnginesKeptInAVector) {
  support::expect_same_state(std::vector<std::mt19937>(3), [](auto& engines, auto for_each) {
    for_each(0, 3, [&](int i) { engines[i].discard(std::uint64_t{400} * i); });
  });
}

TEST(StandardLibrary, Characters) {
  expect_as_serial(128, [](int i) {
    std::array<char, 16> text{};
    const auto length = std::to_chars(text.begin(), text.end(), (i - 64) * 997).ptr - text.data();
    const auto all = [](auto... flag) { return std::array{(flag != 0)...}; };
    return std::tuple(text, length, std::tolower(i),
                      all(std::isalpha(i), std::isspace(i), std::isblank(i), std::isprint(i), std::iscntrl(i),
                          std::ispunct(i), std::isxdigit(i)));
  });
}

std::optional<std::pair<float, int>> half_of(int value) {
  if (value % 2 != 0) return std::nullopt;
  return std::pair(static_cast<float>(value) / 2, value);
}

TEST(StandardLibrary, VocabularyTypes) {
  expect_as_serial(12, [](int i) {
    const auto [half, whole] = half_of(i).value_or(std::pair(-1.0F, -1));
    std::bitset<100> bits(i);
    bits.set(70 + i) <<= 3;
    const auto later = std::chrono::seconds(i) + std::chrono::milliseconds(5);
    const std::string_view word = i % 2 == 0 ? "ferry boat" : "raft";
    return std::tuple(half, whole, bits.count(), later.count(), std::tuple(i % 3, 1) < std::tuple(1, i), word.find('t'),
                      word == "raft", std::toupper(word[i % 4]), std::div(i, 5).rem, std::max({i, 4, 11 - i}));
  });
}

}  // namespace
