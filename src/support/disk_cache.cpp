#include "support/disk_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "module/hash.hpp"
#include "support/settings.hpp"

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

/// Not open unless it is a plain file that only this user can write.
struct own_file {
  own_file(const fs::path& path, int flags)
      : descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR)) {
    is_open = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
              (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  }
  own_file(const own_file&) = delete;
  own_file& operator=(const own_file&) = delete;
  ~own_file() {
    if (descriptor >= 0) close(descriptor);
  }

  const int descriptor;
  struct stat status{};
  bool is_open;
};

}  // namespace

disk_cache::disk_cache() : directory_(environment().cache_directory), most_bytes_(environment().cache_size) {}

fs::path disk_cache::path_of(const std::string& key) const { return directory_ / (key + std::string(extension)); }

std::string disk_cache::key(std::string_view compiler, std::string_view source) {
  return hash_of(FERRY_VERSION + hash_of(compiler) + hash_of(source));
}

std::optional<std::string> disk_cache::read(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  const own_file file(path_of(key), O_RDONLY);
  if (!file.is_open || std::cmp_less_equal(file.status.st_size, hash_length) ||
      std::cmp_greater(file.status.st_size, most_bytes_))
    return std::nullopt;
  std::string entry(file.status.st_size, '\0');
  if (::read(file.descriptor, entry.data(), entry.size()) != file.status.st_size) return std::nullopt;
  if (!entry.starts_with(checksum(key, std::string_view(entry).substr(hash_length)))) return std::nullopt;
  futimens(file.descriptor, nullptr);  // its time is that of its last use
  return entry.erase(0, hash_length);
}

void disk_cache::write(const std::string& key, std::string_view binary) const {
  if (directory_.empty() || binary.empty()) return;
  create(directory_);
  std::error_code ignored;

  // Renamed into place, so that other processes see a whole entry or none.
  const fs::path entry = path_of(key);
  std::string draft = entry.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const std::string contents = checksum(key, binary).append(binary);
  const bool is_whole = std::cmp_equal(::write(file, contents.data(), contents.size()), contents.size());
  if (close(file) != 0 || !is_whole || std::rename(draft.c_str(), entry.c_str()) != 0) fs::remove(draft, ignored);

  // To list the folder is slow. The key is as good as random, so this does it about once for each 64th of the limit
  // that is written, by whichever processes.
  constexpr int hexadecimal = 16;
  if (std::stoull(key.substr(0, 15), nullptr, hexadecimal) % (most_bytes_ / 64 + 1) < contents.size())
    drop_least_used();
}

/// Leaves a quarter free for what is written before the next time.
void disk_cache::drop_least_used() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code gone;
  try {
    for (const fs::directory_entry& file : entries()) {
      const std::uintmax_t size = file.file_size(gone);
      if (!gone && size > 0)
        files.emplace_back(file.last_write_time(gone), size, file.path());  // an empty one is a lock
    }
  } catch (const fs::filesystem_error&) {
    return;
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t kept = 0;
  for (const auto& [time, size, path] : files) {
    kept += size;
    if (kept > most_bytes_ - most_bytes_ / 4) fs::remove(path, gone);
  }
}

std::shared_ptr<void> disk_cache::lock(const std::string& key) const {
  if (directory_.empty()) return nullptr;
  create(directory_);
  const fs::path entry = path_of(key);
  const auto file = std::make_shared<own_file>(entry, O_WRONLY | O_CREAT);
  if (!file->is_open) return nullptr;
  flock(file->descriptor, LOCK_EX);
  return {file.get(), [entry, file](void* /*held*/) {
            std::error_code ignored;
            if (fs::is_empty(entry, ignored)) fs::remove(entry, ignored);
            flock(file->descriptor, LOCK_UN);  // a forked child may have the file open too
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
