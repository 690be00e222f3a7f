#include "runtime/call/race_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/settings.hpp"

namespace ferry::embedded {
extern const std::string_view race_watch_prelude;
}

namespace ferry::runtime {
namespace {

constexpr std::int64_t race_entry_size = 24;

/// The smallest access that is watched.
std::int64_t granule_of(const module::module& code, std::size_t buffers, const dependence_verdict& verdict) {
  std::int64_t granule = sizeof(std::uint64_t);
  for (std::size_t k = 0; k < buffers; ++k) {
    for (const module::access& each : code.buffers[k].accesses) {
      if (verdict.is_doubtful(k)) granule = std::min(granule, each.size);
    }
  }
  return granule;
}

/// What a report says of an access.
struct watched_line {
  int site;
  std::string name;
  bool writes;

  friend bool operator==(const watched_line&, const watched_line&) = default;
};

/// Whether a store of `bits` at `offset` changes what is there.
std::string test_for_change(const module::module& code, std::size_t buffer, const module::access& store) {
  const auto differs_at = [&](std::string_view offset) {
    return fmt::format("FERRY_AT(ferry_u{}, {}, {}, {}) != (bits)", 8 * store.size, buffer, offset,
                       store.member_site != module::none ? store.member_site : store.site);
  };
  if (!code.is_linked(buffer)) return differs_at("offset");
  const auto table = std::ranges::find(code.buffers, module::source_kind::segments,
                                       [&](const module::buffer& each) { return code.sources[each.source].kind; });
  const auto number = table - code.buffers.begin();
  const std::string segment = fmt::format("FERRY_FIND_SEGMENT(offset, {}, 1)", number);
  return fmt::format("(!ferry_segment_holds(buffer{}, {}, offset, 0, {}) || {})", number, segment, store.size,
                     differs_at(fmt::format("(offset) + FERRY_SEGMENT_DISTANCE({}, {})", segment, number)));
}

void add_race_failures(module::module& code, const std::vector<watched_line>& lines) {
  for (const watched_line& writer : lines) {
    for (const watched_line& other : lines) {
      const module::site& site = code.sites[other.site];
      code.failures.push_back(
          {writer.site,
           fmt::format(
               "iterations race: one writes an element of '{}' here, and another {} it through '{}' at {}:{}; give "
               "each iteration its own element, or use an atomic operation",
               writer.name, other.writes ? "writes another value to" : "reads", other.name, site.file, site.line)});
    }
  }
}

}  // namespace

void add_race_watch(module::module& code, const dependence_verdict& verdict) {
  constexpr std::size_t most_lines = 64;
  const std::size_t buffers = code.buffers.size();
  std::vector<watched_line> lines;
  std::string points;
  for (std::size_t k = 0; k < buffers; ++k) {
    const std::size_t address = code.scalars.size();
    if (verdict.is_doubtful(k))
      code.scalars.push_back({.kind = module::scalar_kind::address, .source = code.buffers[k].source});
    for (std::size_t number = 0; const module::access& each : code.buffers[k].accesses) {
      const std::string name = fmt::format("{}_{}", k, number++);
      const watched_line own{each.site, each.name, each.writes};
      const std::size_t line = std::ranges::find(lines, own) - lines.begin();
      if (!verdict.is_doubtful(k) || line == most_lines) {
        points += fmt::format("#define FERRY_WATCH_{0}(offset)\n#define FERRY_WATCH_STORE_{0}(offset, bits)\n", name);
        continue;
      }
      if (line == lines.size()) lines.push_back(own);
      const std::string place = fmt::format("FERRY_SCALAR({}) + (offset), {}, {}", address, each.size, line);
      points += fmt::format(
          "#define FERRY_WATCH_{}(offset) FERRY_NOTE({}, {:d}, {}, 1)\n", name, place, each.writes,
          each.part_of.commutes() ? std::to_string(static_cast<int>(each.part_of.kind)) : "ferry_iteration");
      points += fmt::format("#define FERRY_WATCH_STORE_{}(offset, bits) FERRY_NOTE({}, 1, bits, {})\n", name, place,
                            test_for_change(code, k, each));
    }
  }

  const std::string constants = fmt::format(
      "#define FERRY_RACE_TABLE buffer{}\n#define FERRY_RACE_ENTRIES (FERRY_SCALAR({}) / {})\n#define FERRY_GRANULE "
      "{}\n"
      "#define FERRY_RACE(writer, other) FERRY_FAIL({} + (writer) * {} + (other))\n",
      buffers, code.scalars.size(), race_entry_size, granule_of(code, buffers, verdict), code.failures.size(),
      lines.size());
  code.hooks.preamble.insert(0, constants + std::string(embedded::race_watch_prelude) + points);
  add_race_failures(code, lines);
  if (std::ranges::count(code.hooks.needs, "atomics_u64") == 0) code.hooks.needs.emplace_back("atomics_u64");

  const int table = static_cast<int>(code.sources.size());
  code.sources.push_back({.name = "FERRY_CHECK's table"});
  code.scalars.push_back({.kind = module::scalar_kind::extent, .source = table});
  const module::access anywhere{
      .reads = true, .writes = true, .size = 8, .nodes = {{module::operation::unknown}}, .offset = 0};
  code.buffers.push_back({.source = table, .use = module::role::may_write, .accesses = {anywhere}, .alignment = 8});
}

std::unique_ptr<host_memory> bind_race_table(const module::module& code, binding& bound,
                                             std::span<const buffer_footprint> footprints, const linked_data* linked,
                                             const dependence_verdict& verdict) {
  constexpr std::uint64_t least_entries = 1 << 10;
  std::uint64_t most_entries = 1 << 22;
  if (const auto limit = environment().memory_limit)
    most_entries = std::min(most_entries, *limit / 8 / race_entry_size + 1);

  const std::int64_t granule = granule_of(code, footprints.size(), verdict);
  std::uint64_t places = 0;
  for (std::size_t k = 0; k < footprints.size(); ++k) {
    const std::int64_t bytes = code.is_linked(k) ? linked->buffers[k].bytes.size() : footprints[k].touched().size();
    if (verdict.is_doubtful(k)) places = std::min(most_entries, places + bytes / granule);
  }
  const std::int64_t bytes =
      race_entry_size * std::min(std::bit_ceil(std::max(2 * places, least_entries)), std::bit_floor(most_entries));
  auto table = std::make_unique<host_memory>(bytes);
  bound.relocate(code, static_cast<int>(code.sources.size()) - 1, {static_cast<std::byte*>(table->data()), bytes});
  return table;
}

}  // namespace ferry::runtime
