// Makes the dialect compile as CUDA, under NVRTC.

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#ifdef __CUDACC_RTC__
#define __asm__ asm
#endif

#define FERRY_PTX_ARCH (__CUDA_ARCH__ / 10)

#define FERRY_KERNEL extern "C" __global__
#define FERRY_FUNCTION static __device__ __forceinline__
#define FERRY_GLOBAL
#define FERRY_LOCAL
#define FERRY_LOCAL_ARRAY __shared__
#define FERRY_TABLE static __device__ const
#define FERRY_TABLE_SPACE const
#define FERRY_RESTRICT __restrict__
#define FERRY_BARRIER() __syncthreads()
#define FERRY_FULL_BARRIER() __syncthreads()
#define FERRY_LOCAL_PARAMETER(name)
#define FERRY_DECLARE_LOCAL(name) extern __shared__ uint4 name[]
#define FERRY_FENCE() __threadfence()
#define FERRY_AXIS(triple, dimension) ((dimension) == 0 ? triple.x : (dimension) == 1 ? triple.y : triple.z)
#define FERRY_GROUP_ID(dimension) FERRY_AXIS(blockIdx, dimension)
#define FERRY_LOCAL_ID(dimension) FERRY_AXIS(threadIdx, dimension)
#define FERRY_LOCAL_SIZE(dimension) FERRY_AXIS(blockDim, dimension)
#define FERRY_ASSUME_ALIGNED(pointer, alignment) __builtin_assume_aligned(pointer, alignment)

#define ferry_shuffle_down(word, lanes) __shfl_down_sync(0xffffffffu, word, lanes)
#define ferry_shuffle_up(word, lanes) __shfl_up_sync(0xffffffffu, word, lanes)
#define ferry_shuffle(word, lane) __shfl_sync(0xffffffffu, word, lane)
#define ferry_ballot(condition) __ballot_sync(0xffffffffu, condition)
#define ferry_warp_barrier() __syncwarp()
#define FERRY_GROUP_OF(items, at_once) __launch_bounds__(items, at_once)
#define ferry_multiply_add_32 fmaf
#define ferry_multiply_add_64 fma

#define native_cos __cosf
#define native_divide __fdividef
#define native_exp __expf
#define native_exp10 __exp10f
#define native_exp2 exp2f
#define native_log __logf
#define native_log10 __log10f
#define native_log2 __log2f
#define native_powr __powf
#define native_sin __sinf
#define native_sqrt sqrtf
#define native_tan __tanf

FERRY_FUNCTION float as_float(uint bits) { return __uint_as_float(bits); }
FERRY_FUNCTION uint as_uint(float real) { return __float_as_uint(real); }
FERRY_FUNCTION double as_double(ulong bits) { return __longlong_as_double((long long)bits); }
FERRY_FUNCTION ulong as_ulong(double real) { return (ulong)__double_as_longlong(real); }
FERRY_FUNCTION uint popcount(uint x) { return __popc(x); }
FERRY_FUNCTION ulong popcount(ulong x) { return __popcll(x); }
FERRY_FUNCTION uint clz(uint x) { return __clz((int)x); }
FERRY_FUNCTION ulong clz(ulong x) { return __clzll((long long)x); }
FERRY_FUNCTION ulong mul_hi(ulong a, ulong b) { return __umul64hi(a, b); }

// PTX's casts saturate, but they turn NaN to zero only if both types have 32 bits.
#define FERRY_SATURATE(type, x) (sizeof(type) + sizeof(x) > 8 && (x) != (x) ? 0 : (type)(x))
#define convert_int_sat(x) FERRY_SATURATE(int, x)
#define convert_uint_sat(x) FERRY_SATURATE(uint, x)
#define convert_long_sat(x) FERRY_SATURATE(long, x)
#define convert_ulong_sat(x) FERRY_SATURATE(ulong, x)

#define ferry_atomic_add_u32(p, v) atomicAdd((uint*)(p), v)
#define ferry_atomic_sub_u32(p, v) atomicSub((uint*)(p), v)
#define ferry_atomic_xchg_u32(p, v) atomicExch((uint*)(p), v)
#define ferry_atomic_and_u32(p, v) atomicAnd((uint*)(p), v)
#define ferry_atomic_or_u32(p, v) atomicOr((uint*)(p), v)
#define ferry_atomic_xor_u32(p, v) atomicXor((uint*)(p), v)
#define ferry_atomic_cmpxchg_u32(p, old, v) atomicCAS((uint*)(p), old, v)
#define ferry_atomic_add_u64(p, v) atomicAdd((unsigned long long*)(p), v)
#define ferry_atomic_sub_u64(p, v) atomicAdd((unsigned long long*)(p), 0ul - (v))
#define ferry_atomic_xchg_u64(p, v) atomicExch((unsigned long long*)(p), v)
#define ferry_atomic_cmpxchg_u64(p, old, v) atomicCAS((unsigned long long*)(p), old, v)
#define ferry_atomic_fadd_f32(p, v) atomicAdd((float*)(p), v)
#if FERRY_PTX_ARCH >= 60
#define ferry_atomic_fadd_f64(p, v) atomicAdd((double*)(p), v)
#else
FERRY_FUNCTION double ferry_atomic_fadd_f64(volatile void* p, double v) {
  for (ulong expected = 0;;) {
    const ulong seen = ferry_atomic_cmpxchg_u64(p, expected, as_ulong(as_double(expected) + v));
    if (seen == expected) return as_double(seen);
    expected = seen;
  }
}
#endif
