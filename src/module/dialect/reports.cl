// What a kernel tells the runtime. runtime/kernel_report.hpp has the same layout.

typedef struct {
  uint failure, has_overrun, buffer, site;
  long offset, size, row;
  uint printed, print_room;
  ulong padding[2];
  ulong spare[8];  // where an access goes that would overrun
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
  if (ferry_atomic_xchg_u32(&FERRY_REPORT->has_overrun, 1u) == 0) {
    FERRY_REPORT->buffer = buffer;
    FERRY_REPORT->site = site;
    FERRY_REPORT->offset = offset - begin;
    FERRY_REPORT->size = end - begin;
    FERRY_REPORT->row = row;
  }
  return (FERRY_GLOBAL uchar*)FERRY_REPORT->spare;
}

#undef FERRY_AT
#undef FERRY_ALIGNED_AT
#define FERRY_AT(type, number, offset, site)                                                                       \
  (*(FERRY_GLOBAL type*)ferry_checked(failure, &has_overrun, values, buffer##number, number, site, (long)(offset), \
                                      sizeof(type)))
#define FERRY_ALIGNED_AT(type, number, offset, site, alignment) FERRY_AT(type, number, offset, site)

// A search that has left its array might never end. But an item must not leave its group waiting.
#ifndef FERRY_HAS_BARRIERS
#undef FERRY_BACK_EDGE
#define FERRY_BACK_EDGE() \
  if (has_overrun) return
#endif
#endif
