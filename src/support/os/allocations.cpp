#include "support/os/allocations.hpp"

#include <dlfcn.h>

namespace ferry::runtime {

const heap::heap_functions* ferry_heap() noexcept {
  static const heap::heap_functions* const functions = [] {
    auto* entry = reinterpret_cast<decltype(&ferry_heap_1)>(dlsym(RTLD_DEFAULT, "ferry_heap_1"));
    return entry != nullptr ? entry() : nullptr;
  }();
  return functions;
}

object_bounds bounds_of(const void* pointer) {
  const heap::allocation found = ferry_heap() != nullptr ? ferry_heap()->find(pointer) : heap::allocation();
  if (found.end == 0) return {};
  return {object_bounds::kind::object,
          {static_cast<std::int64_t>(found.begin), static_cast<std::int64_t>(found.end)},
          found.large};
}

}  // namespace ferry::runtime
