// Allocates in every way, and says whether Ferry's heap is in charge and what bounds it then knows.
// With OWN_MALLOC or OWN_NEW, the file replaces a part of the allocator, as programs that count their blocks do.

#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <thread>

#include "support/os/allocations.hpp"

namespace {

int replaced_calls = 0;

const char* kind_at(const void* pointer) {
  constexpr const char* names[] = {"unknown", "object", "segment"};
  return names[static_cast<int>(ferry::runtime::bounds_of(pointer).found)];
}

}  // namespace

#ifdef OWN_MALLOC
void* glibc_malloc(std::size_t) __asm__("__libc_malloc");
void glibc_free(void*) __asm__("__libc_free");
extern "C" void* malloc(std::size_t bytes) noexcept { return ++replaced_calls, glibc_malloc(bytes); }
extern "C" void free(void* block) noexcept { glibc_free(block); }
#endif

#ifdef OWN_NEW
void* operator new(std::size_t bytes) { return ++replaced_calls, static_cast<char*>(std::malloc(bytes + 16)) + 16; }
void operator delete(void* block) noexcept { std::free(static_cast<char*>(block) - 16); }
#endif

extern "C" int probe() {
  void* (*volatile allocate)(std::size_t) = std::malloc;  // With fixed addresses this makes a stub named malloc.
  for (const std::size_t bytes : {64, 6400, 640'000}) {
    std::thread([&] {
      for (void* block : {allocate(bytes), std::calloc(bytes, 1), std::aligned_alloc(64, bytes), valloc(bytes)}) {
        std::free(reallocarray(std::memset(block, 1, malloc_usable_size(block)), bytes, 2));
      }
    }).join();
    operator delete[](operator new[](bytes, std::align_val_t{256}), std::align_val_t{256});
  }
  const int before = replaced_calls;
  int* numbers = new (std::nothrow) int[100];
  const bool is_replaced = replaced_calls > before;
  const int local[4] = {};
  std::printf("%s%s %s %s\n", ferry::runtime::ferry_heap() != nullptr ? "active" : "aside",
              is_replaced ? " replaced" : "", kind_at(numbers + 100), kind_at(local));
  // A replaced operator serves drivers too, so its memory must never be closed.
  const auto* heap = ferry::runtime::ferry_heap();
  const bool is_span_wrong = heap != nullptr && (heap->find(numbers).span != nullptr) == is_replaced;
  delete[] numbers;
  return is_span_wrong ? 1 : 0;
}

int main() { return probe(); }
