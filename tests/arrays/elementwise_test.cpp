#include <cmath>
#include <complex>
#include <functional>
#include <limits>

#include "arrays/serial.hpp"

namespace {

namespace nd = ferry::nd;
using ferry::dtype;
using serial::array_of;
using support::throws;
using testing::ElementsAre;

/// Computes all its cases in few kernels, since each costs a build.
template <class T>
class comparison {
 public:
  comparison(std::vector<T> first, std::vector<T> second)
      : x(array_of(first)), y(array_of(second)), first_(std::move(first)), second_(std::move(second)) {}

  void add(const char* name, nd::array result, const auto& reference) {
    std::vector<std::complex<double>> wanted(first_.size());
    for (std::size_t k = 0; k < wanted.size(); ++k) wanted[k] = reference(first_[k], second_[k]);
    cases_.push_back(
        {name, nd::cast(std::move(result), is_complex(x.type()) ? dtype::complex128 : dtype::float64), wanted});
  }

  void check(double tolerance) const {
    std::vector<const nd::array*> all;
    all.reserve(cases_.size());
    for (const entry& each : cases_) all.push_back(&each.result);
    nd::evaluate(all);
    for (const entry& each : cases_) {
      const auto got = each.result.template to_host<std::complex<double>>();
      for (std::size_t k = 0; k < got.size(); ++k) {
        if (got[k] == each.wanted[k] || (std::isnan(got[k].real()) && std::isnan(each.wanted[k].real()))) continue;
        EXPECT_LT(std::abs(got[k] - each.wanted[k]), tolerance * std::abs(each.wanted[k]))
            << each.name << " of " << +first_[k] << ", " << +second_[k] << " is " << got[k] << ", not "
            << each.wanted[k];
      }
    }
  }

  const nd::array x;
  const nd::array y;

 private:
  struct entry {
    const char* name;
    nd::array result;
    std::vector<std::complex<double>> wanted;
  };
  std::vector<T> first_;
  std::vector<T> second_;
  std::vector<entry> cases_;
};

#define AS(result, reference) all.add(#result, result, [](auto a, [[maybe_unused]] auto b) { return reference; });
#define UNARY(name) AS(nd::name(all.x), std::name(a))
#define BINARY(name) AS(nd::name(all.x, all.y), std::name(a, b))
// clang-format off
#define ANALYTIC                                                                                                      \
  UNARY(abs) UNARY(sqrt) UNARY(exp) UNARY(log) UNARY(log10) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos)  \
  UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) BINARY(pow)                  \
  AS(all.x * all.y - all.x, a * b - a) AS(all.x / all.y, a / b) AS(-all.x == all.y, -a == b) AS(nd::pow(all.x, 2), a * a)

template <class T>
void check_reals(double tolerance) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  comparison<T> all({0.3, -0.7, 2.5, -3.5, 0, 7, infinity, nan, 1.5}, {2, 3, -0.75, 1.25, 4, nan, 2, 1, -1.5});
  ANALYTIC
  UNARY(exp2) UNARY(expm1) UNARY(log2) UNARY(log1p) UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(floor) UNARY(ceil)
  UNARY(trunc) UNARY(rint) UNARY(round) UNARY(isnan) UNARY(isinf) UNARY(isfinite) UNARY(signbit) UNARY(tgamma)
  BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(fmin) BINARY(fmax) BINARY(copysign) BINARY(nextafter)
  AS(nd::minimum(all.x, all.y), std::isnan(b) ? b : std::min(a, b)) AS(all.x % all.y, a - b * std::floor(a / b))
  AS(nd::logaddexp(all.x, all.y), std::log(std::exp(a) + std::exp(b))) AS(all.x <= all.y, a <= b)
  AS(nd::floor_divide(all.x, all.y), std::isinf(a) ? NAN : std::floor(a / b))
  all.check(tolerance);
}

TEST(Elementwise, Floats) { check_reals<float>(1e-5); }
TEST(Elementwise, Doubles) { check_reals<double>(1e-13); }

template <class Real>
void expect_quotients_at_the_limits() {
  using z = std::complex<Real>;
  using wide = std::complex<long double>;
  using limits = std::numeric_limits<Real>;
  std::vector<Real> parts{limits::quiet_NaN()};
  for (const Real size : {Real{0}, 3 * limits::denorm_min(), limits::min(), Real{3}, limits::max(), limits::infinity()})
    parts.insert(parts.end(), {size, -size});
  std::vector<z> all;
  for (const Real real : parts) {
    for (const Real imaginary : parts) all.emplace_back(real, imaginary);
  }
  const nd::array x = array_of<z>(all);
  const std::vector<z> got = (x.reshape({-1, 1}) / x).template to_host<z>();
  for (std::size_t k = 0; k < got.size(); ++k) {
    const z a = all[k / all.size()];
    const z b = all[k % all.size()];
    const z wanted(wide(a) / wide(b));
    // An infinity has no one direction, and neither has a NaN.
    const auto kind = [](z each) {
      if (std::isinf(each.real()) || std::isinf(each.imag())) return 2;
      return std::isnan(each.real()) || std::isnan(each.imag()) ? 1 : 0;
    };
    ASSERT_EQ(kind(got[k]), kind(wanted)) << a << " / " << b << " gave " << got[k];
    if (kind(wanted) != 0) continue;
    ASSERT_LE(std::abs(wide(got[k]) - wide(wanted)), 4 * (limits::epsilon() * std::abs(wide(wanted)) + limits::denorm_min()))
        << a << " / " << b << " gave " << got[k];
  }
}

TEST(Elementwise, ComplexQuotientsAtTheLimits) {
  expect_quotients_at_the_limits<float>();
  expect_quotients_at_the_limits<double>();
}

TEST(Elementwise, ComplexPowersThatOverflow) {
  using z = std::complex<double>;
  constexpr double endless = std::numeric_limits<double>::infinity();
  const nd::array x = array_of<z>({{1e200, 1e200}, {endless, 0}});
  EXPECT_THAT(nd::abs(nd::pow(x, 5)).to_host<double>(), testing::ElementsAre(endless, endless));
  EXPECT_THAT(nd::pow(x, -4).to_host<z>(), testing::ElementsAre(z(0), z(0)));
  EXPECT_EQ(nd::pow(x, 0.5).to_host<z>()[1], z(endless, 0));
}

TEST(Elementwise, ComplexNumbers) {
  // Also on each side of the branch cuts.
  comparison<std::complex<double>> all({{0.3, 0.4}, {-2, 1}, {-2, 0.0}, {-2, -0.0}, {3, 0.0}, {0.0, -2}, {1e-9, 1e-9}, {40, -3}},
                                       {{1, -2}, {2, -1}, {0.5, 0}, {0, 3}, {-1, 4}, {2, 2}, {0.1, 0}, {1e-200, 1e-200}});
  ANALYTIC
  UNARY(conj) UNARY(real) UNARY(imag) AS(nd::angle(all.x), std::arg(a)) AS(nd::sign(all.x), a / std::abs(a))
  AS(nd::expm1(all.x), 2.0 * std::exp(a / 2.0) * std::sinh(a / 2.0)) AS(2 * all.x / 4, a / 2.0)
  AS(nd::complex(nd::imag(all.x), 2), std::complex<double>(a.imag(), 2))
  all.check(1e-12);
}

TEST(Elementwise, Integers) {
  comparison<std::int16_t> all({-11, 11, -12, 200, 0, -1, 32767}, {4, -4, 4, 2, 3, -3, 1});
  UNARY(abs) AS(all.x * all.x + all.y, static_cast<std::int16_t>(a * a + b)) AS(all.x / all.y, 1.0 * a / b)
  AS(nd::floor_divide(all.x, all.y), std::floor(1.0 * a / b)) AS(all.x % all.y, (a % b + b) % b)
  AS(nd::pow(all.x, all.y), static_cast<std::int16_t>(static_cast<long>(std::pow(a, b))))
  AS((all.x & all.y) ^ (~all.x | 5), (a & b) ^ (~a | 5)) AS(all.x >> 2 << 1, a >> 2 << 1)
  AS(nd::sign(all.x), (a > 0) - (a < 0)) AS(all.x && !all.y, a && !b) AS(nd::maximum(all.x, all.y), std::max(a, b))
  all.check(1e-15);
}
// clang-format on

TEST(Elementwise, TypesPromoteAsInNumpy) {
  const auto of = [](dtype type) { return nd::full({1}, nd::scalar(1).to(type)); };
  EXPECT_EQ((of(dtype::int8) + of(dtype::uint8)).type(), dtype::int16);
  EXPECT_EQ((of(dtype::uint8) + of(dtype::int32)).type(), dtype::int32);
  EXPECT_EQ((of(dtype::int64) + of(dtype::uint64)).type(), dtype::float64);
  EXPECT_EQ((of(dtype::int16) + of(dtype::float32)).type(), dtype::float32);
  EXPECT_EQ((of(dtype::int32) + of(dtype::complex64)).type(), dtype::complex128);
  EXPECT_EQ((of(dtype::float32) * 0.7).type(), dtype::float32);
  EXPECT_EQ((of(dtype::float32) * std::complex<double>(0, 1)).type(), dtype::complex64);
  EXPECT_EQ((of(dtype::uint8) + 1).type(), dtype::uint8);
  EXPECT_EQ((of(dtype::uint8) + 0.5).type(), dtype::float64);
  EXPECT_THAT([&] { -of(dtype::boolean); }, throws<ferry::argument_error>("does not take bool"));
  EXPECT_THAT([&] { return of(dtype::complex64) < 1; }, throws<ferry::argument_error>("does not take complex64"));
  EXPECT_THAT([&] { of(dtype::float32) & 1; }, throws<ferry::argument_error>("cast to an integer"));
  EXPECT_THAT([&] { of(dtype::uint64) + -1; }, throws<ferry::argument_error>("does not fit uint64"));
}

TEST(Elementwise, Broadcasts) {
  serial::table<int> a({3, 1, 5}, -9, 9, 1);
  serial::table<int> b({4, 1}, -9, 9, 2);
  const nd::array chosen = nd::where(a.on_device() > 0, a.on_device(), b.on_device());
  EXPECT_THAT(chosen.shape(), ElementsAre(3, 4, 5));
  EXPECT_EQ(chosen.to_host<int>(), serial::tabulate({3, 4, 5}, [&](auto i) {
              return a[{i[0], 0, i[2]}] > 0 ? a[{i[0], 0, i[2]}] : b[{i[1], 0}];
            }));
  EXPECT_THAT([&] { chosen + nd::iota({4}); }, throws<ferry::argument_error>("(3, 4, 5) and (4) do not broadcast"));
  EXPECT_THAT([] { nd::iota({1L << 40, 1L << 40}); }, throws<ferry::argument_error>("over 2^58"));
  EXPECT_THROW(nd::iota({1L << 50}).evaluate(), ferry::out_of_memory);
}

}  // namespace
