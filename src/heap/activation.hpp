#pragma once

// Decides, once, whether this library is the process's allocator. If it is not, every wrapper only passes its call on.

#include <atomic>
#include <cstdint>

namespace ferry::heap {

enum class activation : std::uint8_t { undecided, deciding, active, inactive };

extern std::atomic<activation> current_activation;

/// While the decision is being made this returns `deciding`, and the allocator must then go straight to glibc.
[[gnu::cold]] activation decide_activation() noexcept;

inline activation activation_now() noexcept {
  const activation known = current_activation.load(std::memory_order_acquire);
  return known >= activation::active ? known : decide_activation();
}

/// For wrappers, which a sanitizer may call before it is safe to decide.
inline bool is_active() noexcept { return current_activation.load(std::memory_order_acquire) == activation::active; }

/// Whether the process's definition of a name is in this library.
bool defines(const char* name) noexcept;

/// Whether the program has replaced none of the forms of new and delete that the others call.
bool defines_operators() noexcept;

}  // namespace ferry::heap
