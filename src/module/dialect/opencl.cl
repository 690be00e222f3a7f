// Makes the dialect compile as OpenCL C 1.2.

// With the build's options, this rounds as the host does. Products fuse only in ferry_multiply_add.
#pragma OPENCL FP_CONTRACT OFF
#if FERRY_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// The back end defines this for NVIDIA's GPUs. A translation does not know its GPU, so it keeps to what all have.
#ifndef FERRY_PTX_ARCH
#define FERRY_PTX_ARCH 0
#endif

// Intel's CPU runtime gives wrong results for some valid kernels when it vectorises work-items or inner loops.
#ifdef cl_intel_vec_len_hint
#define FERRY_KERNEL __kernel __attribute__((intel_vec_len_hint(1)))
#define FERRY_KEEP_SCALAR __asm__ volatile("");
#else
#define FERRY_KERNEL __kernel
#endif
#define FERRY_FUNCTION static inline __attribute__((always_inline))
#define FERRY_GLOBAL __global
#define FERRY_LOCAL __local
#define FERRY_LOCAL_ARRAY __local
#define FERRY_TABLE __constant
#define FERRY_TABLE_SPACE __constant
#define FERRY_RESTRICT restrict
#define FERRY_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define FERRY_FULL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FERRY_LOCAL_PARAMETER(name) , __local uint4* name
#define FERRY_DECLARE_LOCAL(name)
#define FERRY_GROUP_ID(dimension) ((uint)get_group_id(dimension))
#define FERRY_LOCAL_ID(dimension) ((uint)get_local_id(dimension))
#define FERRY_LOCAL_SIZE(dimension) ((uint)get_local_size(dimension))
#define FERRY_GROUP_OF(items, at_once) __attribute__((reqd_work_group_size(items, 1, 1)))
#define FERRY_ASSUME_ALIGNED(pointer, alignment) (pointer)

#if FERRY_PTX
#define FERRY_FENCE() __asm__ volatile("membar.gl;" ::: "memory")
FERRY_FUNCTION uint ferry_shuffle_down(uint word, uint lanes) {
  uint moved;
  __asm__ volatile("shfl.sync.down.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(moved) : "r"(word), "r"(lanes));
  return moved;
}
FERRY_FUNCTION uint ferry_shuffle_up(uint word, uint lanes) {
  uint moved;
  __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, 0xffffffff;" : "=r"(moved) : "r"(word), "r"(lanes));
  return moved;
}
FERRY_FUNCTION uint ferry_shuffle(uint word, uint lane) {
  uint moved;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(moved) : "r"(word), "r"(lane));
  return moved;
}
FERRY_FUNCTION uint ferry_ballot(uint condition) {
  uint votes;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                   : "=r"(votes)
                   : "r"(condition));
  return votes;
}
#define ferry_warp_barrier() __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#define FERRY_FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

// A CPU may lack the instruction, and fma() is then slow; so there the compiler decides.
#if FERRY_GPU
#define ferry_multiply_add_32 fma
#define ferry_multiply_add_64 fma
#else
FERRY_FUNCTION float ferry_multiply_add_32(float a, float b, float c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}
#if FERRY_FP64
FERRY_FUNCTION double ferry_multiply_add_64(double a, double b, double c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}
#endif
#endif

#define ferry_atomic_add_u32(p, v) atomic_add(p, v)
#define ferry_atomic_sub_u32(p, v) atomic_sub(p, v)
#define ferry_atomic_xchg_u32(p, v) atomic_xchg(p, v)
#define ferry_atomic_and_u32(p, v) atomic_and(p, v)
#define ferry_atomic_or_u32(p, v) atomic_or(p, v)
#define ferry_atomic_xor_u32(p, v) atomic_xor(p, v)
#define ferry_atomic_cmpxchg_u32(p, old, v) atomic_cmpxchg(p, old, v)

#if defined(FERRY_NEEDS_atomics_u64) || defined(FERRY_NEEDS_atomics_f64)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#define ferry_atomic_add_u64(p, v) atom_add(p, v)
#define ferry_atomic_sub_u64(p, v) atom_sub(p, v)
#define ferry_atomic_xchg_u64(p, v) atom_xchg(p, v)
#define ferry_atomic_cmpxchg_u64(p, old, v) atom_cmpxchg(p, old, v)

#if FERRY_PTX && FERRY_PTX_ARCH >= 60
#define FERRY_DEFINE_FADD(real, word, bits, constraint)                              \
  FERRY_FUNCTION real ferry_atomic_fadd_f##bits(volatile __global void* p, real v) { \
    real old;                                                                        \
    __asm__ volatile("atom.global.add.f" #bits " %0, [%1], %2;"                      \
                     : "=" constraint(old)                                           \
                     : "l"(p), constraint(v)                                         \
                     : "memory");                                                    \
    return old;                                                                      \
  }
#else
#define FERRY_DEFINE_FADD(real, word, bits, constraint)                                                           \
  FERRY_FUNCTION real ferry_atomic_fadd_f##bits(volatile __global void* p, real v) {                              \
    for (word expected = 0;;) {                                                                                   \
      const word seen =                                                                                           \
          ferry_atomic_cmpxchg_u##bits((volatile __global word*)p, expected, as_##word(as_##real(expected) + v)); \
      if (seen == expected) return as_##real(seen);                                                               \
      expected = seen;                                                                                            \
    }                                                                                                             \
  }
#endif
#ifdef FERRY_NEEDS_atomics_f32
FERRY_DEFINE_FADD(float, uint, 32, "f")
#endif
#ifdef FERRY_NEEDS_atomics_f64
FERRY_DEFINE_FADD(double, ulong, 64, "d")
#endif

#if FERRY_PTX && !defined(FERRY_NEEDS_builtins)
// NVIDIA's own erfc(float) branches three ways here, though not in CUDA, and a warp pays for each. This one stays
// within 10 ulp. With t = 1 / (a + 2), it is t * exp(-a * a) times a least-squares polynomial in a * t.
FERRY_FUNCTION float __attribute__((overloadable)) ferry_erfc(float x) {
  const float a = fabs(x) > 10.1f ? 10.1f : fabs(x);
  float t;
  __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(t) : "f"(a + 2));
  const float u = a * t;
  float p = fma(-0x1.ec9c66p-4f, u, 0x1.8832aap-2f);
  p = fma(fma(fma(p, u, -0x1.3b1876p-2f), u, -0x1.4385f8p-5f), u, -0x1.ecb59cp-3f);
  p = fma(fma(fma(fma(p, u, 0x1.b8a378p-2f), u, 0x1.f1dde8p-1f), u, -0x1.41ba50p+1f), u, 2.0f);
  const float square = a * a;
  const float rough = p * t * exp(-square);
  const float tail = fma(rough, fma(-a, a, square), rough);  // makes up for the rounding of the square
  return x < 0 ? 2 - tail : tail;
}
#if FERRY_FP64
FERRY_FUNCTION double __attribute__((overloadable)) ferry_erfc(double x) { return erfc(x); }
#endif
#undef erfc
#define erfc ferry_erfc
#endif
