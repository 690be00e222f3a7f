#include "runtime/failure_flag.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>
#include <mutex>
#include <vector>

namespace ferry::runtime {
namespace {

/// Code zero means no failure, and stands here for a code that an overrun wrote.
struct failure_table {
  std::mutex mutex;
  std::vector<std::string> messages{"a body wrote outside its data"};
};

failure_table& failures() {
  static failure_table& table = *new failure_table;
  return table;
}

}  // namespace

std::uint32_t register_failures(const module::module& code) {
  const std::scoped_lock lock(failures().mutex);
  const auto first = static_cast<std::uint32_t>(failures().messages.size());
  for (const module::failure& each : code.failures) {
    const module::site& site = code.sites[each.site];
    failures().messages.push_back(prefix({{}, site.file, static_cast<unsigned>(site.line)}) + each.reason);
  }
  return first;
}

failure_flag::failure_flag(backend& driver, memory_pool& pool)
    : driver_(driver), word_(pool.allocate(sizeof(std::uint32_t), {"failure flag"})) {
  driver_.fill(word_.handle(), 1, 0);
}

void failure_flag::check(const std::string& device_id) {
  std::uint32_t code = 0;
  driver_.download(word_.handle(), 0, &code, sizeof code);
  if (code == 0) return;
  driver_.fill(word_.handle(), 1, 0);
  const std::scoped_lock lock(failures().mutex);
  const std::string& message = failures().messages[code < failures().messages.size() ? code : 0];
  throw kernel_error(fmt::format("{} (on {})", message, device_id));
}

}  // namespace ferry::runtime
