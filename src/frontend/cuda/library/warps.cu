// The functions of a warp. All come down to four calls, which cuda_warps.cpp leaves to a device that has warps, and
// otherwise sends to one of the two imitations below.

#define FERRY_WARP_CALL(name) __asm__("ferry.relay.warp_" name) __attribute__((convergent))
namespace ferry_cuda {

unsigned shuffle(unsigned mask, unsigned word, unsigned lane) FERRY_WARP_CALL("shuffle");
unsigned ballot(unsigned mask, unsigned vote) FERRY_WARP_CALL("ballot");
/// `place` tells the calls in the source apart.
unsigned active(unsigned place) FERRY_WARP_CALL("active");
void meet(unsigned mask) FERRY_WARP_CALL("meet");
#undef FERRY_WARP_CALL

void yield() __asm__("ferry.yield") __attribute__((convergent));

constexpr unsigned most_threads = 1024;

inline unsigned thread_number() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
inline unsigned lane_number() { return thread_number() % warpSize; }

/// The lanes for which `holds` is true of their thread's number. The last warp of a block may lack some.
template <class Test>
unsigned lanes_where(Test holds) {
  const unsigned first = thread_number() - lane_number();
  const unsigned left = blockDim.x * blockDim.y * blockDim.z - first;
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < left && lane < warpSize; ++lane) lanes |= unsigned{holds(first + lane)} << lane;
  return lanes;
}

inline unsigned* shown_words() {
  __shared__ unsigned warp_words[most_threads];
  return warp_words;
}

/// For a kernel in which all threads of a block make each call.
struct together {
  /// Shows the word to the warp, and returns what `look` makes of the words of the others.
  template <class Look>
  static unsigned exchange(unsigned /*mask*/, unsigned word, Look look) {
    shown_words()[thread_number()] = word;
    __syncthreads();
    const unsigned seen = look([](unsigned) { return true; });
    __syncthreads();
    return seen;
  }
};

/// For any other. A thread that yields goes on only when all have yielded, ended or come to a barrier. Yields come in
/// pairs, so all threads write before the first and read before the second.
struct in_turns {
  /// Each thread's mask while it is in a call, and otherwise zero.
  static unsigned* masks() {
    __shared__ unsigned warp_masks[most_threads];
    return warp_masks;
  }

  template <class Look>
  static unsigned exchange(unsigned mask, unsigned word, Look look) {
    const unsigned own = 1u << lane_number();
    mask |= own;
    masks()[thread_number()] = mask;
    shown_words()[thread_number()] = word;
    unsigned seen = 0;
    for (bool is_early = true; is_early;) {
      yield();
      // A lane that is in a call without this one has yet to come here.
      is_early =
          (mask & lanes_where([&](unsigned other) { return masks()[other] != 0 && !(masks()[other] & own); })) != 0;
      if (!is_early) seen = look([](unsigned other) { return masks()[other] != 0; });
      yield();
    }
    masks()[thread_number()] = 0;
    return seen;
  }
};

}  // namespace ferry_cuda

#define FERRY_IMITATE(way)                                                                                         \
  extern "C" unsigned ferry_##way##_shuffle(unsigned mask, unsigned word, unsigned lane) {                         \
    using namespace ferry_cuda;                                                                                    \
    return way::exchange(mask, word, [=](auto) { return shown_words()[thread_number() - lane_number() + lane]; }); \
  }                                                                                                                \
  extern "C" unsigned ferry_##way##_ballot(unsigned mask, unsigned vote) {                                         \
    using namespace ferry_cuda;                                                                                    \
    return mask & way::exchange(mask, vote, [](auto is_here) {                                                     \
             return lanes_where([=](unsigned other) { return is_here(other) && shown_words()[other] != 0; });      \
           });                                                                                                     \
  }                                                                                                                \
  extern "C" void ferry_##way##_meet(unsigned mask) {                                                              \
    ferry_cuda::way::exchange(mask, 0, [](auto) { return 0u; });                                                   \
  }
FERRY_IMITATE(together)
FERRY_IMITATE(in_turns)
#undef FERRY_IMITATE

extern "C" unsigned ferry_together_active(unsigned /*place*/) {
  return ferry_cuda::lanes_where([](unsigned) { return true; });
}

/// Lanes that are at an earlier place in the source go first, so that those which parted at a branch meet again.
extern "C" unsigned ferry_in_turns_active(unsigned place) {
  using namespace ferry_cuda;
  const auto is_alone = [](unsigned other) { return in_turns::masks()[other] == 1u << other % warpSize; };
  unsigned lanes = 0;
  while (lanes == 0) {
    lanes = in_turns::exchange(0, place, [=](auto) {
      if (lanes_where([=](unsigned other) { return is_alone(other) && shown_words()[other] < place; }) != 0) return 0u;
      return lanes_where([=](unsigned other) { return is_alone(other) && shown_words()[other] == place; });
    });
  }
  return lanes;
}

/// Lets the thread that this one spins for have a turn.
extern "C" void ferry_in_turns_pause() {
  ferry_cuda::yield();
  ferry_cuda::yield();
}

extern "C" void ferry_in_turns_begin() { ferry_cuda::in_turns::masks()[ferry_cuda::thread_number()] = 0; }

#define FERRY_PLACE unsigned place = __builtin_LINE() << 10 | __builtin_COLUMN()

inline unsigned __activemask(FERRY_PLACE) { return ferry_cuda::active(place); }
inline void __syncwarp(unsigned mask = ~0u) { ferry_cuda::meet(mask); }
inline unsigned __ballot_sync(unsigned mask, int vote) { return ferry_cuda::ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote == 0) == 0; }

namespace ferry_cuda {

/// A shuffle promotes its value, as the overloads of CUDA's do.
template <class T>
auto from_lane(unsigned mask, T given, unsigned lane) {
  auto value = +given;
  if constexpr (sizeof value == 4) {
    return same_bits<decltype(value)>(shuffle(mask, same_bits<unsigned>(value), lane));
  } else {
    const auto bits = same_bits<unsigned long>(value);
    const unsigned long low = shuffle(mask, bits, lane);
    const unsigned long high = shuffle(mask, bits >> 32, lane);
    return same_bits<decltype(value)>(high << 32 | low);
  }
}

}  // namespace ferry_cuda

// A warp is cut into parts of `width` lanes. A lane whose source lies past its own part keeps its value.
template <class T>
auto __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
  return ferry_cuda::from_lane(mask, value, (ferry_cuda::lane_number() & -width) | (lane & (width - 1)));
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned lanes, int width = warpSize) {
  const unsigned own = ferry_cuda::lane_number();
  return ferry_cuda::from_lane(mask, value, (own & (width - 1)) >= lanes ? own - lanes : own);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned lanes, int width = warpSize) {
  const unsigned own = ferry_cuda::lane_number();
  return ferry_cuda::from_lane(mask, value, (own & (width - 1)) + lanes < width ? own + lanes : own);
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  const unsigned own = ferry_cuda::lane_number();
  return ferry_cuda::from_lane(mask, value, (own ^ bits) <= (own | (width - 1)) ? own ^ bits : own);
}

// Older code names no mask, and means the lanes that are at the call.
inline unsigned __ballot(int vote, FERRY_PLACE) { return __ballot_sync(__activemask(place), vote); }
inline int __any(int vote, FERRY_PLACE) { return __any_sync(__activemask(place), vote); }
inline int __all(int vote, FERRY_PLACE) { return __all_sync(__activemask(place), vote); }
#define FERRY_WITHOUT_MASK(name)                                    \
  template <class T>                                                \
  auto name(T value, int lane, int width = warpSize, FERRY_PLACE) { \
    return name##_sync(__activemask(place), value, lane, width);    \
  }
FERRY_WITHOUT_MASK(__shfl)
FERRY_WITHOUT_MASK(__shfl_up)
FERRY_WITHOUT_MASK(__shfl_down)
FERRY_WITHOUT_MASK(__shfl_xor)
#undef FERRY_WITHOUT_MASK
#undef FERRY_PLACE
