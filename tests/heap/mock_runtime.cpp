#include "heap/mock_runtime.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace mock {

counts seen;

namespace {

using ferry::heap::large_allocation;

/// The mock is in the executable, so the wrappers would take its calls for the program's.
template <class Function>
Function* unwrapped(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libc.so.6", RTLD_LAZY), name));
}

auto* const protect_pages = unwrapped<int(std::uintptr_t, std::size_t, int)>("mprotect");
auto* const read_process = unwrapped<decltype(process_vm_readv)>("process_vm_readv");

void protect(const large_allocation& block, int protection) {
  if (protect_pages(block.begin, block.end - block.begin, protection) != 0) std::abort();
}

large_allocation* record_at(const void* address) {
  large_allocation* span = ferry_heap_1()->find_span(address);
  return span != nullptr ? span : ferry_heap_1()->find(address).large;
}

/// False unless the address is in a block that was closed.
bool open_at(const void* address, int protection) {
  const large_allocation* block = record_at(address);
  if (block == nullptr || block->block.load() == nullptr) return false;
  protect(*block, protection);
  errno = ENOTTY;  // The heap must hide this.
  return true;
}

constexpr int all_access = PROT_READ | PROT_WRITE;

constexpr ferry::heap::runtime_hooks hooks{
    .discard = [](large_allocation&) noexcept { ++seen.discards; },
    .forget =
        [](large_allocation& freed) noexcept {
          protect(freed, all_access);
          freed.block = nullptr;
          ++seen.forgets;
        },
    .hold = [](const void* start, std::size_t, bool writes) noexcept -> void* {
      if (!writes && !is_closed(start)) return nullptr;
      if (!open_at(start, writes ? all_access : PROT_READ)) return nullptr;
      ++seen.open_holds;
      return &seen;
    },
    .release =
        [](void*) noexcept {
          --seen.open_holds;
          errno = ENOTTY;
        },
    .escape = [](const void* address) noexcept { seen.escapes += open_at(address, all_access) ? 1 : 0; },
    .escape_all = []() noexcept { ++seen.escapes_of_all; },
    .before_reading_clock = []() noexcept { ++seen.clock_reads; },
    .resolve_fault =
        [](const siginfo_t* info, const void*) noexcept {
          ++seen.faults;
          return open_at(info->si_addr, all_access);
        }};

}  // namespace

const ferry::heap::heap_functions& heap() {
  static const bool is_attached = ferry_heap_1() != nullptr && ferry_heap_1()->attach(&hooks);
  if (!is_attached) std::abort();
  return *ferry_heap_1();
}

large_allocation& close(const void* address) {
  heap().watch_faults();
  large_allocation& block = *record_at(address);
  block.block = &seen;
  protect(block, PROT_NONE);
  return block;
}

bool is_closed(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1}, from{const_cast<void*>(address), 1};
  return read_process(getpid(), &to, 1, &from, 1, 0) != 1;
}

closed_block::closed_block(char fill) : data(static_cast<char*>(std::malloc(bytes))) {
  std::memset(data, fill, bytes);
  record = &close(data);
}

closed_block::~closed_block() { std::free(data); }

}  // namespace mock
