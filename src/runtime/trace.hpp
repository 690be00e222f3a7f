#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <source_location>
#include <string>
#include <string_view>
#include "module/module.hpp"

namespace ferry::runtime {

struct counters {
  std::atomic<std::uint64_t> bytes_to_device;
  std::atomic<std::uint64_t> bytes_to_host;
  std::atomic<std::uint64_t> bytes_between_devices;
  std::atomic<std::uint64_t> launches;
  std::atomic<std::uint64_t> builds;
};

/// What stats() reports.
counters& totals() noexcept;

/// What a piece of work is for, in the user's terms.
struct label {
  std::string_view name;
  std::string_view file;
  unsigned line = 0;
};

inline label label_of(const std::source_location& where, std::string_view name = {}) {
  return {name, where.file_name(), where.line()};
}

/// "app.cpp:12: ", or nothing if the place is unknown.
std::string prefix(const label& where);

/// "app.cpp:12: ", for a place in a body.
std::string prefix(const module::site& where);

bool is_tracing();
/// A decision and its reason. Call it only if is_tracing().
void trace_note(std::string_view device, std::string_view action, const label& what, std::string_view reason);

/// Times one build, transfer or launch for FERRY_TRACE.
class trace_event {
 public:
  trace_event() : start_(is_tracing() ? clock::now() : clock::time_point()) {}

  void finish(std::string_view device, std::string_view action, const label& what, std::uint64_t amount,
              std::string_view unit) const;

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_;
};

}  // namespace ferry::runtime
