// Makes the dialect compile as C11, for the host.
#include <stdbool.h>
#include <stddef.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef struct __attribute__((aligned(16))) {
  uint word[4];
} uint4;

#define FERRY_KERNEL static
#define FERRY_FUNCTION static inline __attribute__((always_inline))
#define FERRY_GLOBAL
#define FERRY_LOCAL
#define FERRY_LOCAL_ARRAY
#define FERRY_TABLE static const
#define FERRY_TABLE_SPACE const
#define FERRY_RESTRICT restrict
#define FERRY_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define FERRY_GROUP_ID(dimension) group_number
#define FERRY_LOCAL_ID(dimension) 0u
#define FERRY_LOCAL_SIZE(dimension) 1u
#define FERRY_ASSUME_ALIGNED(pointer, alignment) (pointer)

#define FERRY_DEFINE_BITS(name, to, from)        \
  FERRY_FUNCTION to name(from bits) {            \
    to same;                                     \
    __builtin_memcpy(&same, &bits, sizeof same); \
    return same;                                 \
  }
FERRY_DEFINE_BITS(as_float, float, uint)
FERRY_DEFINE_BITS(as_uint, uint, float)
FERRY_DEFINE_BITS(as_double, double, ulong)
FERRY_DEFINE_BITS(as_ulong, ulong, double)

#define min(a, b) ((a) < (b) ? (a) : (b))
#define popcount(x) __builtin_popcountl(x)
#define clz(x) ((x) == 0 ? 8 * sizeof(x) : __builtin_clzl(x) - 8 * (8 - sizeof(x)))
#define mul_hi(a, b) ((ulong)((unsigned __int128)(a) * (b) >> 64))
#define FERRY_SATURATE(type, x, least, most) \
  ((x) >= (most) + 1.0 ? (most) : (x) > (double)(least) ? (type)(x) : (x) == (x) ? (least) : 0)
#define convert_int_sat(x) FERRY_SATURATE(int, x, -__INT_MAX__ - 1, __INT_MAX__)
#define convert_uint_sat(x) FERRY_SATURATE(uint, x, 0u, ~0u)
#define convert_long_sat(x) FERRY_SATURATE(long, x, -__LONG_MAX__ - 1, __LONG_MAX__)
#define convert_ulong_sat(x) FERRY_SATURATE(ulong, x, 0ul, ~0ul)
#define ferry_multiply_add_32(a, b, c) ((a) * (b) + (c))
#define ferry_multiply_add_64(a, b, c) ((a) * (b) + (c))

// <tgmath.h> would take longer to read than the rest takes to compile.
#define FERRY_MATH(name, x, ...) _Generic((x), float: __builtin_##name##f, default: __builtin_##name)(x, ##__VA_ARGS__)
#define acos(...) FERRY_MATH(acos, __VA_ARGS__)
#define acosh(...) FERRY_MATH(acosh, __VA_ARGS__)
#define asin(...) FERRY_MATH(asin, __VA_ARGS__)
#define asinh(...) FERRY_MATH(asinh, __VA_ARGS__)
#define atan(...) FERRY_MATH(atan, __VA_ARGS__)
#define atan2(...) FERRY_MATH(atan2, __VA_ARGS__)
#define atanh(...) FERRY_MATH(atanh, __VA_ARGS__)
#define cbrt(...) FERRY_MATH(cbrt, __VA_ARGS__)
#define ceil(...) FERRY_MATH(ceil, __VA_ARGS__)
#define copysign(...) FERRY_MATH(copysign, __VA_ARGS__)
#define cos(...) FERRY_MATH(cos, __VA_ARGS__)
#define cosh(...) FERRY_MATH(cosh, __VA_ARGS__)
#define erf(...) FERRY_MATH(erf, __VA_ARGS__)
#define erfc(...) FERRY_MATH(erfc, __VA_ARGS__)
#define exp(...) FERRY_MATH(exp, __VA_ARGS__)
#define exp2(...) FERRY_MATH(exp2, __VA_ARGS__)
#define expm1(...) FERRY_MATH(expm1, __VA_ARGS__)
#define fabs(...) FERRY_MATH(fabs, __VA_ARGS__)
#define fdim(...) FERRY_MATH(fdim, __VA_ARGS__)
#define floor(...) FERRY_MATH(floor, __VA_ARGS__)
#define fma(...) FERRY_MATH(fma, __VA_ARGS__)
#define fmax(...) FERRY_MATH(fmax, __VA_ARGS__)
#define fmin(...) FERRY_MATH(fmin, __VA_ARGS__)
#define fmod(...) FERRY_MATH(fmod, __VA_ARGS__)
#define hypot(...) FERRY_MATH(hypot, __VA_ARGS__)
#define ldexp(...) FERRY_MATH(ldexp, __VA_ARGS__)
#define lgamma(...) FERRY_MATH(lgamma, __VA_ARGS__)
#define log(...) FERRY_MATH(log, __VA_ARGS__)
#define log10(...) FERRY_MATH(log10, __VA_ARGS__)
#define log1p(...) FERRY_MATH(log1p, __VA_ARGS__)
#define log2(...) FERRY_MATH(log2, __VA_ARGS__)
#define logb(...) FERRY_MATH(logb, __VA_ARGS__)
#define nextafter(...) FERRY_MATH(nextafter, __VA_ARGS__)
#define pow(...) FERRY_MATH(pow, __VA_ARGS__)
#define remainder(...) FERRY_MATH(remainder, __VA_ARGS__)
#define rint(...) FERRY_MATH(rint, __VA_ARGS__)
#define round(...) FERRY_MATH(round, __VA_ARGS__)
#define sin(...) FERRY_MATH(sin, __VA_ARGS__)
#define sinh(...) FERRY_MATH(sinh, __VA_ARGS__)
#define sqrt(...) FERRY_MATH(sqrt, __VA_ARGS__)
#define tan(...) FERRY_MATH(tan, __VA_ARGS__)
#define tanh(...) FERRY_MATH(tanh, __VA_ARGS__)
#define tgamma(...) FERRY_MATH(tgamma, __VA_ARGS__)
#define trunc(...) FERRY_MATH(trunc, __VA_ARGS__)
#define exp10(x) pow((__typeof__(x))10, x)

// Kernel source has these too.
#define rsqrt(x) (1 / sqrt(x))
#define native_cos cos
#define native_divide(a, b) ((a) / (b))
#define native_exp exp
#define native_exp10 exp10
#define native_exp2 exp2
#define native_log log
#define native_log10 log10
#define native_log2 log2
#define native_powr pow
#define native_sin sin
#define native_sqrt sqrt
#define native_tan tan
// The angle is folded exactly, so that whole and half turns give zeros.
FERRY_FUNCTION double ferry_sinpi(double x) {
  const double turn = remainder(x, 2), size = fabs(turn);
  return size == 1 ? copysign(0.0, x) : copysign(sin(3.141592653589793 * fmin(size, 1 - size)), turn == 0 ? x : turn);
}
FERRY_FUNCTION double ferry_cospi(double x) { return sin(3.141592653589793 * (0.5 - fabs(remainder(x, 2)))); }
#define sinpi(x) ferry_sinpi(x)
#define cospi(x) ferry_cospi(x)

#define FERRY_DEFINE_SWAP(kind, type)                                                   \
  FERRY_FUNCTION type ferry_atomic_cmpxchg_##kind(volatile void* p, type old, type v) { \
    return __sync_val_compare_and_swap((volatile type*)p, old, v);                      \
  }
FERRY_DEFINE_SWAP(u32, uint)
FERRY_DEFINE_SWAP(u64, ulong)

#define FERRY_DEFINE_FADD(real, word, bits)                                                            \
  FERRY_FUNCTION real ferry_atomic_fadd_f##bits(volatile void* p, real v) {                            \
    for (word expected = 0;;) {                                                                        \
      const word seen = ferry_atomic_cmpxchg_u##bits(p, expected, as_##word(as_##real(expected) + v)); \
      if (seen == expected) return as_##real(seen);                                                    \
      expected = seen;                                                                                 \
    }                                                                                                  \
  }
FERRY_DEFINE_FADD(float, uint, 32)
FERRY_DEFINE_FADD(double, ulong, 64)

#define ferry_atomic_add_u32(p, v) __sync_fetch_and_add(p, v)
#define ferry_atomic_sub_u32(p, v) __sync_fetch_and_sub(p, v)
#define ferry_atomic_xchg_u32(p, v) __atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)
#define ferry_atomic_and_u32(p, v) __sync_fetch_and_and(p, v)
#define ferry_atomic_or_u32(p, v) __sync_fetch_and_or(p, v)
#define ferry_atomic_xor_u32(p, v) __sync_fetch_and_xor(p, v)
#define ferry_atomic_add_u64 ferry_atomic_add_u32
#define ferry_atomic_sub_u64 ferry_atomic_sub_u32
#define ferry_atomic_xchg_u64 ferry_atomic_xchg_u32

// Only a launch has larger groups. Its group's number is the address of an item, and a group has one thread.
#ifdef FERRY_NEEDS_groups
typedef struct {
  ulong group[3];
  uint local[3], size[3];
  uint4* memory;
  void (*wait)(void* scheduler);
  void* scheduler;
} ferry_item;
#define FERRY_ITEM ((const ferry_item*)group_number)
#undef FERRY_GROUP_ID
#undef FERRY_LOCAL_ID
#undef FERRY_LOCAL_SIZE
#undef FERRY_LOCAL_ARRAY
#define FERRY_GROUP_ID(dimension) FERRY_ITEM->group[dimension]
#define FERRY_LOCAL_ID(dimension) FERRY_ITEM->local[dimension]
#define FERRY_LOCAL_SIZE(dimension) FERRY_ITEM->size[dimension]
#define FERRY_LOCAL_ARRAY static _Thread_local
#define FERRY_LOCAL_PARAMETER(name)
#define FERRY_DECLARE_LOCAL(name) uint4* name = FERRY_ITEM->memory
#define FERRY_FULL_BARRIER() FERRY_ITEM->wait(FERRY_ITEM->scheduler)
#endif
