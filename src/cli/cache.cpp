#include <fmt/format.h>

#include <ferry/error.hpp>

#include "cli/commands.hpp"
#include "support/disk_cache.hpp"
#include "support/settings.hpp"

namespace ferry::cli {
namespace {

const std::filesystem::path& directory() {
  const std::filesystem::path& found = runtime::environment().cache_directory;
  if (found.empty()) throw argument_error("there is no cache, since HOME is not set; set FERRY_CACHE_DIR");
  return found;
}

}  // namespace

void show_cache() {
  const std::string folder = directory();
  const auto entries = runtime::disk_cache().entries();
  std::uintmax_t bytes = 0;
  for (const auto& entry : entries) bytes += entry.file_size();
  fmt::print("folder:  {}\nentries: {}\nbytes:   {}\nlimit:   {}\n", folder, entries.size(), bytes,
             runtime::environment().cache_size);
}

void clear_cache() {
  const std::string folder = directory();
  const auto entries = runtime::disk_cache().entries();
  for (const auto& entry : entries) std::filesystem::remove(entry);
  fmt::print("removed {} entries from {}\n", entries.size(), folder);
}

}  // namespace ferry::cli
