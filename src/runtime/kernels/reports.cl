// What a kernel tells the runtime. runtime/devices/kernel_report.hpp has the same layout.

typedef struct {
  uint failure, overrun, printed, print_room;
  long offset, size, object;
  uint is_late, late_site, interrupts, printed_last;
  ulong last_look;
  ulong spare[8];  // where an access goes that would overrun
  ulong started, nanoseconds;
  uint spill_chunks, spill_start, chunks_in_use, next_chunk;
} ferry_report;

#define FERRY_REPORT ((FERRY_GLOBAL ferry_report*)failure)

FERRY_FUNCTION void ferry_print(FERRY_GLOBAL uint* printed, FERRY_GLOBAL ulong* records, uint room, const ulong* words,
                                uint count) {
  // Looked at first, so that the count cannot wrap round.
  if (ferry_atomic_add_u32(printed, 0u) > room) return;
  const uint at = ferry_atomic_add_u32(printed, count);
  for (uint k = 0; k < count && at + k < room; ++k) records[at + k] = words[k];
}
#define FERRY_RECORDS ((FERRY_GLOBAL ulong*)(FERRY_REPORT + 1) + FERRY_REPORT->spill_chunks / 2)
#define FERRY_PRINT(words) \
  ferry_print(&FERRY_REPORT->printed, FERRY_RECORDS, FERRY_REPORT->print_room, words, sizeof(words) / sizeof(ulong))
// What an iteration prints as it fails has 2048 words of its own, so other prints cannot crowd it out.
#define FERRY_PRINT_LAST(words)                                                                   \
  ferry_print(&FERRY_REPORT->printed_last, FERRY_RECORDS + FERRY_REPORT->print_room, 2048, words, \
              sizeof(words) / sizeof(ulong))

// See module/spill.hpp. After the report, each chunk has a flag that says whether it is in use.
#ifdef FERRY_NEEDS_spill
#define FERRY_SPILLED(report) ((FERRY_GLOBAL ulong*)(report) + (report)->spill_start)

FERRY_FUNCTION ulong ferry_spill_push(FERRY_GLOBAL ferry_report* report, ulong top, ulong words) {
  if (top != 0 && top % FERRY_SPILL_CHUNK + 2 * words <= FERRY_SPILL_CHUNK) return top + words;
  // An item that is counted here is sure to find a free chunk.
  if (ferry_atomic_add_u32(&report->chunks_in_use, 1u) >= report->spill_chunks) return 0;
  uint chunk;
  do {
    chunk = ferry_atomic_add_u32(&report->next_chunk, 1u) % report->spill_chunks;
  } while (ferry_atomic_xchg_u32((FERRY_GLOBAL uint*)(report + 1) + chunk, 1u) != 0);
  FERRY_SPILLED(report)[(ulong)chunk * FERRY_SPILL_CHUNK] = top;
  return (ulong)chunk * FERRY_SPILL_CHUNK + 1;
}

FERRY_FUNCTION ulong ferry_spill_pop(FERRY_GLOBAL ferry_report* report, ulong top, ulong words) {
  if (top % FERRY_SPILL_CHUNK != 1) return top - words;
  const ulong before = FERRY_SPILLED(report)[top - 1];
  FERRY_FENCE();
  ferry_atomic_xchg_u32((FERRY_GLOBAL uint*)(report + 1) + top / FERRY_SPILL_CHUNK, 0u);
  ferry_atomic_sub_u32(&report->chunks_in_use, 1u);
  return before;
}
#define FERRY_SPILL_PUSH(top, words) ferry_spill_push(FERRY_REPORT, top, words)
#define FERRY_SPILL_POP(top, words) ferry_spill_pop(FERRY_REPORT, top, words)
#define FERRY_SPILL_STORE(place, word) FERRY_SPILLED(FERRY_REPORT)[place] = (word)
#define FERRY_SPILL_LOAD(place) FERRY_SPILLED(FERRY_REPORT)[place]
#endif

#if FERRY_IS_GUARDED
// An item keeps its first overrun to itself, and reports it when it ends. So a check has no branch, which keeps a
// kernel quick to build, and lets a GPU's loads overlap.
typedef struct {
  uint what;
  long offset, size, object;
} ferry_overrun;

#define FERRY_WHAT(kind, buffer, site) ((kind) | (buffer) << 2 | (uint)(site) << 14)

FERRY_FUNCTION bool ferry_is_within(long offset, long size, long begin, long end) {
  const long room = end - begin - size + 1;
  return (ulong)offset - (ulong)begin < (ulong)(room > 0 ? room : 0);
}

// Returns whether this is the first overrun.
FERRY_FUNCTION bool ferry_keep_first(ferry_overrun* first, bool is_inside, uint what, long offset) {
  const bool is_first = !is_inside & (first->what == 0);
  first->what = is_first ? what : first->what;
  first->offset = is_first ? offset : first->offset;
  return is_first;
}

FERRY_FUNCTION long ferry_in_buffer(ferry_overrun* first, uint what, long spare, long offset, long size, long begin,
                                    long end) {
  const bool is_inside = ferry_is_within(offset, size, begin, end);
  ferry_keep_first(first, is_inside, what, offset);
  return is_inside ? offset : spare;
}

#ifdef FERRY_NEEDS_links
// Each object has a segment, and the addresses must be in that of the pointer which they count from.
FERRY_FUNCTION bool ferry_in_object(ferry_overrun* first, uint what, FERRY_GLOBAL const uchar* table, uint writes,
                                    ulong address, ulong bytes, ulong pointer) {
  const uint own = ferry_find_segment(table, 0, pointer);
  const ulong begin = FERRY_SEGMENT(table, own)->begin, end = FERRY_SEGMENT(table, own)->end;
  const bool is_inside = own == 0 || ferry_is_within(address, bytes, begin, end);
  if (ferry_keep_first(first, is_inside, what, address - begin)) first->size = end - begin, first->object = begin;
  return is_inside && ferry_segment_holds(table, ferry_find_segment(table, writes, address), address, 0, bytes);
}
#endif

// An access that would leave a local array or a table goes to its start.
FERRY_FUNCTION long ferry_in_own_array(ferry_overrun* first, uint what, long offset, long size, long bytes) {
  const bool is_inside = ferry_is_within(offset, size, 0, bytes);
  first->size = ferry_keep_first(first, is_inside, what, offset) ? bytes : first->size;
  return is_inside ? offset : 0;
}

FERRY_FUNCTION long ferry_in_group(ferry_overrun* first, uint what, long offset, bool is_inside) {
  ferry_keep_first(first, is_inside, what, offset);
  return is_inside ? offset : 0;
}

#ifdef FERRY_IS_IN_GROUP
// The runtime defines FERRY_OFFSET_k for each buffer, from these.
#define FERRY_SPARE(number) ((long)((size_t)FERRY_REPORT->spare - (size_t)buffer##number))
#define FERRY_IN_BUFFER(number, offset, size, site, begin, end) \
  ferry_in_buffer(&overrun, FERRY_WHAT(1, number, site), FERRY_SPARE(number), offset, size, begin, end)
#undef FERRY_SEGMENT_HOLDS
#define FERRY_SEGMENT_HOLDS(segment, address, offset, bytes, pointer, table, writes, number, site) \
  ferry_in_object(&overrun, FERRY_WHAT(1, number, site), buffer##table, writes, (address) + (offset), bytes, pointer)

#undef FERRY_AT
#undef FERRY_ALIGNED_AT
#undef FERRY_INSIDE
#undef FERRY_INSIDE_GROUP
#define FERRY_PLACE(type, number, offset, site) \
  (buffer##number + FERRY_OFFSET_##number((long)(offset), sizeof(type), site))
#define FERRY_AT(type, number, offset, site) (*(FERRY_GLOBAL type*)FERRY_PLACE(type, number, offset, site))
#define FERRY_ALIGNED_AT(type, number, offset, site, alignment) \
  FERRY_ALIGNED(type, FERRY_PLACE(type, number, offset, site), alignment)
#define FERRY_INSIDE(offset, size, bytes, site) \
  ferry_in_own_array(&overrun, FERRY_WHAT(2, 0, site), (long)(offset), size, bytes)
#define FERRY_INSIDE_GROUP(offset, size, site) \
  ferry_in_group(&overrun, FERRY_WHAT(3, 0, site), (long)(offset), FERRY_IS_IN_GROUP((long)(offset), size))
#define FERRY_ANOTHER_HAS_OVERRUN() (((volatile FERRY_GLOBAL ferry_report*)failure)->overrun != 0)
#else
#define FERRY_ANOTHER_HAS_OVERRUN() 0
#endif

#define FERRY_FUEL_AT_START (FERRY_IS_TIMED ? 0 : FERRY_FIRST_FUEL)
#define FERRY_BEGIN_GUARDS() ferry_overrun overrun = {0, 0, 0, 0}
#define FERRY_END_GUARDS()                                                                          \
  if (overrun.what != 0 && ferry_atomic_cmpxchg_u32(&FERRY_REPORT->overrun, 0u, overrun.what) == 0) \
  FERRY_REPORT->offset = overrun.offset, FERRY_REPORT->size = overrun.size, FERRY_REPORT->object = overrun.object

#if FERRY_PTX
FERRY_FUNCTION ulong ferry_nanoseconds() {
  ulong now;
  __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
#endif

#if FERRY_IS_TIMED
// The time runs from the first back edge that any item takes.
FERRY_FUNCTION bool ferry_is_late(FERRY_GLOBAL uint* failure, uint site) {
  volatile FERRY_GLOBAL ferry_report* report = FERRY_REPORT;
#if FERRY_HAS_CLOCK
  const ulong now = ferry_nanoseconds();
  const ulong started = report->started;
  if (started == 0) report->started = now;
  const bool is_late = started != 0 && (long)(now - started) > (long)report->nanoseconds;
#else
  if (report->started == 0) report->started = 1;
  const bool is_late = report->is_late != 0;
#endif
  if (is_late && report->late_site == 0) report->late_site = site + 1;
  return is_late;
}
#define FERRY_IS_LATE(site) ferry_is_late(failure, site)
#else
#define FERRY_IS_LATE(site) 0
#endif

#ifdef FERRY_INTERRUPTS_AT_START
FERRY_FUNCTION bool ferry_is_interrupted(FERRY_GLOBAL uint* failure, volatile FERRY_GLOBAL const uint* interrupts,
                                         uint at_start, bool may_ask_host) {
#if FERRY_HAS_CLOCK
  // The count lies across the bus, so items read a copy, which one of them renews every few milliseconds.
  volatile FERRY_GLOBAL ferry_report* report = FERRY_REPORT;
  if (may_ask_host) {
    const ulong now = ferry_nanoseconds();
    if (now - report->last_look > 4000000) report->last_look = now, report->interrupts = *interrupts;
  }
  const uint count = report->interrupts;
#else
  const uint count = *interrupts;
#endif
  if (count <= at_start) return false;
  // Billions of items may follow, and stores to one place take turns.
  if (*(volatile FERRY_GLOBAL uint*)failure != FERRY_STOPPED) *(volatile FERRY_GLOBAL uint*)failure = FERRY_STOPPED;
  return true;
}
#define FERRY_IS_INTERRUPTED(may_ask_host) \
  ferry_is_interrupted(failure, interrupts, FERRY_INTERRUPTS_AT_START, may_ask_host)
// Items begin so often that only one warp in 16 should see whether the copy is old. Its clock picks it.
FERRY_FUNCTION bool ferry_speaks_for_others() {
  uint cycles = 0;
#if FERRY_PTX
  __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(cycles));
#endif
  return cycles * 0x9e3779b1u >> 28 == 0;
}
#if FERRY_POLLS_ITEMS && !FERRY_MEETS
#undef FERRY_POLL_ITEM
#define FERRY_POLL_ITEM \
  if (FERRY_IS_INTERRUPTED(ferry_speaks_for_others())) goto leave;
#endif
#else
#define FERRY_IS_INTERRUPTED(may_ask_host) 0
#endif

// A loop also ends after an overrun, since a search that has left its array might never end.
#define FERRY_MUST_STOP(site) (FERRY_IS_INTERRUPTED(true) || FERRY_IS_LATE(site) || FERRY_ANOTHER_HAS_OVERRUN())
#define FERRY_POLL(site, weight) \
  if (overrun.what != 0 || ((fuel -= weight) <= 0 && (fuel = FERRY_FUEL, FERRY_MUST_STOP(site)))) FERRY_GIVE_UP()
#undef FERRY_BACK_EDGE
#define FERRY_BACK_EDGE(loop, site) \
  FERRY_KEEP_SCALAR                 \
  if (FERRY_WEIGHT_##loop) FERRY_POLL(site, FERRY_WEIGHT_##loop)

// A hook has one way out, where it reports its overrun.
#undef FERRY_RETURN
#define FERRY_RETURN goto leave

// A counted loop pays for as many trips as its fuel lasts, and takes those with no poll.
FERRY_FUNCTION uint ferry_take_trips(int* fuel, int weight, ulong wanted) {
  const uint most = (uint)*fuel / (uint)(weight > 0 ? weight : 1);
  const uint trips = wanted < most ? (uint)wanted : most;
  *fuel -= (int)trips * weight;
  return trips;
}
#undef FERRY_STRIP
#undef FERRY_STRIP_EDGE
#define FERRY_STRIP(loop, type, first, left)                                                       \
  type end##loop;                                                                                  \
  if (FERRY_WEIGHT_##loop) end##loop = first + ferry_take_trips(&fuel, FERRY_WEIGHT_##loop, left); \
  strip##loop:
#define FERRY_STRIP_EDGE(loop, tested, moves)       \
  if (FERRY_WEIGHT_##loop && tested != end##loop) { \
    FERRY_KEEP_SCALAR moves goto strip##loop;       \
  }

#if FERRY_MEETS
// The hook runs in stretches; see compiler/emit/hook_frame.hpp. stops[0] says that an item has given up, stops[1] is
// the last round in which one paused, and stops[2] the last in which one yielded. A yield is a pause with an odd
// number, and items at a barrier wait through it. It keeps a group in step after a loop that all its items take, as
// PoCL and a warp do. Real kernels rely on that.
#define FERRY_GIVE_UP() \
  {                     \
    stops[0] = 1;       \
    goto leave;         \
  }
#undef FERRY_BEGIN_HOOK
#undef FERRY_END_HOOK
#undef FERRY_PAUSE
#undef FERRY_YIELD
#define FERRY_BEGIN_HOOK         \
  FERRY_BEGIN_GUARDS();          \
  const int pause = kept->pause; \
  kept->pause = -2;
#define FERRY_END_HOOK \
  leave:               \
  FERRY_END_GUARDS();  \
  if (overrun.what != 0) stops[0] = 1;
#define FERRY_YIELD(number) FERRY_PAUSE(number)
#define FERRY_PAUSE(number) \
  kept->pause = number;     \
  goto leave;               \
  after##number:
// The host tells of items that miss a barrier, unless their language allows it. Elsewhere they wait for the rest, as
// they would on most GPUs.
#if defined(FERRY_ITEM) && !defined(FERRY_NEEDS_turns)
#define FERRY_HAS_ENDED (kept.pause < 0)
#else
#define FERRY_HAS_ENDED (stops[1] != round)
#endif
// The first barrier keeps this round's votes from being seen in the one before.
#define FERRY_RUN_STRETCHES(stretch)                                 \
  ferry_kept kept;                                                   \
  kept.pause = 0, kept.fuel = FERRY_FUEL_AT_START;                   \
  for (uint round = 1, has_yielded = 0;; ++round) {                  \
    FERRY_FULL_BARRIER();                                            \
    if (kept.pause >= 0 && (kept.pause & 1) == has_yielded) stretch; \
    if (kept.pause >= 0) stops[1] = round;                           \
    if (kept.pause & 1) stops[2] = round;                            \
    FERRY_FULL_BARRIER();                                            \
    has_yielded = stops[2] == round;                                 \
    if (stops[0] != 0 || (!has_yielded && FERRY_HAS_ENDED)) break;   \
  }
#else
#define FERRY_GIVE_UP() goto leave
// The body gets a block of its own, since C++ lets no goto cross an initialisation.
#undef FERRY_BEGIN_HOOK
#undef FERRY_END_HOOK
#define FERRY_BEGIN_HOOK          \
  int fuel = FERRY_FUEL_AT_START; \
  FERRY_BEGIN_GUARDS();           \
  {
#define FERRY_END_HOOK \
  }                    \
  leave:               \
  FERRY_END_GUARDS();
#endif
#endif
