#include "support/trace.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ferry/error.hpp>
#include <mutex>
#include <nlohmann/json.hpp>

#include "support/os/process.hpp"
#include "support/report.hpp"
#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

/// Closes the array after each event, so that the file is whole even if the program dies.
class chrome_trace {
 public:
  explicit chrome_trace(const std::string& path) : file_(std::fopen(path.c_str(), "we")) {
    if (file_ == nullptr) {
      throw argument_error(fmt::format("FERRY_TRACE: cannot write '{}': {}; name a file in a folder that you can write",
                                       path, std::strerror(errno)));
    }
    write(R"({"traceEvents": [)");
  }

  void add(const nlohmann::json& event) {
    const std::scoped_lock lock(mutex_);
    std::fseek(file_, -static_cast<long>(ending.size()), SEEK_END);
    write((std::exchange(is_empty_, false) ? "\n" : ",\n") +
          event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }

 private:
  static constexpr std::string_view ending = "\n]}\n";

  void write(const std::string& text) {
    std::fputs((text + std::string(ending)).c_str(), file_);
    std::fflush(file_);
  }

  std::FILE* file_;
  std::mutex mutex_;
  bool is_empty_ = true;
};

chrome_trace* trace_file() {
  static chrome_trace* const file = environment().trace == "1" ? nullptr : new chrome_trace(environment().trace);
  return file;
}

constexpr double microseconds_in_a_second = 1e6;

/// A line with the `details`, or the `event` in the file.
void emit(std::string_view device, std::string_view action, const label& what, std::string_view details,
          nlohmann::json event) {
  if (environment().trace.empty()) return;
  const std::string title = what.name.empty() ? std::string(action) : fmt::format("{} {}", action, what.name);
  const std::string place = what.file.empty() ? std::string() : fmt::format("{}:{}", what.file, what.line);
  if (trace_file() == nullptr) {
    // Not through stderr, whose lock a thread may hold while it waits for this very transfer.
    const std::string line =
        fmt::format("ferry: {} {}, {}{}{}\n", device, title, details, place.empty() ? "" : ", ", place);
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
    return;
  }
  event.update({{"name", title}, {"cat", action}, {"pid", getpid()}, {"tid", gettid()}});
  event["args"].update({{"device", device}, {"source", place}});
  trace_file()->add(event);
}

}  // namespace

bool is_tracing() {
  if (is_reporting()) return true;
  if (environment().trace.empty()) return false;
  return trace_file() == nullptr || !is_forked();  // opened here, so that a bad path throws before any work
}

void trace_note(std::string_view device, std::string_view action, const label& what, std::string_view reason) {
  if (device == "host" && is_reporting()) report_reason_for_host(what, reason);
  const double now = seconds_now() * microseconds_in_a_second;
  emit(device, action, what, reason, {{"ph", "i"}, {"ts", now}, {"args", {{"reason", reason}}}});
}

void trace_event::finish(std::string_view device, std::string_view action, const label& what, std::uint64_t amount,
                         std::string_view unit) const {
  if (start_ == 0) return;
  const double elapsed = (seconds_now() - start_) * microseconds_in_a_second;
  if (is_reporting()) report_event(device, action, what, start_, elapsed / microseconds_in_a_second, amount);
  emit(device, action, what, fmt::format("{} {}, {:.3f} ms", amount, unit, elapsed / 1000),
       {{"ph", "X"},
        {"ts", start_ * microseconds_in_a_second},
        {"dur", elapsed},
        {"args", {{std::string(unit), amount}}}});
}

}  // namespace ferry::runtime
