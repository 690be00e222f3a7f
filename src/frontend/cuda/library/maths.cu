// What CUDA adds to the C library's maths.

// The dialect has these. glibc declares several of CUDA's names for its own use, so macros stand for them.
extern "C" {
float ferry_native_cosf(float), ferry_native_sinf(float), ferry_native_tanf(float);
float ferry_native_expf(float), ferry_native_exp10f(float);
float ferry_native_logf(float), ferry_native_log2f(float), ferry_native_log10f(float);
float ferry_native_powrf(float, float), ferry_native_dividef(float, float);
float ferry_rsqrtf(float), ferry_sinpif(float), ferry_cospif(float);
double ferry_rsqrt(double), ferry_sinpi(double), ferry_cospi(double);
}
#define __cosf ferry_native_cosf
#define __sinf ferry_native_sinf
#define __tanf ferry_native_tanf
#define __expf ferry_native_expf
#define __exp10f ferry_native_exp10f
#define __logf ferry_native_logf
#define __log2f ferry_native_log2f
#define __log10f ferry_native_log10f
#define __powf ferry_native_powrf
#define __fdividef ferry_native_dividef
#define __sincosf ferry_native_sincos

inline void ferry_native_sincos(float x, float* sine, float* cosine) { *sine = __sinf(x), *cosine = __cosf(x); }

// With the linkage that glibc gives those of them that it has.
#define FERRY_REALS(T, f)                                                                             \
  extern "C" {                                                                                        \
  inline T rsqrt##f(T x) noexcept { return ferry_rsqrt##f(x); }                                       \
  inline T sinpi##f(T x) noexcept { return ferry_sinpi##f(x); }                                       \
  inline T cospi##f(T x) noexcept { return ferry_cospi##f(x); }                                       \
  inline void sincos##f(T x, T* sine, T* cosine) noexcept { *sine = sin##f(x), *cosine = cos##f(x); } \
  }                                                                                                   \
  inline void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); }    \
  inline T rcbrt##f(T x) { return 1 / cbrt##f(x); }                                                   \
  inline T rhypot##f(T x, T y) { return 1 / hypot##f(x, y); }                                         \
  inline T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); }                           \
  inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                               \
  inline T normcdf##f(T x) { return erfc##f(x * T(-M_SQRT1_2)) / 2; }
FERRY_REALS(float, f)
FERRY_REALS(double, )
#undef FERRY_REALS

inline float rsqrt(float x) { return rsqrtf(x); }
inline float sinpi(float x) { return sinpif(x); }
inline float cospi(float x) { return cospif(x); }
inline float exp10(float x) { return exp10f(x); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline float fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// Each is a function of its own, so that no product fuses with a sum.
#define FERRY_ROUNDED(T, f)                          \
  inline T __##f##add_rn(T x, T y) { return x + y; } \
  inline T __##f##sub_rn(T x, T y) { return x - y; } \
  inline T __##f##mul_rn(T x, T y) { return x * y; } \
  inline T __##f##div_rn(T x, T y) { return x / y; } \
  inline T __##f##rcp_rn(T x) { return 1 / x; }      \
  inline T __##f##sqrt_rn(T x) { return sqrt(x); }
FERRY_ROUNDED(float, f)
FERRY_ROUNDED(double, d)
#undef FERRY_ROUNDED
inline float __fmaf_rn(float x, float y, float sum) { return fmaf(x, y, sum); }
inline double __fma_rn(double x, double y, double sum) { return fma(x, y, sum); }

// These take two types, so that std::min and a user's own templates are better matches.
#define FERRY_EXTREME(name, relation)                                             \
  template <class A, class B, class T = decltype(A() * B()),                      \
            class = std::enable_if_t<std::is_scalar_v<A> && std::is_scalar_v<B>>> \
  constexpr T name(A a, B b) {                                                    \
    if constexpr (std::is_floating_point_v<T>) return f##name(T(a), T(b));        \
    return T(b) relation T(a) ? T(b) : T(a);                                      \
  }                                                                               \
  inline unsigned u##name(unsigned a, unsigned b) { return name(a, b); }          \
  inline long long ll##name(long long a, long long b) { return name(a, b); }      \
  inline unsigned long long ull##name(unsigned long long a, unsigned long long b) { return name(a, b); }
FERRY_EXTREME(min, <)
FERRY_EXTREME(max, >)
#undef FERRY_EXTREME

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
inline int __clzll(long long x) { return __builtin_clzg(static_cast<unsigned long long>(x), 64); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
inline unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
inline int __mul24(int x, int y) { return unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
inline int __mulhi(int x, int y) { return long{x} * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return ulong{x} * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return __int128{x} * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __uint128_t{x} * y >> 64; }
inline int __hadd(int x, int y) { return (long{x} + y) >> 1; }
inline unsigned __sad(int x, int y, unsigned sum) { return sum + (x < y ? unsigned(y) - x : unsigned(x) - y); }
inline unsigned __usad(unsigned x, unsigned y, unsigned sum) { return sum + (x < y ? y - x : x - y); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return (ulong{high} << 32 | low) << by % 32 >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return (ulong{high} << 32 | low) >> by % 32;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  const auto byte = [&](int k) {
    return unsigned((ulong{high} << 32 | low) >> 8 * (choices >> 4 * k & 7) & 0xff) << 8 * k;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

inline int __float_as_int(float x) { return ferry_cuda::same_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return ferry_cuda::same_bits<unsigned>(x); }
inline float __int_as_float(int x) { return ferry_cuda::same_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return ferry_cuda::same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return ferry_cuda::same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return ferry_cuda::same_bits<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(ulong(high) << 32 | unsigned(low)); }
inline float __double2float_rn(double x) { return x; }

// A cast saturates, as cuda_arithmetic.hpp says.
#define FERRY_CONVERSIONS(Real, name, Integer)                       \
  inline Integer __##Real##2##name##_rn(Real x) { return rint(x); }  \
  inline Integer __##Real##2##name##_rz(Real x) { return x; }        \
  inline Integer __##Real##2##name##_ru(Real x) { return ceil(x); }  \
  inline Integer __##Real##2##name##_rd(Real x) { return floor(x); } \
  inline Real __##name##2##Real##_rn(Integer x) { return x; }
FERRY_CONVERSIONS(float, int, int)
FERRY_CONVERSIONS(float, uint, unsigned)
FERRY_CONVERSIONS(float, ll, long long)
FERRY_CONVERSIONS(float, ull, unsigned long long)
FERRY_CONVERSIONS(double, int, int)
FERRY_CONVERSIONS(double, uint, unsigned)
FERRY_CONVERSIONS(double, ll, long long)
FERRY_CONVERSIONS(double, ull, unsigned long long)
#undef FERRY_CONVERSIONS

#define CUDART_INF_F __builtin_inff()
#define CUDART_INF __builtin_inf()
#define CUDART_NAN_F __builtin_nanf("")
#define CUDART_NAN __builtin_nan("")
#define CUDART_PI_F float(M_PI)
#define CUDART_PI M_PI
