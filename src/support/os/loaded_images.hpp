#pragma once

// The executable and the libraries, as the loader has mapped them. Nothing here allocates, since malloc uses it.

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace ferry::runtime {

struct loaded_image {
  /// The hull of its segments. It is empty if there is no such image.
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::uintptr_t offset = 0;  ///< what the loader added to the addresses in `headers`
  std::span<const ElfW(Phdr)> headers;
  const char* path = "";

  bool contains(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - begin < end - begin; }

  /// The first segment of a type, such as PT_LOAD, that has the address, or null.
  const ElfW(Phdr) * segment_at(std::uintptr_t address, ElfW(Word) type) const {
    for (const auto& each : headers) {
      if (each.p_type == type && address - (offset + each.p_vaddr) < each.p_memsz) return &each;
    }
    return nullptr;
  }
};

/// The first image that passes a test, from the executable on.
template <class Test>
loaded_image find_image(Test test) {
  struct search {
    Test& test;
    loaded_image found;
  } state{test, {}};
  const auto visit = [](dl_phdr_info* info, std::size_t, void* context) {
    loaded_image image{UINTPTR_MAX, 0, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}, info->dlpi_name};
    for (const auto& each : image.headers) {
      if (each.p_type != PT_LOAD) continue;
      image.begin = std::min<std::uintptr_t>(image.begin, image.offset + each.p_vaddr);
      image.end = std::max<std::uintptr_t>(image.end, image.offset + each.p_vaddr + each.p_memsz);
    }
    auto& state = *static_cast<search*>(context);
    if (!state.test(image)) return 0;
    state.found = image;
    return 1;
  };
  dl_iterate_phdr(visit, &state);
  return state.found;
}

inline loaded_image image_at(const void* address) {
  return find_image([address](const loaded_image& each) { return each.contains(address); });
}

inline loaded_image executable_image() {
  return find_image([](const loaded_image&) { return true; });
}

}  // namespace ferry::runtime
