#include "support/os/allocations.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "support/os/loaded_images.hpp"

namespace ferry::runtime {
namespace {

bool has_address(byte_range range, std::int64_t address) { return range.begin <= address && address < range.end; }

byte_range range_of(const heap::allocation& found) {
  return {static_cast<std::int64_t>(found.begin), static_cast<std::int64_t>(found.end)};
}

template <class Function>
Function* process_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// All that this thread's stack may grow to.
byte_range own_stack_limits() {
  thread_local const byte_range limits = [] {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return byte_range();
    void* lowest = nullptr;
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    return addresses_of(lowest, bytes);
  }();
  return limits;
}

/// The part of the first thread's stack that is mapped now. It grows down and never shrinks, and the kernel keeps a
/// gap below it. Its random bytes for libc lie above all frames.
byte_range first_stack() {
  static const std::int64_t page = getpagesize();
  static const auto top = static_cast<std::int64_t>(getauxval(AT_RANDOM));
  static std::atomic<std::int64_t> lowest = top / page * page;

  const int error = errno;
  std::int64_t begin = lowest;
  for (unsigned char is_resident = 0; mincore(pointer_to(begin - page), 1, &is_resident) == 0;) begin -= page;
  errno = error;
  lowest = begin;
  return {begin, top};
}

/// AddressSanitizer and ThreadSanitizer know their own blocks.
byte_range sanitizers_block(const void* pointer) {
  static auto* const begin_of = process_function<const void*(const void*)>("__sanitizer_get_allocated_begin");
  static auto* const size_of = process_function<std::size_t(const void*)>("__sanitizer_get_allocated_size");
  if (begin_of == nullptr || size_of == nullptr) return {};
  const void* begin = begin_of(pointer);
  if (begin == nullptr) begin = begin_of(pointer_to(address_of(pointer) - 1));  // It may point just past the end.
  return begin != nullptr ? addresses_of(begin, size_of(begin)) : byte_range();
}

/// AddressSanitizer moves locals to frames of its own, to catch their use after a return.
byte_range sanitizers_frame(const void* pointer) {
  static auto* const own_frames = process_function<void*()>("__asan_get_current_fake_stack");
  static auto* const find = process_function<void*(void*, const void*, void**, void**)>("__asan_addr_is_in_fake_stack");
  void* begin = nullptr;
  void* end = nullptr;
  if (own_frames == nullptr || find == nullptr || find(own_frames(), pointer, &begin, &end) == nullptr) return {};
  return {address_of(begin), address_of(end)};
}

/// The segment of an executable or library. The part that the loader makes read-only counts as one of its own.
byte_range loaded_segment(const void* pointer) {
  const auto address = static_cast<std::uintptr_t>(address_of(pointer));
  byte_range found;
  find_image([&](const loaded_image& image) {
    const auto* segment = image.segment_at(address, PT_LOAD);
    if (segment == nullptr) segment = image.segment_at(address - 1, PT_LOAD);  // It may point just past the end.
    if (segment == nullptr || (segment->p_flags & PF_R) == 0) return false;
    const auto addresses = [&](const auto& header) {
      return addresses_of(pointer_to(static_cast<std::int64_t>(image.offset + header.p_vaddr)), header.p_memsz);
    };
    found = addresses(*segment);
    for (const auto& header : image.headers) {
      const byte_range fixed = intersection(found, addresses(header));
      if (header.p_type != PT_GNU_RELRO || fixed.empty()) continue;
      if (address_of(pointer) < fixed.end) found.end = fixed.end;
      if (address_of(pointer) > fixed.end) found.begin = fixed.end;
    }
    return true;
  });
  return found;
}

byte_range other_segment(const void* pointer) {
  if (const byte_range frame = sanitizers_frame(pointer); !frame.empty()) return frame;
  if (const byte_range segment = loaded_segment(pointer); !segment.empty()) return segment;
  if (ferry_heap() != nullptr) {
    if (const byte_range segment = range_of(ferry_heap()->find_segment(pointer)); !segment.empty()) return segment;
  }
  const byte_range stack = first_stack();
  return has_address(stack, address_of(pointer)) ? stack : byte_range();
}

}  // namespace

const heap::heap_functions* ferry_heap() noexcept {
  static const heap::heap_functions* const functions = [] {
    auto* entry = process_function<decltype(ferry_heap_1)>("ferry_heap_1");
    return entry != nullptr ? entry() : nullptr;
  }();
  return functions;
}

object_bounds bounds_of(const void* pointer) {
  using enum object_bounds::kind;
  if (pointer == nullptr) return {};

  // The frame is outside the limits while a coroutine or a signal handler runs on another stack.
  const byte_range limits = own_stack_limits();
  const byte_range frames{address_of(__builtin_frame_address(0)), limits.end};
  if (has_address(limits, frames.begin) && has_address(frames, address_of(pointer))) return {segment, frames};

  if (ferry_heap() != nullptr) {
    const heap::allocation found = ferry_heap()->find(pointer);
    if (found.end != 0) return {object, range_of(found), found.large};
  } else if (const byte_range block = sanitizers_block(pointer); !block.empty()) {
    return {object, block};
  }
  const byte_range addresses = other_segment(pointer);
  return addresses.empty() ? object_bounds() : object_bounds{segment, addresses};
}

}  // namespace ferry::runtime
