#pragma once

// Sends other libraries' calls of a function to a wrapper, in a process that is already running.

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

namespace ferry::runtime {

struct redirection {
  std::string_view name;
  const void* wrapper;
};

/// Changes the global offset table of each image but this one. It is quick if none was loaded since the last call with
/// that list's `images_done`. It waits for the loader, and so the caller must hold no lock.
void redirect_imports(std::span<const redirection> wanted, std::atomic<std::uint64_t>& images_done);

}  // namespace ferry::runtime
