// What CUDA gives a kernel, for one that the stand-in driver compiles for the host. It includes nothing, to build fast.

struct triple { unsigned x, y, z; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
using size_t = unsigned long;

// The same as `thread_view` in host_kernels.cpp.
extern "C" {
struct {
  triple thread, block, sides;
  void (*meet)(bool only_warp);
} fake_view;
}

#define threadIdx fake_view.thread
#define blockIdx fake_view.block
#define blockDim fake_view.sides
#define __CUDACC__
#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)
static uint4 fake_shared[3072];

static void __syncthreads() { fake_view.meet(false); }
static void __syncwarp() { fake_view.meet(true); }
static void __threadfence() {}

static unsigned fake_words[1024];
static unsigned fake_item() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
static unsigned __shfl_sync(unsigned, unsigned word, unsigned lane) {
  fake_words[fake_item()] = word;
  __syncwarp();
  const unsigned moved = fake_words[fake_item() / 32 * 32 + lane % 32];
  __syncwarp();
  return moved;
}
static unsigned __shfl_down_sync(unsigned all, unsigned word, unsigned by) {
  return __shfl_sync(all, word, fake_item() % 32 + by < 32 ? fake_item() + by : fake_item());
}
static unsigned __shfl_up_sync(unsigned all, unsigned word, unsigned by) {
  return __shfl_sync(all, word, fake_item() % 32 >= by ? fake_item() - by : fake_item());
}
static unsigned __ballot_sync(unsigned, bool condition) {
  fake_words[fake_item()] = condition;
  __syncwarp();
  unsigned votes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) votes |= fake_words[fake_item() / 32 * 32 + lane] << lane;
  __syncwarp();
  return votes;
}

#define __uint_as_float(x) __builtin_bit_cast(float, x)
#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
#define __longlong_as_double(x) __builtin_bit_cast(double, x)
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __clz(x) ((x) == 0 ? 32 : __builtin_clz(x))
#define __clzll(x) ((x) == 0 ? 64 : __builtin_clzll(x))
#define __umul64hi(a, b) (unsigned long)((unsigned __int128)(a) * (b) >> 64)
#define fmaf __builtin_fmaf
#define fma __builtin_fma
#define sqrt __builtin_sqrt

// Threads take turns only where they meet, so these are atomic.
#define FAKE_ATOMIC(name, result) \
  template <class T, class V> static T name(T* p, V v) { const T old = *p; *p = (result); return old; }
FAKE_ATOMIC(atomicAdd, old + v)
FAKE_ATOMIC(atomicSub, old - v)
FAKE_ATOMIC(atomicExch, v)
FAKE_ATOMIC(atomicAnd, old & v)
FAKE_ATOMIC(atomicOr, old | v)
FAKE_ATOMIC(atomicXor, old ^ v)
template <class T, class U, class V> static T atomicCAS(T* p, U old, V v) { return *p == old ? atomicExch(p, v) : *p; }

template <class... Parameter> static void fake_call(void (*kernel)(Parameter...), void** places) {
  kernel(*static_cast<Parameter*>(*places++)...);  // Clang evaluates arguments from left to right
}
