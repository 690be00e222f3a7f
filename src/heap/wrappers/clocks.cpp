// A program that times a loop must find it finished, so reading a clock waits for the queue.
//
// Drivers and the runtime read clocks too, and must not wait for themselves. They would be mistaken for each other
// behind libstdc++, OpenMP and MPI, so those libraries' clocks have wrappers of their own.

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/times.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "heap/callers.hpp"
#include "heap/hooks.hpp"
#include "heap/wrappers/library_wrapper.hpp"

namespace ferry::heap {
namespace {

void before_reading_clock(const void* caller) {
  if (attached_hooks.load(std::memory_order_acquire) != nullptr && !is_in_hook && is_in_program(caller)) {
    call_hook(&runtime_hooks::before_reading_clock);
  }
}

/// A sanitizer's malloc reads this clock before this library has started. The look-up of libc's function would then
/// call that malloc again, so the kernel is asked instead.
word clock_gettime_from_kernel(word clock, word result) {
#ifdef __x86_64__
  long status = SYS_clock_gettime;
  __asm__ volatile("syscall" : "+a"(status) : "D"(clock), "S"(result) : "rcx", "r11", "memory");
  if (status == 0) return 0;
  errno = static_cast<int>(-status);
  return -1;
#else
  return syscall(SYS_clock_gettime, clock, result);
#endif
}

}  // namespace

FERRY_NEXT(clock_gettime);
FERRY_WRAPPER(word, clock_gettime, word clock, word result) {
  before_reading_clock(FERRY_CALLER);
  auto* const read = next_clock_gettime.or_else(clock_gettime_from_kernel);
  if (closable_at(result) == nullptr) return read(clock, result);
  held_memory held(FERRY_CALLER);
  held.add_if_large(result, sizeof(timespec), access::writes);
  return read(clock, result);
}

/// `result` names the argument that the kernel may write to.
#define FERRY_WRAP_CLOCK(name, result, bytes)                            \
  FERRY_NEXT(name);                                                      \
  FERRY_WRAPPER(word, name, word a, word b) {                            \
    before_reading_clock(FERRY_CALLER);                                  \
    auto* const read = next_##name.as<word(word, word)>();               \
    if (bytes == 0 || closable_at(result) == nullptr) return read(a, b); \
    held_memory held(FERRY_CALLER);                                      \
    held.add_if_large(result, bytes, access::writes);                    \
    return read(a, b);                                                   \
  }

FERRY_WRAP_CLOCK(gettimeofday, a, sizeof(timeval))
FERRY_WRAP_CLOCK(timespec_get, a, sizeof(timespec))
FERRY_WRAP_CLOCK(time, a, sizeof(time_t))
FERRY_WRAP_CLOCK(times, a, sizeof(tms))
FERRY_WRAP_CLOCK(getrusage, b, sizeof(rusage))
FERRY_WRAP_CLOCK(clock, a, 0)

#define FERRY_WRAP_LIBRARY_CLOCK(result, name)       \
  FERRY_LIBRARY_WRAPPER(result, name) {              \
    before_reading_clock(FERRY_CALLER);              \
    return next_##name.as<result()>(FERRY_CALLER)(); \
  }

FERRY_WRAP_LIBRARY_CLOCK(double, MPI_Wtime)
FERRY_WRAP_LIBRARY_CLOCK(double, omp_get_wtime)
FERRY_ALSO_VERSION(omp_get_wtime, "OMP_2.0")
FERRY_ALSO_VERSION(omp_get_wtime, "VERSION")

// steady_clock::now and system_clock::now, of libstdc++ and then of libc++.
FERRY_WRAP_LIBRARY_CLOCK(word, _ZNSt6chrono3_V212steady_clock3nowEv)
FERRY_ALSO_VERSION(_ZNSt6chrono3_V212steady_clock3nowEv, "GLIBCXX_3.4.19")
FERRY_WRAP_LIBRARY_CLOCK(word, _ZNSt6chrono3_V212system_clock3nowEv)
FERRY_ALSO_VERSION(_ZNSt6chrono3_V212system_clock3nowEv, "GLIBCXX_3.4.19")
FERRY_WRAP_LIBRARY_CLOCK(word, _ZNSt3__16chrono12steady_clock3nowEv)
FERRY_WRAP_LIBRARY_CLOCK(word, _ZNSt3__16chrono12system_clock3nowEv)

}  // namespace ferry::heap
