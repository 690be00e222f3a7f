#include "support/os/imports.hpp"

#include <dlfcn.h>

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "support/os/loaded_images.hpp"
#include "support/os/pages.hpp"

namespace ferry::runtime {
namespace {

std::uint64_t images_ever_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* to) {
        *static_cast<std::uint64_t*>(to) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

void set_slot(const loaded_image& image, std::uintptr_t address, const void* wrapper) {
  const std::atomic_ref slot(*reinterpret_cast<const void**>(pointer_to(address)));
  if (slot == wrapper) return;
  const byte_range page = outer_pages(addresses_of(pointer_to(address), 1));
  const bool was_writable = is_writable(page.begin);
  if (!was_writable && (image.segment_at(address, PT_GNU_RELRO) == nullptr || !protect(page, protection::open))) return;
  slot = wrapper;
  if (!was_writable) static_cast<void>(protect(page, protection::read_only));
}

void redirect_in(const link_map& library, std::span<const redirection> wanted) {
  const loaded_image image = image_at(library.l_ld);
  if (image.contains(reinterpret_cast<const void*>(&redirect_in))) return;
  const auto value_of = [&](ElfW(Sxword) tag) -> std::uintptr_t {
    for (const ElfW(Dyn)* each = library.l_ld; each->d_tag != DT_NULL; ++each) {
      if (each->d_tag == tag) return each->d_un.d_val;
    }
    return 0;
  };
  // The loader has added the image's offset to these addresses only if it could write to them.
  const auto table = [&](ElfW(Sxword) tag) -> const void* {
    return pointer_to(value_of(tag) + (value_of(tag) < image.begin ? image.offset : 0));
  };
  const auto* symbols = static_cast<const ElfW(Sym)*>(table(DT_SYMTAB));
  const auto* names = static_cast<const char*>(table(DT_STRTAB));
  for (const auto& [start, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const std::span relocations(static_cast<const ElfW(Rela)*>(table(start)), value_of(size) / sizeof(ElfW(Rela)));
    for (const auto& each : relocations) {
      const auto type = ELF64_R_TYPE(each.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(each.r_info)];
      const auto found = std::ranges::find(wanted, names + symbol.st_name, &redirection::name);
      // An import with a value is the function's address for the whole process, so the wrapper might call itself.
      if (symbol.st_shndx == SHN_UNDEF && symbol.st_value == 0 && found != wanted.end())
        set_slot(image, image.offset + each.r_offset, found->wrapper);
    }
  }
}

}  // namespace

void redirect_imports(std::span<const redirection> wanted, std::atomic<std::uint64_t>& images_done) {
  const std::uint64_t images = images_ever_loaded();
  if (images == images_done) return;
  std::vector<std::string> paths;
  find_image([&](const loaded_image& each) {
    paths.emplace_back(each.path);
    return false;
  });
  for (const std::string& path : paths) {
    // This waits until another thread has relocated the library, and then keeps it loaded.
    void* handle = dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    if (const link_map* library = nullptr; dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) == 0) {
      static std::mutex& changing_protection = *new std::mutex;
      const std::scoped_lock lock(changing_protection);
      redirect_in(*library, wanted);
    }
    dlclose(handle);
  }
  images_done = images;
}

}  // namespace ferry::runtime
