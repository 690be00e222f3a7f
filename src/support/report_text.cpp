#include "support/report_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ferry::embedded {
extern const std::string_view report_style;
}

namespace ferry::runtime {
namespace {

using table_line = std::array<std::string, 7>;
const table_line& headings() {
  static const auto& words =
      *new table_line{"Loop", "Device", "Calls", "Time", "To device", "To host", "Why on the host"};
  return words;
}
bool is_number_column(std::size_t column) { return column >= 2 && column <= 5; }

std::string in_time_units(double seconds) {
  return seconds >= 1 ? fmt::format("{:.2f} s", seconds) : fmt::format("{:.2f} ms", 1000 * seconds);
}

std::string in_byte_units(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  constexpr std::string_view prefixes = "kMGTPE";
  while (amount >= 1000) {
    amount /= 1000;
    ++unit;
  }
  return fmt::format("{:.1f} {}B", amount, prefixes[unit]);
}

table_line cells_of(const report_row& row) {
  return {row.place,
          row.device,
          std::to_string(row.calls),
          in_time_units(row.seconds),
          in_byte_units(row.bytes_to_device),
          in_byte_units(row.bytes_to_host),
          row.reason.substr(0, row.reason.find('\n'))};
}

std::string summary_of(const report_contents& report) {
  std::array<double, 2> seconds{};
  std::array<std::uint64_t, 2> calls{};
  for (const report_row& row : report.rows) {
    const std::size_t side = row.device == "host" ? 0 : 1;
    seconds[side] += row.seconds;
    calls[side] += row.calls;
  }
  return fmt::format("Devices ran {} calls in {}, and the host {} in {}.", calls[1], in_time_units(seconds[1]),
                     calls[0], in_time_units(seconds[0]));
}

std::string advice_on(const forced_fetch& fetch) {
  return fmt::format("{}: serial code here fetched {} between a device's loops, {} time{}; make it a parallel loop",
                     fetch.place, in_byte_units(fetch.bytes), fetch.times, fetch.times == 1 ? "" : "s");
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text)
    safe += std::string_view("<>&\"").find(letter) == std::string_view::npos ? std::string(1, letter)
                                                                             : fmt::format("&#{};", int{letter});
  return safe;
}

std::string timeline_of(const report_contents& report) {
  double end = 0;
  for (const timeline_bar& bar : report.bars) end = std::max(end, bar.start + bar.seconds);
  constexpr std::array names{"Host", "Kernels", "Transfers", "Builds"};
  std::string lanes;
  for (std::size_t lane = 0; lane < names.size(); ++lane) {
    lanes += fmt::format("<b>{}</b><div class=\"lane lane{}\">\n", names[lane], lane);
    for (const timeline_bar& bar : report.bars) {
      if (static_cast<std::size_t>(bar.kind) != lane) continue;
      lanes += fmt::format("<i style=\"left:{:.4f}%;width:{:.4f}%\" title=\"{}, {}\"></i>\n", 100 * bar.start / end,
                           100 * bar.seconds / end, escaped(bar.title), in_time_units(bar.seconds));
    }
    lanes += "</div>\n";
  }
  return fmt::format(
      "<h2>Timeline</h2>\n<p>Point at a bar for its line.{}</p>\n<div class=\"timeline\">{}"
      "<b></b><div class=\"axis\"><span>0</span><span>{}</span><span>{}</span></div></div>\n",
      report.lacks_later_bars ? " Only the start of the run is shown." : "", lanes, in_time_units(end / 2),
      in_time_units(end));
}

}  // namespace

std::string as_table(const report_contents& report) {
  std::vector<table_line> lines{headings()};
  for (const report_row& row : report.rows) lines.push_back(cells_of(row));
  std::array<std::size_t, std::tuple_size_v<table_line>> widths{};
  for (const table_line& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) widths[k] = std::max(widths[k], line[k].size());
  }
  std::string text = fmt::format("ferry: {}\n", summary_of(report));
  for (const table_line& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k)
      text += is_number_column(k) ? fmt::format("{:>{}}  ", line[k], widths[k])
                                  : fmt::format("{:<{}}  ", line[k], widths[k]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  for (const forced_fetch& fetch : report.fetches) text += advice_on(fetch) + '\n';
  return text;
}

std::string as_page(const report_contents& report) {
  const auto line_of = [](const table_line& cells, std::string_view tag) {
    std::string line = "<tr>";
    for (std::size_t k = 0; k < cells.size(); ++k)
      line += fmt::format("<{0}{1}>{2}</{0}>", tag, is_number_column(k) ? " class=\"number\"" : "", escaped(cells[k]));
    return line + "</tr>\n";
  };
  std::string page = fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Ferry's report</title>\n"
      "<style>\n{}</style>\n<h1>Ferry's report</h1>\n<p>{}</p>\n",
      embedded::report_style, summary_of(report));
  for (const forced_fetch& fetch : report.fetches)
    page += fmt::format("<p class=\"advice\">{}</p>\n", escaped(advice_on(fetch)));
  if (!report.bars.empty()) page += timeline_of(report);
  page += "<h2>Loops</h2>\n<table>\n" + line_of(headings(), "th");
  for (const report_row& row : report.rows) page += line_of(cells_of(row), "td");
  return page + "</table>\n</html>\n";
}

}  // namespace ferry::runtime
