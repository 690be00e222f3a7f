#include "heap/activation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <initializer_list>

#include "heap/callers.hpp"
#include "heap/small_blocks.hpp"
#include "support/os/loaded_images.hpp"

namespace ferry::heap {

constinit std::atomic<activation> current_activation = activation::undecided;

namespace {

/// How often this thread's allocator calls arrived while the decision was being made.
constinit thread_local volatile int calls_while_deciding = 0;

/// Valgrind replaces malloc without changing any symbol, so only a trial shows where a call ends.
bool malloc_arrives_here() {
  const int before = calls_while_deciding;
  void* volatile trial = process_wide(::malloc)(1);
  const bool has_arrived = calls_while_deciding != before;
  process_wide(::free)(trial);
  return has_arrived;
}

/// An allocator that the program links after this library is still the program's choice.
bool glibc_is_next() {
  const runtime::loaded_image libc = runtime::image_at(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
  return libc.contains(dlsym(RTLD_NEXT, "malloc"));
}

bool should_be_active() {
  for (const char* name : {"malloc", "free", "calloc", "realloc"}) {
    if (!defines(name)) return false;
  }
  return glibc_is_next() && malloc_arrives_here();
}

[[gnu::constructor]] void decide_at_start() { activation_now(); }

}  // namespace

bool defines(const char* name) noexcept {
  void* first = dlsym(RTLD_DEFAULT, name);
  if (runtime::image_at(&current_activation).contains(first)) return true;

  // An executable with fixed addresses has a stub for each function whose address it takes. That is no definition.
  Dl_info image{};
  void* symbol = nullptr;
  return first != nullptr && dladdr1(first, &image, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
         static_cast<const ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF;
}

bool defines_operators() noexcept {
  const auto called_by_others = {
      "_Znwm",  "_Znam",  "_ZnwmSt11align_val_t",  "_ZnamSt11align_val_t",
      "_ZdlPv", "_ZdaPv", "_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t",
  };
  return std::all_of(called_by_others.begin(), called_by_others.end(), defines);
}

activation decide_activation() noexcept {
  activation known = activation::undecided;
  if (!current_activation.compare_exchange_strong(known, activation::deciding)) {
    calls_while_deciding = calls_while_deciding + 1;
    return known;
  }
  const int error = errno;
  known = should_be_active() ? activation::active : activation::inactive;
  if (known == activation::active) {
    find_executable();
    // The program's own operator new would call malloc for every library too.
    if (defines_operators()) programs_allocators = executable_addresses;
    prepare_small_blocks();
  }
  current_activation.store(known);
  errno = error;
  return known;
}

}  // namespace ferry::heap
