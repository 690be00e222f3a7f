#include "runtime/devices/kernel_report.hpp"

#include <fmt/format.h>

#include <fmt/printf.h>
#include <unistd.h>
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <ferry/error.hpp>
#include <map>
#include <mutex>
#include <vector>
#include "module/spill.hpp"
#include "runtime/devices/watchdog.hpp"

namespace ferry::runtime {
namespace {

/// Code zero means no failure, and stands here for a code that an overrun wrote.
struct failure_table {
  std::mutex mutex;
  std::vector<std::string> messages{
      "a body wrote outside its data",
      "a loop or kernel was stopped by Ctrl-C, so what it writes is unspecified; run it again"};
  std::map<std::uint32_t, module::ending> endings;
  std::map<std::vector<std::string>, std::uint32_t> first_codes;
};

failure_table& failures() {
  static failure_table& table = *new failure_table;
  return table;
}

constexpr std::size_t word = sizeof(std::uint64_t);
constexpr std::uint64_t most_printed_bytes = std::uint64_t{32} << 20;
constexpr std::uint64_t most_spilled_bytes = std::uint64_t{256} << 20;
constexpr std::uint32_t last_print_room = 2048;  // In words, as FERRY_PRINT_LAST has it.

/// Keeps the order of what goes to both streams, without a system call for each line to stderr.
class standard_streams {
 public:
  void write(std::FILE* stream, const std::string& text) {
    constexpr std::size_t most_pending = 1 << 16;
    if (stream != stream_ || pending_.size() > most_pending) flush();
    stream_ = stream;
    pending_ += text;
  }

  void flush() {
    if (pending_.empty()) return;
    std::fwrite(pending_.data(), 1, pending_.size(), stream_);
    std::fflush(stream_);
    pending_.clear();
  }

 private:
  std::FILE* stream_ = nullptr;
  std::string pending_;
};

/// The first word is the format.
std::string formatted(const module::module& code, std::string_view kinds, const std::uint64_t* words) {
  const auto text = [&](std::uint64_t bits) {
    const std::uint64_t literal = bits - module::literal_mark;
    return literal < code.texts.size() ? code.texts[literal].c_str() : std::bit_cast<const char*>(bits);
  };
  const auto bytes = [&](std::uint64_t bits, std::uint64_t count) {
    const std::uint64_t literal = bits - module::literal_mark;
    return literal < code.texts.size() ? std::string_view(code.texts[literal]).substr(0, count)
                                       : std::string_view(text(bits), count);
  };
  if (kinds.substr(1) == "bl") return std::string(bytes(words[1], words[2]));
  using context = fmt::printf_context;
  std::vector<fmt::basic_format_arg<context>> arguments;
  const auto add = [&](auto value) { arguments.push_back(fmt::printf_args(fmt::make_printf_args(value)).get(0)); };
  for (std::size_t k = 1; k < kinds.size(); ++k) {
    const auto low = static_cast<std::int32_t>(words[k]);
    switch (kinds[k]) {
      case 'i': add(low); break;
      case 'l': add(static_cast<long long>(words[k])); break;
      case 'f': add(double{std::bit_cast<float>(low)}); break;
      case 'd': add(std::bit_cast<double>(words[k])); break;
      default: add(text(words[k]));
    }
  }
  return fmt::vsprintf(fmt::string_view(text(words[0])),
                       fmt::printf_args(arguments.data(), static_cast<int>(arguments.size())));
}

}  // namespace

std::uint32_t register_failures(const module::module& code) {
  std::vector<std::string> own;
  own.reserve(code.failures.size());
  for (const module::failure& each : code.failures) own.push_back(prefix(code.sites[each.site]) + each.reason);
  const std::scoped_lock lock(failures().mutex);
  const auto [known, is_new] = failures().first_codes.try_emplace(own, failures().messages.size());
  if (!is_new) return known->second;
  failures().messages.insert(failures().messages.end(), own.begin(), own.end());
  for (std::uint32_t k = 0; k < own.size(); ++k) {
    const int ending = code.failures[k].ending;
    if (ending != module::none) failures().endings[known->second + k] = static_cast<module::ending>(ending);
  }
  return known->second;
}

bool ends_process(std::uint32_t reported) {
  const std::scoped_lock lock(failures().mutex);
  return failures().endings.contains(reported % (1U << module::exit_status_shift));
}

void throw_failure(std::uint32_t reported, const std::string& device_id) {
  const std::uint32_t code = reported % (1U << module::exit_status_shift);
  const std::scoped_lock lock(failures().mutex);
  const std::string& message = failures().messages[code < failures().messages.size() ? code : 0];
  const std::string placed = fmt::format("{} (on {})", message, device_id);
  const auto ending = failures().endings.find(code);
  if (ending == failures().endings.end()) throw kernel_error(placed);
  throw process_ending{ending->second, static_cast<int>(reported >> module::exit_status_shift), placed};
}

void process_ending::carry_out() const {
  if (how == module::ending::exit) std::exit(status);
  if (how == module::ending::quick_exit) std::quick_exit(status);
  if (how == module::ending::immediate_exit) std::_Exit(status);
  fmt::print(stderr, "ferry: {}\n", message);  // No stack shows the body's line.
  std::abort();
}

bool may_end_process(const module::module& code) {
  return std::ranges::any_of(code.failures, [](const module::failure& each) { return each.ending != module::none; });
}

bool needs_own_report(const module::module& code) { return !code.prints.empty() || spills(code.hooks); }

report_options report_options_for(const module::module& code, double timeout, bool has_clock) {
  const auto is_last = [](const std::string& kinds) { return kinds.find('S') != std::string::npos; };
  return {.prints = !std::ranges::all_of(code.prints, is_last),
          .prints_last = std::ranges::any_of(code.prints, is_last),
          .spills = spills(code.hooks),
          .timeout = timeout,
          .has_clock = has_clock};
}

kernel_report::kernel_report(backend& driver, memory_pool& pool, const report_options& options) : driver_(driver) {
  constexpr double forever = 1e9;  // seconds, whose nanoseconds still fit
  const double seconds = std::min(options.timeout, forever);
  contents empty{.nanoseconds = static_cast<std::uint64_t>(seconds * 1e9)};
  if (options.prints) empty.print_room = std::min(most_printed_bytes, pool.limit() / 8) / word;
  constexpr std::size_t chunk = module::spill_chunk_words * word;
  // An even number of flags fills whole words.
  if (options.spills) empty.spill_chunks = std::min(most_spilled_bytes, pool.limit() / 8) / chunk / 2 * 2;
  records_start_ = sizeof empty + empty.spill_chunks * sizeof(std::uint32_t);
  empty.spill_start = records_start_ / word + empty.print_room + (options.prints_last ? last_print_room : 0);
  const std::size_t bytes = empty.spill_start * word + empty.spill_chunks * chunk;
  const label purpose{"a kernel's report"};

  if (seconds > 0 && !options.has_clock) {
    constexpr std::size_t page = 4096;  // a driver may copy memory that is less aligned
    on_host_.reset(std::aligned_alloc(page, (bytes / page + 1) * page));
    if (on_host_ == nullptr) throw out_of_memory("the host has no room for a kernel's report; free some memory");
    std::memset(on_host_.get(), 0, records_start_);
    auto* shared = new (on_host_.get()) contents(empty);
    memory_ = pool.wrap(shared, bytes, true, false, purpose);
    watchdog_ = start_watchdog(shared->started, shared->is_late, seconds);
    return;
  }
  memory_ = pool.allocate(bytes, purpose);
  const bool has_settings = options.prints || options.spills || seconds > 0;
  if (!has_settings || options.spills) driver_.fill(handle(), records_start_ / 4, 0);
  if (has_settings) driver_.upload(handle(), 0, &empty, sizeof empty);
}

kernel_report::contents kernel_report::read() {
  contents found{};
  if (watchdog_.joinable()) {
    driver_.finish();
    watchdog_ = {};
  }
  driver_.download(handle(), 0, &found, offsetof(contents, spare));
  if (found.failure != 0) driver_.fill(handle(), 1, 0);
  return found;
}

void kernel_report::print(const module::module& code, const contents& found, const label& loop) {
  print_records(code, records_start_, found.printed, found.print_room, loop);
  print_records(code, records_start_ + found.print_room * word, found.printed_last, last_print_room, loop);
}

void kernel_report::print_records(const module::module& code, std::size_t offset, std::uint32_t printed,
                                  std::uint32_t room, const label& loop) {
  std::vector<std::uint64_t> words(std::min(printed, room));
  if (words.empty()) return;
  driver_.download(handle(), offset, words.data(), words.size() * word);
  standard_streams streams;
  for (std::size_t at = 0; at < words.size() && words[at] < code.prints.size();) {
    std::string_view kinds = code.prints[words[at++]];
    if (at + kinds.size() > words.size()) break;
    std::FILE* stream = stdout;
    if (kinds.starts_with('o')) {
      if (words[at++] == STDERR_FILENO) stream = stderr;
      kinds.remove_prefix(1);
    }
    try {
      streams.write(stream, formatted(code, kinds, &words[at]));
    } catch (const fmt::format_error& mismatch) {
      streams.write(stream,
                    fmt::format("{}a printf's format does not fit its arguments: {}\n", prefix(loop), mismatch.what()));
    }
    at += kinds.size();
  }
  if (printed > room) {
    streams.write(
        stderr,
        fmt::format(
            "ferry: {}the loop's printf arguments exceed {} bytes, so the rest is left out; print less in one call\n",
            prefix(loop), room * word));
  }
  streams.flush();
}

}  // namespace ferry::runtime
