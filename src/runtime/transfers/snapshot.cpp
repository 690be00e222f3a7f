#include "runtime/transfers/snapshot.hpp"

#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <ferry/error.hpp>

namespace ferry::runtime {

snapshot::snapshot(module::byte_range addresses) : addresses_(addresses), bytes_(addresses.size()) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  for (std::int64_t at = addresses.begin; at < addresses.end;) {
    const auto left = static_cast<std::size_t>(addresses.end - at);
    const iovec to{&bytes_[at - addresses.begin], left};
    const iovec from{pointer_to(at), left};
    // Unlike memcpy, this stops at a page that cannot be read.
    const ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    if (copied < 0 && errno != EFAULT) {
      throw argument_error(
          fmt::format("a raw pointer's reach is not exact, and it cannot be probed here ({}); capture "
                      "a std::span instead",
                      std::strerror(errno)));
    }
    at = copied > 0 ? at + copied : (at & -page) + page;
  }
}

void snapshot::write_changes(std::size_t offset, std::span<const std::byte> result) const {
  std::byte* host = pointer_to(addresses_.begin + static_cast<std::int64_t>(offset));
  for (std::size_t k = 0; k < result.size(); ++k) {
    if (result[k] != bytes_[offset + k]) host[k] = result[k];
  }
}

}  // namespace ferry::runtime
