#include "runtime/disk_cache.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

#include <sys/file.h>
#include <cstdio>
#include "module/hash.hpp"

namespace ferry::runtime {
namespace {

namespace fs = std::filesystem;

using module::hash_length;
using module::hash_of;

constexpr std::string_view extension = ".kernel";

/// It covers the key too, so an entry under another's name is damaged.
std::string checksum(const std::string& key, std::string_view binary) { return hash_of(key + hash_of(binary)); }

void create(const fs::path& directory) {
  std::error_code ignored;
  if (fs::create_directories(directory, ignored)) fs::permissions(directory, fs::perms::owner_all, ignored);
}

}  // namespace

std::string disk_cache::key(std::string_view compiler, std::string_view source) {
  return hash_of(FERRY_VERSION + hash_of(compiler) + hash_of(source));
}

std::optional<std::string> disk_cache::read(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  std::ostringstream contents;
  contents << std::ifstream(directory_ / (key + std::string(extension)), std::ios::binary).rdbuf();
  const std::string_view entry = contents.view();
  if (entry.size() <= hash_length || !entry.starts_with(checksum(key, entry.substr(hash_length)))) return std::nullopt;
  return std::string(entry.substr(hash_length));
}

void disk_cache::write(const std::string& key, std::string_view binary) const {
  if (directory_.empty() || binary.empty()) return;
  create(directory_);
  std::error_code ignored;

  // Renamed into place, so that other processes see a whole entry or none.
  const fs::path entry = directory_ / (key + std::string(extension));
  std::string draft = entry.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const std::string contents = checksum(key, binary).append(binary);
  const bool is_whole = std::cmp_equal(::write(file, contents.data(), contents.size()), contents.size());
  if (close(file) != 0 || !is_whole || std::rename(draft.c_str(), entry.c_str()) != 0) fs::remove(draft, ignored);
}

std::shared_ptr<void> disk_cache::lock(const std::string& key) const {
  if (directory_.empty()) return nullptr;
  create(directory_);
  const fs::path entry = directory_ / (key + std::string(extension));
  std::FILE* file = std::fopen(entry.c_str(), "ae");
  if (file == nullptr) return nullptr;
  flock(fileno(file), LOCK_EX);
  return {file, [entry](std::FILE* held) {
            std::error_code ignored;
            if (fs::is_empty(entry, ignored)) fs::remove(entry, ignored);
            flock(fileno(held), LOCK_UN);  // a forked child may have the file open too
            std::fclose(held);
          }};
}

std::vector<fs::directory_entry> disk_cache::entries() const {
  std::vector<fs::directory_entry> found;
  if (!fs::exists(directory_)) return found;
  for (const fs::directory_entry& file : fs::directory_iterator(directory_)) {
    const std::string name = file.path().filename();
    if (name.find_first_not_of("0123456789abcdef") == hash_length && name.substr(hash_length).starts_with(extension)) {
      found.push_back(file);
    }
  }
  return found;
}

}  // namespace ferry::runtime
