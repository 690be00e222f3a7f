// The functions of libc and libgcc that C++ code calls and no device has. This file is compiled to bitcode, and a call
// of `name` in a body goes to `ferry_device_name`. It defines no variable, and calls only what the dialect has.

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numbers>

namespace {

template <class Real>
struct complex {
  Real re;
  Real im;
};

template <class Real>
constexpr Real infinity = std::numeric_limits<Real>::infinity();

/// One with the sign of an infinite value, zero with the sign of any other.
template <class Real>
Real direction(Real value) {
  return std::copysign(std::isinf(value) ? Real(1) : Real(0), value);
}

template <class Real>
bool is_infinite(complex<Real> z) {
  return std::isinf(z.re) || std::isinf(z.im);
}

template <class Real>
complex<Real> plain_product(complex<Real> x, complex<Real> y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

/// C's Annex G: an infinity times anything but zero is an infinity, even where the plain formula gives two NaNs.
template <class Real>
complex<Real> multiply(complex<Real> x, complex<Real> y) {
  const complex<Real> plain = plain_product(x, y);
  if (!std::isnan(plain.re) || !std::isnan(plain.im)) return plain;
  const bool overflowed =
      std::isinf(x.re * y.re) || std::isinf(x.im * y.im) || std::isinf(x.re * y.im) || std::isinf(x.im * y.re);
  if (!is_infinite(x) && !is_infinite(y) && !overflowed) return plain;
  const auto tamed = [](complex<Real> z) -> complex<Real> {
    if (is_infinite(z)) return {direction(z.re), direction(z.im)};
    return {std::isnan(z.re) ? direction(z.re) : z.re, std::isnan(z.im) ? direction(z.im) : z.im};
  };
  const complex<Real> heading = plain_product(tamed(x), tamed(y));
  return {infinity<Real> * heading.re, infinity<Real> * heading.im};
}

/// Smith's method, which squares nothing and so does not overflow early.
complex<double> plain_quotient(complex<double> x, complex<double> y) {
  if (std::fabs(y.re) < std::fabs(y.im)) {
    const double ratio = y.re / y.im;
    const double scale = y.re * ratio + y.im;
    return {(x.re * ratio + x.im) / scale, (x.im * ratio - x.re) / scale};
  }
  const double ratio = y.im / y.re;
  const double scale = y.im * ratio + y.re;
  return {(x.im * ratio + x.re) / scale, (x.im - x.re * ratio) / scale};
}

/// In double, as the host does it.
complex<float> plain_quotient(complex<float> x, complex<float> y) {
  const complex<double> top = plain_product<double>({x.re, x.im}, {y.re, -y.im});
  const double scale = static_cast<double>(y.re) * y.re + static_cast<double>(y.im) * y.im;
  return {static_cast<float>(top.re / scale), static_cast<float>(top.im / scale)};
}

template <class Real>
complex<Real> divide(complex<Real> x, complex<Real> y) {
  const complex<Real> plain = plain_quotient(x, y);
  if (!std::isnan(plain.re) || !std::isnan(plain.im)) return plain;
  const auto is_finite = [](complex<Real> z) { return std::isfinite(z.re) && std::isfinite(z.im); };
  if (y.re == 0 && y.im == 0) {
    const Real huge = std::copysign(infinity<Real>, y.re);
    return {huge * x.re, huge * x.im};
  }
  if (is_infinite(x) && is_finite(y)) {
    const auto heading = plain_product<Real>({direction(x.re), direction(x.im)}, {y.re, -y.im});
    return {infinity<Real> * heading.re, infinity<Real> * heading.im};
  }
  if (is_finite(x) && is_infinite(y)) {
    const auto heading = plain_product<Real>(x, {direction(y.re), -direction(y.im)});
    return {Real(0) * heading.re, Real(0) * heading.im};
  }
  return plain;
}

template <class Real>
complex<Real> times_i(complex<Real> z) {
  return {-z.im, z.re};
}
template <class Real>
complex<Real> over_i(complex<Real> z) {
  return {z.im, -z.re};
}
/// A product in which zero times infinity is zero, so that real arguments give real results.
template <class Real>
Real scaled(Real large, Real factor) {
  return factor == 0 ? std::copysign(Real(1), large) * factor : large * factor;
}

/// From here on, exp(x) is taken in two halves, since a product with it may fit where it does not.
constexpr int steep = 64;
/// Beside a number past this, one is lost in rounding.
template <class Real>
bool is_huge(complex<Real> z) {
  return std::fabs(z.re) > Real(0x1p30) || std::fabs(z.im) > Real(0x1p30);
}
template <class Real>
complex<Real> times_exp(Real x, complex<Real> z) {
  const Real half = std::exp(x / 2);
  return {half * z.re * half, scaled(half, scaled(half, z.im))};
}

template <class Real>
complex<Real> exp(complex<Real> z) {
  if (z.re == -infinity<Real> && !std::isfinite(z.im)) return {0, 0};  // as for pow(0, 2)
  if (z.re > steep) return times_exp<Real>(z.re, {std::cos(z.im), std::sin(z.im)});
  const Real length = std::exp(z.re);
  return {length * std::cos(z.im), scaled(length, std::sin(z.im))};
}
template <class Real>
complex<Real> log(complex<Real> z) {
  const Real length = std::hypot(z.re, z.im);
  const Real angle = std::atan2(z.im, z.re);
  if (length > Real(0x1p100) || length < Real(0x1p-100)) {  // It may have overflowed, or lost digits.
    const Real scale = length > 1 ? Real(0.5) : Real(0x1p60);
    return {std::log(std::hypot(z.re * scale, z.im * scale)) - std::log(scale), angle};
  }
  if (!(length > Real(0.75) && length < Real(1.5))) return {std::log(length), angle};
  // Near the unit circle, the logarithm of the rounded length would be mostly that rounding.
  const Real larger = std::fmax(std::fabs(z.re), std::fabs(z.im));
  const Real smaller = std::fmin(std::fabs(z.re), std::fabs(z.im));
  return {std::log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2, angle};
}
template <class Real>
complex<Real> sqrt(complex<Real> z) {
  if (std::isinf(z.im)) return {infinity<Real>, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  // Without the scale, the mean would round to zero for the smallest arguments and overflow for the largest.
  const Real scale = std::fabs(z.re) < 1 && std::fabs(z.im) < 1 ? Real(0x1p30) : Real(0.5);
  const Real re = std::fabs(z.re) * scale * scale;
  const Real larger = std::sqrt((std::hypot(re, z.im * scale * scale) + re) / 2) / scale;
  const Real smaller = std::fabs(z.im) / (2 * larger);
  return z.re >= 0 ? complex<Real>{larger, std::copysign(smaller, z.im)}
                   : complex<Real>{smaller, std::copysign(larger, z.im)};
}
template <class Real>
complex<Real> sinh(complex<Real> z) {
  if (std::fabs(z.re) > steep)
    return times_exp<Real>(std::fabs(z.re), {std::copysign(Real(0.5), z.re) * std::cos(z.im), std::sin(z.im) / 2});
  return {std::sinh(z.re) * std::cos(z.im), scaled(std::cosh(z.re), std::sin(z.im))};
}
template <class Real>
complex<Real> cosh(complex<Real> z) {
  if (std::fabs(z.re) > steep)
    return times_exp<Real>(std::fabs(z.re), {std::cos(z.im) / 2, std::copysign(Real(0.5), z.re) * std::sin(z.im)});
  return {std::cosh(z.re) * std::cos(z.im), scaled(std::sinh(z.re), std::sin(z.im))};
}
template <class Real>
complex<Real> tanh(complex<Real> z) {
  const Real sine = std::sin(z.im);
  const Real cosine = std::cos(z.im);
  if (std::fabs(z.re) > 20) return {std::copysign(Real(1), z.re), 4 * sine * cosine * std::exp(-2 * std::fabs(z.re))};
  const Real growth = std::sinh(z.re);
  const Real scale = growth * growth + cosine * cosine;
  return {growth * std::cosh(z.re) / scale, sine * cosine / scale};
}
template <class Real>
complex<Real> sin(complex<Real> z) {
  return over_i(sinh(times_i(z)));
}
template <class Real>
complex<Real> cos(complex<Real> z) {
  return cosh(times_i(z));
}
template <class Real>
complex<Real> tan(complex<Real> z) {
  return over_i(tanh(times_i(z)));
}

// The inverse functions use Kahan's forms, in which the signs of zeros pick the side of each branch cut.
template <class Real>
complex<Real> asin(complex<Real> z) {
  if (is_huge(z))
    return {std::atan2(z.re, std::fabs(z.im)), std::copysign(log(z).re + std::numbers::ln2_v<Real>, z.im)};
  const auto below = sqrt<Real>({1 - z.re, -z.im});
  const auto above = sqrt<Real>({1 + z.re, z.im});
  return {std::atan2(z.re, below.re * above.re - below.im * above.im),
          std::asinh(below.re * above.im - below.im * above.re)};
}
template <class Real>
complex<Real> acos(complex<Real> z) {
  if (is_huge(z))
    return {std::atan2(std::fabs(z.im), z.re), std::copysign(log(z).re + std::numbers::ln2_v<Real>, -z.im)};
  const auto below = sqrt<Real>({1 - z.re, -z.im});
  const auto above = sqrt<Real>({1 + z.re, z.im});
  return {2 * std::atan2(below.re, above.re), std::asinh(above.re * below.im - above.im * below.re)};
}
template <class Real>
complex<Real> acosh(complex<Real> z) {
  const complex<Real> angle = acos(z);
  return {std::fabs(angle.im), std::copysign(angle.re, z.im)};
}
template <class Real>
complex<Real> asinh(complex<Real> z) {
  return over_i(asin(times_i(z)));
}
template <class Real>
complex<Real> atanh(complex<Real> z) {
  if (is_huge(z)) {
    const Real half = std::hypot(z.re / 2, z.im / 2);
    const auto over_norm = [&](Real part) {
      return std::isinf(half) ? std::copysign(Real(0), part) : part / half / half / 4;
    };
    return {over_norm(z.re), std::copysign(std::numbers::pi_v<Real> / 2, z.im) - over_norm(z.im)};
  }
  const Real x = std::fabs(z.re);
  const Real squared = z.im * z.im;
  // Beside a pole the square may be zero.
  const Real re = x == 1 && squared < Real(0x1p-60) ? (std::numbers::ln2_v<Real> - std::log(std::fabs(z.im))) / 2
                                                    : std::log1p(4 * x / ((1 - x) * (1 - x) + squared)) / 4;
  return {std::copysign(re, z.re), std::atan2(2 * z.im, (1 - x) * (1 + x) - squared) / 2};
}
template <class Real>
complex<Real> atan(complex<Real> z) {
  return over_i(atanh(times_i(z)));
}
template <class Real>
complex<Real> proj(complex<Real> z) {
  return is_infinite(z) ? complex<Real>{infinity<Real>, std::copysign(Real(0), z.im)} : z;
}

template <class Real>
int exponent_of(Real value) {
  if (value == 0) return FP_ILOGB0;
  if (std::isnan(value)) return FP_ILOGBNAN;
  return std::isinf(value) ? INT_MAX : static_cast<int>(std::logb(value));
}
template <class Real>
Real split_exponent(Real value, int* exponent) {
  *exponent = value == 0 || !std::isfinite(value) ? 0 : exponent_of(value) + 1;
  return std::ldexp(value, -*exponent);
}
template <class Real>
Real split_fraction(Real value, Real* whole) {
  *whole = std::trunc(value);
  return std::copysign(std::isinf(value) ? Real(0) : value - *whole, value);
}
/// C asks for the three low bits of the quotient.
template <class Real>
Real split_quotient(Real x, Real y, int* quotient) {
  const Real rest = std::remainder(x, y);
  const Real turns = std::rint((std::fmod(x, 8 * y) - rest) / y);
  *quotient = std::isnan(turns) ? 0 : static_cast<int>(turns);
  return rest;
}

int compare_bytes(const void* left, const void* right, std::size_t count, bool stops_at_zero) {
  const auto* a = static_cast<const unsigned char*>(left);
  const auto* b = static_cast<const unsigned char*>(right);
  for (std::size_t k = 0; k < count; ++k) {
    if (a[k] != b[k] || (stops_at_zero && a[k] == 0)) return a[k] - b[k];
  }
  return 0;
}

bool has_letter(const char* letters, char wanted) {
  for (std::size_t k = 0; letters[k] != 0; ++k) {
    if (letters[k] == wanted) return true;
  }
  return false;
}

/// How many letters at the start of `text` are all among `letters`, or all not.
std::size_t span_of(const char* text, const char* letters, bool are_among) {
  std::size_t length = 0;
  while (text[length] != 0 && has_letter(letters, text[length]) == are_among) ++length;
  return length;
}

/// Copies at most `most` letters, without their NUL, and returns how many.
std::size_t copy_letters(char* to, const char* from, std::size_t most) {
  std::size_t length = 0;
  for (; length < most && from[length] != 0; ++length) to[length] = from[length];
  return length;
}

// POSIX fixes the generator of drand48's family: X' = (aX + c) mod 2^48, with X in three words, the lowest first.
constexpr std::uint64_t usual_factor = 0x5deece66d;
constexpr unsigned short usual_addend = 11;

std::uint64_t joined(const unsigned short* words) {
  return words[0] | std::uint64_t{words[1]} << 16 | std::uint64_t{words[2]} << 32;
}

void set_words(unsigned short* words, std::uint64_t bits) {
  words[0] = static_cast<unsigned short>(bits);
  words[1] = static_cast<unsigned short>(bits >> 16);
  words[2] = static_cast<unsigned short>(bits >> 32);
}

std::uint64_t next_48(unsigned short* state, std::uint64_t factor = usual_factor, std::uint64_t addend = usual_addend) {
  const std::uint64_t next = (joined(state) * factor + addend) % (std::uint64_t{1} << 48);
  set_words(state, next);
  return next;
}

void set_formula(drand48_data& data, std::uint64_t factor = usual_factor, unsigned short addend = usual_addend) {
  data.__a = factor;
  data.__c = addend;
  data.__init = 1;
}

/// A `drand48_data` that is all zeros stands for the usual formula.
std::uint64_t next_48(unsigned short* state, drand48_data& data) {
  if (data.__init == 0) set_formula(data);
  return next_48(state, data.__a, data.__c);
}

double as_fraction(std::uint64_t bits) { return static_cast<double>(bits) * 0x1p-48; }
long as_natural(std::uint64_t bits) { return static_cast<long>(bits >> 17); }
long as_signed(std::uint64_t bits) { return static_cast<std::int32_t>(bits >> 16); }

}  // namespace

// Each kind of result has a function whose state is given, one whose formula is given too, and one that has both in
// a `drand48_data`.
#define FERRY_RANDOM_48(Result, convert, given, kept)                                       \
  Result ferry_device_##given(unsigned short* state) { return convert(next_48(state)); }    \
  int ferry_device_##given##_r(unsigned short* state, drand48_data* data, Result* result) { \
    *result = convert(next_48(state, *data));                                               \
    return 0;                                                                               \
  }                                                                                         \
  int ferry_device_##kept##_r(drand48_data* data, Result* result) {                         \
    return ferry_device_##given##_r(data->__x, data, result);                               \
  }

// A struct of two reals is passed and returned as C's complex types are.
#define FERRY_COMPLEX_FUNCTION(name, Real, f) \
  complex<Real> ferry_device_c##name##f(complex<Real> z) { return name(z); }

#define FERRY_FUNCTIONS_OF(Real, f, mode)                                                                           \
  complex<Real> ferry_device___mul##mode(Real a, Real b, Real c, Real d) { return multiply<Real>({a, b}, {c, d}); } \
  complex<Real> ferry_device___div##mode(Real a, Real b, Real c, Real d) { return divide<Real>({a, b}, {c, d}); }   \
  complex<Real> ferry_device_cpow##f(complex<Real> x, complex<Real> y) { return exp(multiply(y, log(x))); }         \
  Real ferry_device_cabs##f(complex<Real> z) { return std::hypot(z.re, z.im); }                                     \
  Real ferry_device_carg##f(complex<Real> z) { return std::atan2(z.im, z.re); }                                     \
  FERRY_COMPLEX_FUNCTION(exp, Real, f)                                                                              \
  FERRY_COMPLEX_FUNCTION(log, Real, f)                                                                              \
  FERRY_COMPLEX_FUNCTION(sqrt, Real, f)                                                                             \
  FERRY_COMPLEX_FUNCTION(sin, Real, f)                                                                              \
  FERRY_COMPLEX_FUNCTION(cos, Real, f)                                                                              \
  FERRY_COMPLEX_FUNCTION(tan, Real, f)                                                                              \
  FERRY_COMPLEX_FUNCTION(sinh, Real, f)                                                                             \
  FERRY_COMPLEX_FUNCTION(cosh, Real, f)                                                                             \
  FERRY_COMPLEX_FUNCTION(tanh, Real, f)                                                                             \
  FERRY_COMPLEX_FUNCTION(asin, Real, f)                                                                             \
  FERRY_COMPLEX_FUNCTION(acos, Real, f)                                                                             \
  FERRY_COMPLEX_FUNCTION(atan, Real, f)                                                                             \
  FERRY_COMPLEX_FUNCTION(asinh, Real, f)                                                                            \
  FERRY_COMPLEX_FUNCTION(acosh, Real, f)                                                                            \
  FERRY_COMPLEX_FUNCTION(atanh, Real, f)                                                                            \
  FERRY_COMPLEX_FUNCTION(proj, Real, f)                                                                             \
  int ferry_device_ilogb##f(Real x) { return exponent_of(x); }                                                      \
  Real ferry_device_frexp##f(Real x, int* exponent) { return split_exponent(x, exponent); }                         \
  Real ferry_device_modf##f(Real x, Real* whole) { return split_fraction(x, whole); }                               \
  Real ferry_device_remquo##f(Real x, Real y, int* quotient) { return split_quotient(x, y, quotient); }             \
  Real ferry_device_scalbln##f(Real x, long by) {                                                                   \
    return std::ldexp(x, static_cast<int>(std::clamp(by, -9999L, 9999L)));                                          \
  }                                                                                                                 \
  Real ferry_device_nan##f(const char* /*payload*/) { return std::numeric_limits<Real>::quiet_NaN(); }              \
  long ferry_device_lround##f(Real x) { return static_cast<long>(std::round(x)); }                                  \
  long ferry_device_llround##f(Real x) { return static_cast<long>(std::round(x)); }                                 \
  long ferry_device_lrint##f(Real x) { return static_cast<long>(std::rint(x)); }                                    \
  long ferry_device_llrint##f(Real x) { return static_cast<long>(std::rint(x)); }                                   \
  void ferry_device_sincos##f(Real x, Real* sine, Real* cosine) { *sine = std::sin(x), *cosine = std::cos(x); }

#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
extern "C" {

FERRY_FUNCTIONS_OF(float, f, sc3)
FERRY_FUNCTIONS_OF(double, , dc3)

int ferry_device_abs(int x) { return x < 0 ? -x : x; }
long ferry_device_labs(long x) { return x < 0 ? -x : x; }
long ferry_device_llabs(long x) { return ferry_device_labs(x); }
std::div_t ferry_device_div(int x, int y) { return {x / y, x % y}; }
std::ldiv_t ferry_device_ldiv(long x, long y) { return {x / y, x % y}; }
std::ldiv_t ferry_device_lldiv(long x, long y) { return ferry_device_ldiv(x, y); }

int ferry_device_memcmp(const void* a, const void* b, std::size_t count) { return compare_bytes(a, b, count, false); }
int ferry_device_bcmp(const void* a, const void* b, std::size_t count) { return compare_bytes(a, b, count, false); }
int ferry_device_strncmp(const char* a, const char* b, std::size_t count) { return compare_bytes(a, b, count, true); }
int ferry_device_strcmp(const char* a, const char* b) { return compare_bytes(a, b, SIZE_MAX, true); }

std::size_t ferry_device_strlen(const char* text) {
  std::size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

const void* ferry_device_memchr(const void* bytes, int wanted, std::size_t count) {
  const auto* first = static_cast<const unsigned char*>(bytes);
  for (std::size_t k = 0; k < count; ++k) {
    if (first[k] == static_cast<unsigned char>(wanted)) return first + k;
  }
  return nullptr;
}

const void* ferry_device_memrchr(const void* bytes, int wanted, std::size_t count) {
  const auto* first = static_cast<const unsigned char*>(bytes);
  while (count-- > 0) {
    if (first[count] == static_cast<unsigned char>(wanted)) return first + count;
  }
  return nullptr;
}

std::size_t ferry_device_strnlen(const char* text, std::size_t most) {
  std::size_t length = 0;
  while (length < most && text[length] != 0) ++length;
  return length;
}

// The NUL counts as a letter of the string.
const void* ferry_device_strchr(const char* text, int wanted) {
  std::size_t k = 0;
  while (text[k] != 0 && text[k] != static_cast<char>(wanted)) ++k;
  return text[k] == static_cast<char>(wanted) ? text + k : nullptr;
}
const void* ferry_device_strrchr(const char* text, int wanted) {
  return ferry_device_memrchr(text, wanted, ferry_device_strlen(text) + 1);
}

std::size_t ferry_device_strspn(const char* text, const char* letters) { return span_of(text, letters, true); }
std::size_t ferry_device_strcspn(const char* text, const char* letters) { return span_of(text, letters, false); }
const char* ferry_device_strpbrk(const char* text, const char* letters) {
  const char* found = text + span_of(text, letters, false);
  return *found != 0 ? found : nullptr;
}

const char* ferry_device_strstr(const char* text, const char* wanted) {
  const std::size_t length = ferry_device_strlen(wanted);
  for (std::size_t k = 0;; ++k) {
    if (ferry_device_strncmp(text + k, wanted, length) == 0) return text + k;
    if (text[k] == 0) return nullptr;
  }
}

char* ferry_device_stpcpy(char* to, const char* from) {
  char* end = to + copy_letters(to, from, SIZE_MAX);
  *end = 0;
  return end;
}
char* ferry_device_strcpy(char* to, const char* from) {
  ferry_device_stpcpy(to, from);
  return to;
}
char* ferry_device_strncpy(char* to, const char* from, std::size_t count) {
  for (std::size_t k = copy_letters(to, from, count); k < count; ++k) to[k] = 0;
  return to;
}
char* ferry_device_strncat(char* to, const char* from, std::size_t most) {
  char* end = to + ferry_device_strlen(to);
  end[copy_letters(end, from, most)] = 0;
  return to;
}
char* ferry_device_strcat(char* to, const char* from) { return ferry_device_strncat(to, from, SIZE_MAX); }

// _FORTIFY_SOURCE adds the size of the destination. On a device, FERRY_CHECK is what finds an overrun.
// NOLINTBEGIN(bugprone-reserved-identifier): each is named for the function that it stands for
char* ferry_device___stpcpy_chk(char* to, const char* from, std::size_t /*room*/) {
  return ferry_device_stpcpy(to, from);
}
char* ferry_device___strcpy_chk(char* to, const char* from, std::size_t /*room*/) {
  return ferry_device_strcpy(to, from);
}
char* ferry_device___strcat_chk(char* to, const char* from, std::size_t /*room*/) {
  return ferry_device_strcat(to, from);
}
char* ferry_device___strncpy_chk(char* to, const char* from, std::size_t count, std::size_t /*room*/) {
  return ferry_device_strncpy(to, from, count);
}
char* ferry_device___strncat_chk(char* to, const char* from, std::size_t most, std::size_t /*room*/) {
  return ferry_device_strncat(to, from, most);
}
// NOLINTEND(bugprone-reserved-identifier)

FERRY_RANDOM_48(double, as_fraction, erand48, drand48)
FERRY_RANDOM_48(long, as_natural, nrand48, lrand48)
FERRY_RANDOM_48(long, as_signed, jrand48, mrand48)

int ferry_device_srand48_r(long seed, drand48_data* data) {
  set_words(data->__x, static_cast<std::uint64_t>(seed) << 16 | 0x330e);
  set_formula(*data);
  return 0;
}
int ferry_device_seed48_r(const unsigned short* seed, drand48_data* data) {
  set_words(data->__old_x, joined(data->__x));
  set_words(data->__x, joined(seed));
  set_formula(*data);
  return 0;
}
int ferry_device_lcong48_r(const unsigned short* settings, drand48_data* data) {
  set_words(data->__x, joined(settings));
  set_formula(*data, joined(settings + 3), settings[6]);
  return 0;
}

/// glibc's result joins 11, 10 and 10 bits from three steps of the C standard's sample generator.
int ferry_device_rand_r(unsigned* state) {
  const auto bits = [&](int count) {
    *state = *state * 1103515245U + 12345U;
    return static_cast<int>(*state >> 16) & ((1 << count) - 1);
  };
  const int high = bits(11);
  const int middle = bits(10);
  return high << 20 | middle << 10 | bits(10);
}

// <cctype>, as in the "C" locale.
int ferry_device_isdigit(int c) { return c >= '0' && c <= '9'; }
int ferry_device_islower(int c) { return c >= 'a' && c <= 'z'; }
int ferry_device_isupper(int c) { return c >= 'A' && c <= 'Z'; }
int ferry_device_isalpha(int c) { return ferry_device_islower(c) | ferry_device_isupper(c); }
int ferry_device_isalnum(int c) { return ferry_device_isalpha(c) | ferry_device_isdigit(c); }
int ferry_device_isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
int ferry_device_isblank(int c) { return c == ' ' || c == '\t'; }
int ferry_device_isprint(int c) { return c >= ' ' && c <= '~'; }
int ferry_device_isgraph(int c) { return c > ' ' && c <= '~'; }
int ferry_device_iscntrl(int c) { return (c >= 0 && c < ' ') || c == 127; }
int ferry_device_ispunct(int c) { return ferry_device_isgraph(c) - ferry_device_isalnum(c); }
int ferry_device_isxdigit(int c) { return (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F') || (c >= '0' && c <= '9'); }
int ferry_device_toupper(int c) { return ferry_device_islower(c) != 0 ? c - 'a' + 'A' : c; }
int ferry_device_tolower(int c) { return ferry_device_isupper(c) != 0 ? c - 'A' + 'a' : c; }

}  // extern "C"
