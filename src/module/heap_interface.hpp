#pragma once

// What libferry-heap and the runtime know of each other. The heap replaces malloc and wraps libc in users'
// executables. It knows where each allocation lies, and nothing of devices. A process may have either one alone.

#include <signal.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ferry::heap {

/// From this size on, an allocation has whole pages to itself, and so it can stay on a device.
inline constexpr std::size_t smallest_large = std::size_t{64} << 10;

/// A pointer may lie this many bytes before its array and still be taken for it, as one that is indexed from 1 does.
inline constexpr std::int64_t widest_element = 16;

/// The record of a large allocation, of a large global of the executable, or of a span. It is never in the pages
/// themselves, and its own memory lasts for the process.
struct large_allocation {
  /// The addresses that no other object shares. For a global these are its own bytes, and need not be whole pages.
  /// They do not change while `block` is set.
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  /// How many calls are passing it to the kernel now. The heap adds one before it calls runtime_hooks::hold.
  std::atomic<int> holds = 0;
  /// The runtime's. While it is set, pages may be closed.
  std::atomic<void*> block = nullptr;
  /// Whether unknown code has an address in it. The heap sets this before it calls runtime_hooks::escape.
  std::atomic<bool> has_escaped = false;
  /// Whether the program's own code allocated it. Any other may be a driver's.
  std::atomic<bool> is_programs = false;
};

/// The object that an address is in. All zero if that is unknown.
struct allocation {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  large_allocation* large = nullptr;
  /// For a smaller one that the program made: the pages that it shares with others of its kind, and with nothing else.
  large_allocation* span = nullptr;
};

/// The heap calls these with none of its own locks held, since they may allocate and wait for a device. The wrappers
/// call no hook from inside a hook, nor for a call that the library with the hooks makes itself. They do for the calls
/// of drivers, on any thread. The heap keeps errno.
struct runtime_hooks {
  /// The program has freed it, and `block` is set. The pages may stay closed, and hold anything once they are touched.
  void (*discard)(large_allocation& freed) noexcept;
  /// After discard, or for an empty span: opens all pages and clears `block`. Call it before the pages are unmapped,
  /// parted, joined, zeroed or given to a caller outside the executable.
  void (*forget)(large_allocation& freed) noexcept;
  /// Makes any addresses current and open, until the result is passed to `release`. A null result is not passed.
  void* (*hold)(const void* start, std::size_t bytes, bool writes) noexcept;
  void (*release)(void* held) noexcept;
  /// Opens the block that has this address, if there is one, for the rest of its life.
  void (*escape)(const void* address) noexcept;
  /// Opens all blocks for good, once the process has begun to use io_uring or asynchronous I/O.
  void (*escape_all)() noexcept;
  /// Waits for the loops over host data that are still queued. It is quick if there are none.
  void (*before_reading_clock)() noexcept;
  /// From the handler of SIGSEGV. False if the fault is the program's own.
  bool (*resolve_fault)(const siginfo_t* info, const void* context) noexcept;
};

struct heap_functions {
  /// Takes any address. A pointer just past the end of an allocation gives that allocation. So does one a few bytes
  /// before a large one. A small one's end may be rounded up.
  allocation (*find)(const void* address) noexcept;
  /// The hooks last for the process. Only the first call counts, and it alone returns true.
  bool (*attach)(const runtime_hooks* hooks) noexcept;
  /// From now on the heap's handler gets SIGSEGV first, in every thread, whatever the program installs or blocks.
  void (*watch_faults)() noexcept;
  /// A bit for each signal, from bit 0 for signal 1, that has a handler of the program's and is not caused by a fault.
  std::uint64_t (*handled_signals)() noexcept;
  /// Whether the process has used io_uring or asynchronous I/O.
  bool (*has_asynchronous_io)() noexcept;
  /// The stack of a thread other than the first, or a mapping that the program made, that has this address.
  allocation (*find_segment)(const void* address) noexcept;
  /// The span that has this address, even where no allocation does. Null if there is none.
  large_allocation* (*find_span)(const void* address) noexcept;
  /// While this thread's count is above zero, nothing that it allocates is the program's, and the same holds for good
  /// in threads that it starts. The caller's address cannot tell, since libraries use the executable's copies of
  /// templates.
  void (*count_library_scope)(int change) noexcept;
  /// While the process's count is above zero, all that `find` gives stays mapped and keeps its record, even if it is
  /// freed. The change to zero may call hooks.
  void (*count_mappings_kept)(int change) noexcept;
  /// Calls `notify` once, from the program's allocation that takes the blocks of 4 MiB or more to this many bytes.
  void (*call_at_size)(std::size_t bytes, void (*notify)() noexcept) noexcept;
  /// Makes `setenv` and its kin wait until release_environment, on all threads outside a library scope. It returns
  /// false, and holds nothing, if such a call is under way. Only one thread may hold the environment.
  bool (*hold_environment)() noexcept;
  void (*release_environment)() noexcept;
  /// Whether the program has moved a pointer back out of its array, so that any pointer may stand for another array.
  bool (*has_shifted_pointers)() noexcept;
};

}  // namespace ferry::heap

/// Found with dlsym. Null unless the process's malloc is the heap's.
extern "C" const ferry::heap::heap_functions* ferry_heap_1() noexcept;
