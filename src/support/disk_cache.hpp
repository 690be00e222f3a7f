#pragma once

// Keeps what compilers have made from one run of a program to the next.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::runtime {

/// Compiled kernels, by a hash of all that went into them. It is only ever a shortcut: a folder that cannot be read
/// or written costs a build, and is no error. An entry is code, so one that another user could have written is ignored.
class disk_cache {
 public:
  /// In the folder and with the size that the environment gives.
  disk_cache();

  static std::string key(std::string_view compiler, std::string_view source);

  /// Nothing if the entry is missing or damaged.
  std::optional<std::string> read(const std::string& key) const;
  void write(const std::string& key, std::string_view binary) const;

  /// Waits until no other thread or process holds this key, and holds it while the result lives.
  std::shared_ptr<void> lock(const std::string& key) const;

  /// The files that are the cache's own; the folder may hold others. Throws std::filesystem::filesystem_error.
  std::vector<std::filesystem::directory_entry> entries() const;

 private:
  std::filesystem::path path_of(const std::string& key) const;
  void drop_least_used() const;

  std::filesystem::path directory_;
  std::uint64_t most_bytes_;
};

}  // namespace ferry::runtime
