#include "support/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ferry/error.hpp>
#include <map>
#include <mutex>
#include <utility>

#include "support/os/process.hpp"
#include "support/os/source_lines.hpp"
#include "support/report_text.hpp"
#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

thread_local std::uintptr_t faulting_instruction = 0;

std::string place_of(const label& what) {
  return what.file.empty() ? "(no line)" : fmt::format("{}:{}", what.file, what.line);
}

class report {
 public:
  explicit report(const std::string& setting) : file_(setting == "1" ? stderr : std::fopen(setting.c_str(), "we")) {
    if (file_ == nullptr) {
      throw argument_error(
          fmt::format("FERRY_REPORT: cannot write '{}': {}; name a file in a folder that you can write", setting,
                      std::strerror(errno)));
    }
  }

  void add_event(std::string_view device, std::string_view action, const label& what, double start, double seconds,
                 std::uint64_t amount) {
    const std::scoped_lock lock(mutex_);
    const bool is_transfer = action == "upload" || action == "download";
    if (action == "run" || action == "launch") {
      report_row& row = row_of(device, what);
      row.seconds += seconds;
      row.calls += action == "run" ? 1 : 0;
      add_bar(device == "host" ? activity::host : activity::kernel, row.place, start, seconds);
    } else if (is_transfer && faulting_instruction != 0) {
      fetches_since_call_[faulting_instruction] += amount;
      add_bar(activity::transfer, "download for serial code", start, seconds);
    } else {
      if (is_transfer && !what.file.empty())
        (action == "upload" ? row_of(device, what).bytes_to_device : row_of(device, what).bytes_to_host) += amount;
      add_bar(is_transfer ? activity::transfer : activity::build,
              fmt::format("{} {} {}", action, what.name, place_of(what)), start, seconds);
    }
  }

  void add_reason(const label& what, std::string_view reason) {
    const std::scoped_lock lock(mutex_);
    row_of("host", what).reason = reason;
  }

  void add_call(std::string_view device, const label& what) {
    const std::scoped_lock lock(mutex_);
    ++row_of(device, what).calls;
    // A fetch after the last loop only collects the results.
    for (const auto& [instruction, bytes] : std::exchange(fetches_since_call_, {})) {
      ++fetches_[instruction].times;
      fetches_[instruction].bytes += bytes;
    }
  }

  void print() {
    const std::string text = file_ == stderr ? as_table(contents()) : as_page(contents());
    if (std::fputs(text.c_str(), file_) < 0 || std::fflush(file_) != 0) std::perror("ferry: cannot write the report");
  }

 private:
  report_row& row_of(std::string_view device, const label& what) {
    const std::string place = place_of(what);
    return rows_.try_emplace({place, std::string(device)}, place, std::string(device)).first->second;
  }

  void add_bar(activity kind, std::string title, double start, double seconds) {
    constexpr std::size_t most_bars = 20'000;
    lacks_later_bars_ = bars_.size() == most_bars;
    if (!lacks_later_bars_) bars_.push_back({kind, std::move(title), start, seconds});
  }

  report_contents contents() {
    std::unique_lock lock(mutex_);
    report_contents made{.bars = bars_, .lacks_later_bars = lacks_later_bars_};
    for (const auto& [key, row] : rows_) made.rows.push_back(row);
    const std::map<std::uintptr_t, forced_fetch> fetches = fetches_;
    lock.unlock();

    std::ranges::sort(made.rows, std::greater(), &report_row::seconds);
    const double first = made.bars.empty() ? 0 : std::ranges::min(made.bars, {}, &timeline_bar::start).start;
    for (timeline_bar& bar : made.bars) bar.start -= first;
    // An unrolled loop faults at several instructions of one line.
    std::map<std::string, forced_fetch> by_line;
    for (const auto& [instruction, each] : fetches) {
      const std::string place = source_line_of(instruction);
      forced_fetch& sum = by_line.try_emplace(place, place).first->second;
      sum.times = std::max(sum.times, each.times);
      sum.bytes += each.bytes;
    }
    for (const auto& [place, sum] : by_line) made.fetches.push_back(sum);
    std::ranges::sort(made.fetches, std::greater(), &forced_fetch::bytes);
    return made;
  }

  std::FILE* file_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, report_row> rows_;
  std::map<std::uintptr_t, std::uint64_t> fetches_since_call_;
  std::map<std::uintptr_t, forced_fetch> fetches_;
  std::vector<timeline_bar> bars_;
  bool lacks_later_bars_ = false;
};

report& own_report() {
  static report& only = *[] {
    auto* made = new report(environment().report);
    watch_for_fork();
    static_cast<void>(std::atexit([] {
      if (!is_forked()) own_report().print();
    }));
    return made;
  }();
  return only;
}

}  // namespace

bool is_reporting() {
  if (environment().report.empty() || is_forked()) return false;
  own_report();
  return true;
}

void report_event(std::string_view device, std::string_view action, const label& what, double start, double seconds,
                  std::uint64_t amount) {
  own_report().add_event(device, action, what, start, seconds, amount);
}

void report_reason_for_host(const label& what, std::string_view reason) { own_report().add_reason(what, reason); }
void report_call(std::string_view device, const label& what) { own_report().add_call(device, what); }

fault_origin::fault_origin(std::uintptr_t instruction) { faulting_instruction = instruction; }
fault_origin::~fault_origin() { faulting_instruction = 0; }

}  // namespace ferry::runtime
