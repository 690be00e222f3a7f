#pragma once

// A runtime that closes a block's pages as the real one does, and counts what the heap tells it.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "module/heap_interface.hpp"

extern "C" {
int MPI_Sendrecv(const void*, int, int, int, int, void*, int, int, int, int, int, int);
void driver_allocate(void** result, std::size_t bytes);
void driver_start_thread(void (*work)());
std::int64_t driver_read_clocks();

void ferry_register_globals(const void* begin, const void* end) noexcept;
void ferry_note_escape(const void* pointer) noexcept;
void ferry_note_escape_to(const void* function, const void* pointer) noexcept;
}

namespace mock {

struct counts {
  std::atomic<int> discards, forgets, open_holds, escapes, escapes_of_all, clock_reads, faults;
};

extern counts seen;

/// With the mock attached.
const ferry::heap::heap_functions& heap();

/// Makes the large block or the span at this address the runtime's, and closes all its pages.
ferry::heap::large_allocation& close(const void* address);

bool is_closed(const void* address);

/// A large block that is filled with one byte, and closed.
class closed_block {
 public:
  static constexpr std::size_t bytes = 100'000;

  explicit closed_block(char fill = 'x');
  closed_block(const closed_block&) = delete;
  closed_block& operator=(const closed_block&) = delete;
  ~closed_block();

  char* const data;
  ferry::heap::large_allocation* record;
};

}  // namespace mock
