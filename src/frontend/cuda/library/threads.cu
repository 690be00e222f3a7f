// A thread's place in the grid, its block's barriers, and atomics.

// Each kernel gets its own copies of these; see cuda_entry.cpp.
extern "C" const uint3 threadIdx, blockIdx;
extern "C" const dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace ferry::detail {
void wait_at_barrier(void* scheduler);
}

inline void __syncthreads() { ferry::detail::wait_at_barrier(nullptr); }

inline int __syncthreads_count(int vote) {
  __shared__ int votes;
  __syncthreads();  // Some may still be reading the last count.
  __atomic_store_n(&votes, 0, __ATOMIC_RELAXED);
  __syncthreads();
  if (vote != 0) __atomic_fetch_add(&votes, 1, __ATOMIC_RELAXED);
  __syncthreads();
  return votes;
}
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(vote == 0) == 0; }

inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __trap() { __builtin_trap(); }

template <class T>
T __ldg(const T* place) {
  return *place;
}

// The forms for a block and for the whole system are those for the device.
#define FERRY_ATOMIC(name, ...)                                 \
  template <class T>                                            \
  T name(volatile T* given, ferry_cuda::as<T> value) {          \
    T* place = const_cast<T*>(given);                           \
    return __VA_ARGS__;                                         \
  }                                                             \
  template <class T>                                            \
  T name##_block(volatile T* place, ferry_cuda::as<T> value) {  \
    return name(place, value);                                  \
  }                                                             \
  template <class T>                                            \
  T name##_system(volatile T* place, ferry_cuda::as<T> value) { \
    return name(place, value);                                  \
  }

template <class T>
T atomicCAS(volatile T* place, ferry_cuda::as<T> expected, ferry_cuda::as<T> value) {
  __atomic_compare_exchange_n(const_cast<T*>(place), &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

namespace ferry_cuda {

template <class T, class Step>
T update(T* place, Step step) {
  for (T expected = 0;;) {
    const T seen = atomicCAS(place, expected, step(expected));
    if (seen == expected) return seen;
    expected = seen;
  }
}

template <class T>
T exchange(T* place, T value) {
  using word = std::conditional_t<sizeof(T) == 8, unsigned long, unsigned>;
  return same_bits<T>(__atomic_exchange_n(reinterpret_cast<word*>(place), same_bits<word>(value), __ATOMIC_RELAXED));
}

}  // namespace ferry_cuda

FERRY_ATOMIC(atomicAdd, __atomic_fetch_add(place, value, __ATOMIC_RELAXED))
FERRY_ATOMIC(atomicSub, __atomic_fetch_sub(place, value, __ATOMIC_RELAXED))
FERRY_ATOMIC(atomicMin, __atomic_fetch_min(place, value, __ATOMIC_RELAXED))
FERRY_ATOMIC(atomicMax, __atomic_fetch_max(place, value, __ATOMIC_RELAXED))
FERRY_ATOMIC(atomicAnd, __atomic_fetch_and(place, value, __ATOMIC_RELAXED))
FERRY_ATOMIC(atomicOr, __atomic_fetch_or(place, value, __ATOMIC_RELAXED))
FERRY_ATOMIC(atomicXor, __atomic_fetch_xor(place, value, __ATOMIC_RELAXED))
FERRY_ATOMIC(atomicExch, ferry_cuda::exchange(place, value))
FERRY_ATOMIC(atomicInc, ferry_cuda::update(place, [=](T old) { return old >= value ? 0 : old + 1; }))
FERRY_ATOMIC(atomicDec, ferry_cuda::update(place, [=](T old) { return old == 0 || old > value ? value : old - 1; }))
#undef FERRY_ATOMIC
