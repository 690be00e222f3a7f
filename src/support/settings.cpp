#include "support/settings.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ferry/error.hpp>
#include <string_view>

#include "support/os/allocations.hpp"

namespace ferry::runtime {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

[[noreturn]] void reject(std::string_view name, std::string_view value, std::string_view expected) {
  throw argument_error(fmt::format("{} is '{}'; set it to {}", name, value, expected));
}

/// So that MPI's ranks do not write one file. These are the names of Open MPI, of MPICH and of PMIx.
std::string rank_suffix() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    if (const std::string rank = variable(name); !rank.empty() && rank != "0") return "." + rank;
  }
  return {};
}

/// Empty, "1" for stderr, or the path of a file.
std::string read_destination(const char* name, std::string_view ending) {
  std::string text = variable(name);
  if (text.empty() || text == "0") return {};
  if (text == "1") return text;
  if (!text.ends_with(ending)) reject(name, text, fmt::format("1, 0, or the name of a {} file", ending));
  return text.insert(text.rfind('.'), rank_suffix());
}

bool read_switch(const char* name, bool otherwise) {
  const std::string text = variable(name);
  if (!text.empty() && text != "0" && text != "1") reject(name, text, "0 or 1");
  return text.empty() ? otherwise : text == "1";
}

std::optional<std::uint64_t> read_size(const char* name) {
  const std::string held = variable(name);
  const std::string_view text = held;
  if (text.empty()) return std::nullopt;
  double number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  std::string_view unit(end, text.end());
  constexpr std::string_view prefixes = "KMGT";
  const std::size_t prefix = unit.empty()
                                 ? std::string_view::npos
                                 : prefixes.find(static_cast<char>(std::toupper(static_cast<unsigned char>(unit[0]))));
  if (prefix != std::string_view::npos) {
    number = std::ldexp(number, 10 * static_cast<int>(prefix + 1));
    unit.remove_prefix(1);
  }
  const bool in_range = number >= 1 && number < 0x1p63;
  if (problem != std::errc() || !in_range || !(unit.empty() || unit == "B" || unit == "iB")) {
    reject(name, text, "a number of bytes, such as 64M or 2G");
  }
  return static_cast<std::uint64_t>(number);
}

std::filesystem::path find_cache_directory() {
  if (std::string chosen = variable("FERRY_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const std::filesystem::path xdg = variable("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "ferry";
  const std::filesystem::path home = variable("HOME");
  return home.empty() ? home : home / ".cache" / "ferry";
}

settings read_settings() {
  settings read;
  if (const std::string device = variable("FERRY_DEVICE"); !device.empty()) read.device = device;

  read.trace = read_destination("FERRY_TRACE", ".json");
  read.report = read_destination("FERRY_REPORT", ".html");
  read.zero_copy = read_switch("FERRY_ZERO_COPY", true);
  read.allows_llvmpipe = read_switch("FERRY_LLVMPIPE", false);
  read.lazy = read_switch("FERRY_LAZY", true);
  read.interprets = read_switch("FERRY_INTERPRET", true);
  if (const std::string wanted = variable("FERRY_SCHEDULE"); !wanted.empty() && wanted != "best") {
    if (wanted != "plain" && wanted != "each") reject("FERRY_SCHEDULE", wanted, "best, plain or each");
    read.schedule = wanted == "plain" ? settings::scheduling::plain : settings::scheduling::each;
  }
  read.check = read_switch("FERRY_CHECK", false);
  if (const std::string seconds = variable("FERRY_TIMEOUT"); !seconds.empty()) {
    const auto [end, problem] = std::from_chars(seconds.data(), seconds.data() + seconds.size(), read.timeout);
    if (problem != std::errc() || *end != '\0' || !std::isfinite(read.timeout) || read.timeout < 0)
      reject("FERRY_TIMEOUT", seconds, "a number of seconds, such as 10 or 0.5");
  }
  read.memory_limit = read_size("FERRY_MEMORY_LIMIT");
  read.chunk_size = read_size("FERRY_CHUNK_SIZE");
  if (const std::string seconds = variable("FERRY_COMPILE_TIMEOUT"); !seconds.empty()) {
    const auto [end, problem] = std::from_chars(seconds.data(), seconds.data() + seconds.size(), read.compile_seconds);
    if (problem != std::errc() || *end != '\0' || read.compile_seconds == 0)
      reject("FERRY_COMPILE_TIMEOUT", seconds, "a whole number of seconds, such as 300");
  }
  read.compiler = variable("FERRY_COMPILER");
  read.c_compiler = variable("FERRY_CC");
  read.cache_size = read_size("FERRY_CACHE_SIZE").value_or(read.cache_size);
  read.cache_directory = find_cache_directory();
  return read;
}

}  // namespace

const settings& environment() {
  static const settings& read = *[] {
    const library_scope scope;
    return new settings(read_settings());  // static objects may run loops as they are destroyed
  }();
  return read;
}

}  // namespace ferry::runtime
