// What the kernels that are written from a nest have in common. Needs HAS_SHUFFLES.

#define SCRATCH(type, offset) FERRY_LOCAL_AT(type, (FERRY_LOCAL uchar*)scratch, offset)

// Tells all items of the group whether the condition holds for any. Needs `ballot`, in local memory.
#ifdef __CUDACC__
#define VOTE(outcome, condition) const bool outcome = __syncthreads_or(condition) != 0
#else
#define VOTE(outcome, condition) \
  FERRY_BARRIER();               \
  if (item == 0) ballot = 0;     \
  FERRY_BARRIER();               \
  if (condition) ballot = 1;     \
  FERRY_BARRIER();               \
  const bool outcome = ballot != 0
#endif

// The value that another item of the warp has.
#if HAS_SHUFFLES
FERRY_FUNCTION uint swap_uint(uint value, uint item) { return ferry_shuffle(value, item % 32); }
FERRY_FUNCTION float swap_float(float value, uint item) { return as_float(swap_uint(as_uint(value), item)); }
FERRY_FUNCTION ulong swap_ulong(ulong value, uint item) {
  return (ulong)swap_uint((uint)(value >> 32), item) << 32 | swap_uint((uint)value, item);
}
#if FERRY_FP64
FERRY_FUNCTION double swap_double(double value, uint item) { return as_double(swap_ulong(as_ulong(value), item)); }
#endif
#endif

// A sum of reals in local memory, for which OpenCL has no function.
#ifdef __CUDACC__
#define ADD_LOCAL(real, word, bits, place, term) ferry_atomic_fadd_f##bits(place, term)
#elif FERRY_PTX && FERRY_PTX_ARCH >= 60
#define REAL_32 "f"
#define REAL_64 "d"
#define ADD_LOCAL(real, word, bits, place, term) \
  __asm__ volatile("red.shared.add.f" #bits " [%0], %1;" : : "r"((uint)(size_t)(place)), REAL_##bits(term) : "memory")
#else
#define ADD_LOCAL(real, word, bits, place, term)                                                                   \
  for (word expected = 0, seen;                                                                                    \
       (seen = ferry_atomic_cmpxchg_u##bits(place, expected, as_##word(as_##real(expected) + term))) != expected;) \
  expected = seen
#endif
