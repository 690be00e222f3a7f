// new and delete. libstdc++'s would reach malloc too, but would hide that the executable is the caller.
//
// A program may replace some of these, and the standard says which others must then call its own. So the short ways
// are taken only if it has replaced none.

#include <algorithm>
#include <cstdlib>
#include <new>

#include "heap/activation.hpp"
#include "heap/wrappers/malloc.hpp"

namespace ferry::heap {
namespace {

constinit std::atomic<bool> has_all_operators = false;

bool is_direct() { return has_all_operators.load(std::memory_order_relaxed); }

[[gnu::constructor]] void look_for_replaced_operators() {
  has_all_operators = activation_now() == activation::active && defines_operators();
}

// The forms that others fall back on, as the process has them.
auto* new_object() { return process_wide<void*(std::size_t)>(::operator new); }
auto* new_array() { return process_wide<void*(std::size_t)>(::operator new[]); }
auto* delete_object() { return process_wide<void(void*)>(::operator delete); }
auto* delete_array() { return process_wide<void(void*)>(::operator delete[]); }
auto* aligned_new_object() { return process_wide<void*(std::size_t, std::align_val_t)>(::operator new); }
auto* aligned_new_array() { return process_wide<void*(std::size_t, std::align_val_t)>(::operator new[]); }
auto* aligned_delete_object() { return process_wide<void(void*, std::align_val_t)>(::operator delete); }
auto* aligned_delete_array() { return process_wide<void(void*, std::align_val_t)>(::operator delete[]); }

constexpr std::align_val_t plain{1};

void* try_allocating(std::size_t bytes, std::align_val_t wanted, const void* caller) {
  const auto alignment = static_cast<std::size_t>(wanted);
  if (is_active() && wanted == plain) return allocate(bytes, caller);
  if (is_active()) return allocate_aligned(bytes, alignment, caller);
  bytes = std::max<std::size_t>(bytes, 1);
  if (wanted == plain) return process_wide(::malloc)(bytes);
  const std::size_t rounded = round_up(bytes, alignment);
  return rounded < bytes ? nullptr : process_wide(::aligned_alloc)(alignment, rounded);
}

[[gnu::noinline]] void* allocate_or_throw(std::size_t bytes, std::align_val_t alignment, const void* caller) {
  for (;;) {
    if (void* block = try_allocating(bytes, alignment, caller)) return block;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc();
    handler();
  }
}

[[gnu::always_inline]] inline void* new_plain(std::size_t bytes, const void* caller) {
  void* block = is_direct() ? allocate_cached(bytes, caller) : nullptr;
  return block != nullptr ? block : allocate_or_throw(bytes, plain, caller);
}

template <class Allocate>
void* or_null(Allocate allocate) noexcept {
  try {
    return allocate();
  } catch (...) {
    return nullptr;
  }
}

}  // namespace
}  // namespace ferry::heap

using namespace ferry::heap;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

void* operator new(size_t bytes) { return new_plain(bytes, FERRY_CALLER); }
void* operator new[](size_t bytes) { return is_direct() ? new_plain(bytes, FERRY_CALLER) : new_object()(bytes); }
void* operator new(size_t bytes, align_val_t alignment) { return allocate_or_throw(bytes, alignment, FERRY_CALLER); }
void* operator new[](size_t bytes, align_val_t alignment) {
  return is_direct() ? allocate_or_throw(bytes, alignment, FERRY_CALLER) : aligned_new_object()(bytes, alignment);
}

void* operator new(size_t bytes, const nothrow_t&) noexcept {
  const void* caller = FERRY_CALLER;
  return or_null([&] { return is_direct() ? new_plain(bytes, caller) : new_object()(bytes); });
}
void* operator new[](size_t bytes, const nothrow_t&) noexcept {
  const void* caller = FERRY_CALLER;
  return or_null([&] { return is_direct() ? new_plain(bytes, caller) : new_array()(bytes); });
}
void* operator new(size_t bytes, align_val_t alignment, const nothrow_t&) noexcept {
  const void* caller = FERRY_CALLER;
  return or_null([&] {
    return is_direct() ? allocate_or_throw(bytes, alignment, caller) : aligned_new_object()(bytes, alignment);
  });
}
void* operator new[](size_t bytes, align_val_t alignment, const nothrow_t&) noexcept {
  const void* caller = FERRY_CALLER;
  return or_null([&] {
    return is_direct() ? allocate_or_throw(bytes, alignment, caller) : aligned_new_array()(bytes, alignment);
  });
}

void operator delete(void* block) noexcept { is_direct() ? deallocate(block) : process_wide(::free)(block); }
void operator delete[](void* block) noexcept { is_direct() ? deallocate(block) : delete_object()(block); }
void operator delete(void* block, size_t) noexcept { is_direct() ? deallocate(block) : delete_object()(block); }
void operator delete[](void* block, size_t) noexcept { is_direct() ? deallocate(block) : delete_array()(block); }
void operator delete(void* block, const nothrow_t&) noexcept { delete_object()(block); }
void operator delete[](void* block, const nothrow_t&) noexcept { delete_array()(block); }

void operator delete(void* block, align_val_t) noexcept { process_wide(::free)(block); }
void operator delete[](void* block, align_val_t alignment) noexcept { aligned_delete_object()(block, alignment); }
void operator delete(void* block, size_t, align_val_t alignment) noexcept { aligned_delete_object()(block, alignment); }
void operator delete[](void* block, size_t, align_val_t alignment) noexcept {
  aligned_delete_array()(block, alignment);
}
void operator delete(void* block, align_val_t alignment, const nothrow_t&) noexcept {
  aligned_delete_object()(block, alignment);
}
void operator delete[](void* block, align_val_t alignment, const nothrow_t&) noexcept {
  aligned_delete_array()(block, alignment);
}
