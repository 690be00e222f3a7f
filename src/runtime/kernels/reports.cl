// What a kernel tells the runtime. runtime/devices/kernel_report.hpp has the same layout.

typedef struct {
  uint failure, has_overrun, buffer, site;
  long offset, size, row;
  uint printed, print_room;
  uint kind, unused, is_late, late_site;
  ulong spare[8];  // where an access goes that would overrun
  ulong started, nanoseconds;
  long locals[16][2];
} ferry_report;

#define FERRY_REPORT ((FERRY_GLOBAL ferry_report*)failure)

FERRY_FUNCTION void ferry_print(FERRY_GLOBAL uint* failure, const ulong* words, uint count) {
  const uint room = FERRY_REPORT->print_room;
  // Looked at first, so that the count cannot wrap round.
  if (ferry_atomic_add_u32(&FERRY_REPORT->printed, 0u) > room) return;
  const uint at = ferry_atomic_add_u32(&FERRY_REPORT->printed, count);
  FERRY_GLOBAL ulong* records = (FERRY_GLOBAL ulong*)(FERRY_REPORT + 1);
  for (uint k = 0; k < count && at + k < room; ++k) records[at + k] = words[k];
}
#define FERRY_PRINT(words) ferry_print(failure, words, sizeof(words) / sizeof(ulong))

#ifdef FERRY_LIMITS
FERRY_FUNCTION void ferry_overrun(FERRY_GLOBAL uint* failure, uint kind, uint buffer, uint site, long offset, long size,
                                  long row) {
  if (ferry_atomic_xchg_u32(&FERRY_REPORT->has_overrun, 1u) != 0) return;
  FERRY_REPORT->kind = kind;
  FERRY_REPORT->buffer = buffer;
  FERRY_REPORT->site = site;
  FERRY_REPORT->offset = offset;
  FERRY_REPORT->size = size;
  FERRY_REPORT->row = row;
}

// FERRY_LIMITS narrows [begin, end) to what this buffer and site may touch.
FERRY_FUNCTION FERRY_GLOBAL uchar* ferry_checked(FERRY_GLOBAL uint* failure, int* has_overrun,
                                                 const ferry_values values, FERRY_GLOBAL const uchar* start,
                                                 uint buffer, uint site, long offset, long size) {
  long begin = 0, end = 0, row = -1;
  bool is_proved = true;
#define FERRY_WITHIN(from, to) is_proved = false, begin = from, end = to
  // Rows lie far apart in the headers, so an offset tells which was meant. See runtime/transfers/packed_rows.hpp.
#define FERRY_WITHIN_ROW(spacing)                                        \
  FERRY_GLOBAL const long* starts = (FERRY_GLOBAL const long*)start + 1; \
  row = (offset + (1l << (spacing - 1))) >> spacing;                     \
  is_proved = false;                                                     \
  if (row >= 0 && row < starts[-1]) begin = starts[row], end = starts[row + 1], offset += begin - (row << spacing)
  FERRY_LIMITS
  if (is_proved || (offset >= begin && offset <= end - size)) return (FERRY_GLOBAL uchar*)start + offset;
  *has_overrun = 1;
  ferry_overrun(failure, 0, buffer, site, offset - begin, end - begin, row);
  return (FERRY_GLOBAL uchar*)FERRY_REPORT->spare;
}

#undef FERRY_AT
#undef FERRY_ALIGNED_AT
#define FERRY_AT(type, number, offset, site)                                                                       \
  (*(FERRY_GLOBAL type*)ferry_checked(failure, &has_overrun, values, buffer##number, number, site, (long)(offset), \
                                      sizeof(type)))
#define FERRY_ALIGNED_AT(type, number, offset, site, alignment) FERRY_AT(type, number, offset, site)

// An access that would leave a local array or a table goes to its start.
FERRY_FUNCTION long ferry_inside(FERRY_GLOBAL uint* failure, int* has_overrun, long offset, long size, long bytes,
                                 uint site) {
  if (offset >= 0 && offset <= bytes - size) return offset;
  *has_overrun = 1;
  ferry_overrun(failure, 1, 0, site, offset, bytes, 0);
  return 0;
}

FERRY_FUNCTION long ferry_inside_group(FERRY_GLOBAL uint* failure, int* has_overrun, ulong tagged, long size,
                                       uint site) {
  ulong tag = (tagged + (1ul << 47)) >> 48;
  if (tag >= 16) tag = 0;
  const long offset = (long)(tagged - (tag << 48));
  const long begin = FERRY_REPORT->locals[tag][0], end = FERRY_REPORT->locals[tag][1];
  if (offset >= begin && offset <= end - size) return offset;
  *has_overrun = 1;
  ferry_overrun(failure, 2, (uint)tag, site, offset - begin, end - begin, 0);
  return 0;
}

#undef FERRY_INSIDE
#undef FERRY_INSIDE_GROUP
#define FERRY_INSIDE(offset, size, bytes, site) ferry_inside(failure, &has_overrun, (long)(offset), size, bytes, site)
#define FERRY_INSIDE_GROUP(offset, size, site) ferry_inside_group(failure, &has_overrun, offset, size, site)
#endif

#if FERRY_IS_TIMED
// The time runs from the first back edge that any item takes.
FERRY_FUNCTION bool ferry_is_late(FERRY_GLOBAL uint* failure, uint site) {
  volatile FERRY_GLOBAL ferry_report* report = FERRY_REPORT;
#if FERRY_PTX
  ulong now;
  __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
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
#define FERRY_IS_LATE(site) (trips++ % 1024 == 0 && ferry_is_late(failure, site + 0))
#else
#define FERRY_IS_LATE(site) 0
#endif

// A loop also ends after an overrun, since a search that has left its array might never end.
#if FERRY_IS_GUARDED
#undef FERRY_BACK_EDGE
#if FERRY_MEETS
// The second barrier keeps a later vote from being seen in this one. See guarded_text.hpp.
#define FERRY_BACK_EDGE(site)               \
  if (has_overrun || FERRY_IS_LATE(site)) { \
    *stops = 1;                             \
    resume = 0;                             \
    goto meet;                              \
  }
#define FERRY_MEETING_POINT()  \
  meet:                        \
  FERRY_FULL_BARRIER();        \
  if (*stops != 0) resume = 0; \
  enter:                       \
  FERRY_FULL_BARRIER();        \
  if (resume == 0) return
#else
#define FERRY_BACK_EDGE(site) \
  if (has_overrun || FERRY_IS_LATE(site)) return
#endif
#endif
