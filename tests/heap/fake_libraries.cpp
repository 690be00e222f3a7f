// Stands for MPI and for a driver.

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>

/// The result shows that the first and the last argument, which is on the stack, arrived.
extern "C" int MPI_Sendrecv(const void* sent, int, int, int, int, void*, int, int, int, int, int, int last) {
  return *static_cast<const char*>(sent) + last;
}

extern "C" void driver_allocate(void** result, std::size_t bytes) { *result = std::malloc(bytes); }

extern "C" void driver_start_thread(void (*work)()) {
  const auto run = [](void* given) -> void* {
    reinterpret_cast<void (*)()>(given)();
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, run, reinterpret_cast<void*>(work)) == 0) pthread_join(thread, nullptr);
}

extern "C" std::int64_t driver_read_clocks() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + std::chrono::steady_clock::now().time_since_epoch().count() + 1;
}
