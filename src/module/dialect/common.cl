
// The part of the dialect that is the same in every language.

// LLVM reads the same bytes as different types, so no access may rely on its type to be apart from another.
typedef uchar __attribute__((may_alias)) ferry_u8;
typedef ushort __attribute__((may_alias)) ferry_u16;
typedef uint __attribute__((may_alias)) ferry_u32;
typedef ulong __attribute__((may_alias)) ferry_u64;
typedef float __attribute__((may_alias)) ferry_f32;
#if FERRY_FP64
typedef double __attribute__((may_alias)) ferry_f64;
#endif

// NVIDIA's OpenCL merges the accesses to a struct's fields only if the first one's type has the struct's alignment.
#if FERRY_PTX && defined __OPENCL_VERSION__
#define FERRY_DEFINE_ALIGNED(type)                   \
  typedef type __attribute__((aligned(2))) type##_2; \
  typedef type __attribute__((aligned(4))) type##_4; \
  typedef type __attribute__((aligned(8))) type##_8; \
  typedef type __attribute__((aligned(16))) type##_16;
FERRY_DEFINE_ALIGNED(ferry_u8)
FERRY_DEFINE_ALIGNED(ferry_u16)
FERRY_DEFINE_ALIGNED(ferry_u32)
FERRY_DEFINE_ALIGNED(ferry_u64)
FERRY_DEFINE_ALIGNED(ferry_f32)
#if FERRY_FP64
FERRY_DEFINE_ALIGNED(ferry_f64)
#endif
#define FERRY_ALIGNED(type, pointer, alignment) (*(FERRY_GLOBAL type##_##alignment*)(pointer))
#else
#define FERRY_ALIGNED(type, pointer, alignment) (*(FERRY_GLOBAL type*)FERRY_ASSUME_ALIGNED(pointer, alignment))
#endif

// Each buffer access names its site, and each loop its back edge, so that checks can be added without LLVM.
#define FERRY_AT(type, number, offset, site) (*(FERRY_GLOBAL type*)(buffer##number + (long)(offset)))
#define FERRY_ALIGNED_AT(type, number, offset, site, alignment) \
  FERRY_ALIGNED(type, buffer##number + (long)(offset), alignment)
#define FERRY_PRIVATE_AT(type, array, offset) (*(type*)((uchar*)(array) + (long)(offset)))
#define FERRY_LOCAL_AT(type, memory, offset) (*(FERRY_LOCAL type*)((memory) + (int)(offset)))
#define FERRY_TABLE_AT(type, table, offset) \
  (*(FERRY_TABLE_SPACE type*)((FERRY_TABLE_SPACE uchar*)(table) + (long)(offset)))
#define FERRY_DEFINE_LOCAL(name, bytes) FERRY_LOCAL_ARRAY uint4 name[((bytes) + 15) / 16]
#define FERRY_INSIDE(offset, size, bytes, site) (offset)
#define FERRY_INSIDE_GROUP(offset, size, site) (offset)
#define FERRY_BEGIN_HOOK
#define FERRY_END_HOOK
#define FERRY_POLL_ITEM
#define FERRY_RETURN return
#ifndef FERRY_KEEP_SCALAR
#define FERRY_KEEP_SCALAR
#endif
#define FERRY_BACK_EDGE(loop, site) FERRY_KEEP_SCALAR
#define FERRY_WATCH_ITERATION(i, j, k)
#define FERRY_WATCH(access, offset)
#define FERRY_WATCH_STORE(access, offset, bits)
#define FERRY_PAUSE(number) FERRY_FULL_BARRIER()
#define FERRY_YIELD(number)
#define FERRY_STRIP(loop, type, first, left)
#define FERRY_STRIP_EDGE(loop, tested, moves)

// The table of segments; runtime/transfers/segment_table.hpp has its layout. A segment's number is its place there.
#ifdef FERRY_NEEDS_links
typedef struct __attribute__((aligned(32))) {
  ulong begin, end, distance, unused;
} ferry_segment;
#define FERRY_SEGMENT(table, number) \
  ((FERRY_GLOBAL const ferry_segment*)FERRY_ASSUME_ALIGNED(table, 32) + (uint)(number))

FERRY_FUNCTION bool ferry_has_address(FERRY_GLOBAL const ferry_segment* segment, ulong address) {
  return (address >= segment->begin) & (address < segment->end);
}

// Zero if the address did not travel.
FERRY_FUNCTION uint ferry_find_segment(FERRY_GLOBAL const uchar* table, uint writes, ulong address) {
  FERRY_GLOBAL const uint* header = (FERRY_GLOBAL const uint*)FERRY_ASSUME_ALIGNED(table, 32) + 4 * writes;
  uint found = header[0] + ((uint)(address >> header[1]) & header[2]);
  if (__builtin_expect(ferry_has_address(FERRY_SEGMENT(table, found), address), 1)) return found;
  found = header[0] + header[2] + 1;
  for (uint count = header[3]; count > 1; count -= count / 2)
    found += FERRY_SEGMENT(table, found + count / 2)->begin <= address ? count / 2 : 0;
  return ferry_has_address(FERRY_SEGMENT(table, found), address) ? found : 0;
}

// Whether the address's segment has some bytes near it too. The offset is mostly a constant, which leaves one
// comparison.
FERRY_FUNCTION bool ferry_segment_holds(FERRY_GLOBAL const uchar* table, uint segment, ulong address, long offset,
                                        ulong bytes) {
  const ulong before = address - FERRY_SEGMENT(table, segment)->begin;
  const ulong after = FERRY_SEGMENT(table, segment)->end - address;
  if (offset < 0) return (segment != 0) & (before >= (ulong)-offset) & (bytes <= after - offset);
  return (segment != 0) & (offset + bytes <= after);
}
#define FERRY_FIND_SEGMENT(address, table, writes) ferry_find_segment(buffer##table, writes, address)
#define FERRY_SEGMENT_DISTANCE(segment, table) FERRY_SEGMENT(buffer##table, segment)->distance
#define FERRY_SEGMENT_HOLDS(segment, address, offset, bytes, pointer, table, writes, number, site) \
  ferry_segment_holds(buffer##table, segment, address, offset, bytes)
#endif

#if FERRY_PTX
#define FERRY_REJOIN() __asm__ volatile("")
#else
#define FERRY_REJOIN()
#endif

// CUDA's warp functions, for a device that has warps. A mask names the lanes that take part.
#ifdef FERRY_NEEDS_warps
FERRY_FUNCTION uint ferry_relay_warp_shuffle(uint mask, uint word, uint lane) {
  uint moved;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(moved) : "r"(word), "r"(lane), "r"(mask));
  return moved;
}
FERRY_FUNCTION uint ferry_relay_warp_ballot(uint mask, uint vote) {
  uint votes;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                   : "=r"(votes)
                   : "r"(vote), "r"(mask));
  return votes;
}
FERRY_FUNCTION uint ferry_relay_warp_active(uint place) {
  uint lanes;
  __asm__ volatile("activemask.b32 %0;" : "=r"(lanes));
  return lanes;
}
FERRY_FUNCTION void ferry_relay_warp_meet(uint mask) { __asm__ volatile("bar.warp.sync %0;" : : "r"(mask) : "memory"); }
#endif

// NVIDIA's compiler (13.0) turns a sum of 8- and 16-bit products into a dp2a or dp4a, which has 32 bits even if the sum
// has 64. It cannot see through these.
#if FERRY_PTX
FERRY_FUNCTION uint ferry_hidden_uint(uint value) {
  __asm__("mov.b32 %0, %0;" : "+r"(value));
  return value;
}
FERRY_FUNCTION ulong ferry_hidden_ulong(ulong value) {
  __asm__("mov.b64 %0, %0;" : "+l"(value));
  return value;
}
#else
#define ferry_hidden_uint(value) (value)
#define ferry_hidden_ulong(value) (value)
#endif

// For code that was built with -ffast-math. Each is within 2 ulp, and takes a subnormal number for zero.
#if FERRY_PTX
FERRY_FUNCTION float ferry_approximate_divide(float x, float y) {
  float inverse;
  __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(y));
  return x * inverse;
}
FERRY_FUNCTION float ferry_approximate_sqrt(float x) {
  __asm__("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#else
#define ferry_approximate_divide(x, y) ((x) / (y))
#define ferry_approximate_sqrt(x) sqrt(x)
#endif

// OpenCL 1.2 promises nothing of a plain load beside atomics. NVIDIA does, and a load is much the faster.
#if FERRY_PTX
#define FERRY_ATOMIC_LOAD(kind, p) (*(p))
#else
#define FERRY_ATOMIC_LOAD(kind, p) ferry_atomic_cmpxchg_##kind(p, 0, 0)
#endif

// Swaps part of the word round it, and tries again if only the neighbours changed.
#define FERRY_DEFINE_PART_SWAP(kind, space, type, mask)                                             \
  FERRY_FUNCTION uint ferry_atomic_cmpxchg_##kind(volatile space type* p, uint old, uint v) {       \
    const uint place = (uint)((size_t)p & 3);                                                       \
    const uint shift = 8 * place;                                                                   \
    volatile space uint* word = (volatile space uint*)((volatile space uchar*)p - place);           \
    for (uint others = 0;;) {                                                                       \
      const uint seen = ferry_atomic_cmpxchg_u32(word, others | old << shift, others | v << shift); \
      const uint part = seen >> shift & mask;                                                       \
      if (part != old || seen == (others | old << shift)) return part;                              \
      others = seen & ~(mask << shift);                                                             \
    }                                                                                               \
  }
#ifdef FERRY_NEEDS_atomics_u8
FERRY_DEFINE_PART_SWAP(u8, FERRY_GLOBAL, ferry_u8, 0xffu)
#endif
#ifdef FERRY_NEEDS_atomics_u16
FERRY_DEFINE_PART_SWAP(u16, FERRY_GLOBAL, ferry_u16, 0xffffu)
#endif
#ifdef FERRY_NEEDS_atomics_u8_local
FERRY_DEFINE_PART_SWAP(u8_local, FERRY_LOCAL, ferry_u8, 0xffu)
#endif
#ifdef FERRY_NEEDS_atomics_u16_local
FERRY_DEFINE_PART_SWAP(u16_local, FERRY_LOCAL, ferry_u16, 0xffffu)
#endif
