#include "heap/globals.hpp"

#include <algorithm>
#include <new>

#include "heap/callers.hpp"
#include "heap/glibc.hpp"
#include "support/os/loaded_images.hpp"

namespace ferry::heap {
namespace {

/// One image's globals, sorted and apart. A node is never freed, so readers need no lock: they look at `globals` only
/// for an address in the image, which a correct program does not unload meanwhile. The loader runs one writer at a
/// time.
struct image_globals {
  image_globals* next = nullptr;
  const global_entry* section = nullptr;  ///< null if the node is spare
  range_table<1> addresses;
  std::span<address_range> globals;
};

constinit std::atomic<image_globals*> first_image = nullptr;

image_globals* image_with(const global_entry* section) {
  image_globals* each = first_image;
  while (each != nullptr && each->section != section) each = each->next;
  return each;
}

image_globals* spare_image() {
  if (image_globals* spare = image_with(nullptr)) return spare;
  void* memory = glibc::allocate(sizeof(image_globals));
  if (memory == nullptr) return nullptr;
  auto* image = new (memory) image_globals{first_image};
  while (!first_image.compare_exchange_weak(image->next, image)) {
  }
  return image;
}

/// Inline variables are listed by each file that uses them, and the linker lays equal constants over each other.
std::span<address_range> sorted_and_joined(std::span<address_range> all) {
  std::sort(all.begin(), all.end(), [](address_range a, address_range b) { return a.begin < b.begin; });
  std::size_t count = 0;
  for (const address_range each : all) {
    if (count != 0 && each.begin < all[count - 1].end) {
      all[count - 1].end = std::max(all[count - 1].end, each.end);
    } else {
      all[count++] = each;
    }
  }
  return all.first(count);
}

bool is_writable(const runtime::loaded_image& image, word address) {
  const auto* segment = image.segment_at(address, PT_LOAD);
  return segment != nullptr && (segment->p_flags & PF_W) != 0 && image.segment_at(address, PT_GNU_RELRO) == nullptr;
}

}  // namespace

void register_globals(std::span<const global_entry> section) {
  if (section.empty() || image_with(section.data()) != nullptr) return;
  add_program_library(section.data());
  image_globals* image = spare_image();
  auto* list = static_cast<address_range*>(glibc::allocate(section.size() * sizeof(address_range)));
  if (image == nullptr || list == nullptr) return glibc::release(list);

  // An entry may have been bound to another image's definition, whose size may differ.
  const runtime::loaded_image loaded = runtime::image_at(section.data());
  std::size_t count = 0;
  for (const global_entry& each : section) {
    if (each.bytes != 0 && loaded.contains(pointer_to(each.address))) {
      list[count++] = {each.address, each.address + each.bytes};
    }
  }
  glibc::release(image->globals.data());
  image->globals = sorted_and_joined({list, count});
  image->section = section.data();
  image->addresses.add({loaded.begin, loaded.end});

  if (!is_in_executable(section.data())) return;
  for (const auto [begin, end] : image->globals) {
    if (end - begin >= smallest_large && is_writable(loaded, begin) && large_at(begin) == nullptr) {
      enter_large(begin, end, begin, end, nullptr);
    }
  }
}

void unregister_globals(const global_entry* section) {
  // The executable's destructors are not the last code to run, and it is never unloaded.
  image_globals* image = section != nullptr && !is_in_executable(section) ? image_with(section) : nullptr;
  if (image == nullptr) return;
  image->addresses.remove_overlapping({0, UINTPTR_MAX});
  image->section = nullptr;
  remove_program_library(section);
}

allocation global_at(word address) {
  for (const image_globals* image = first_image; image != nullptr; image = image->next) {
    if (!image->addresses.contains(pointer_to(address))) continue;
    const auto after = std::partition_point(image->globals.begin(), image->globals.end(),
                                            [address](address_range each) { return each.begin <= address; });
    if (after == image->globals.begin() || !after[-1].contains(address)) continue;
    // The start of one global may as well be the end of the one before.
    const bool may_be_an_end = after - 1 != image->globals.begin() && after[-2].end == address;
    return {after[may_be_an_end ? -2 : -1].begin, after[-1].end};
  }
  return {};
}

}  // namespace ferry::heap
