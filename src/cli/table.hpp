// Prints the tables of the sub-commands' reports.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace ferry::cli {

using row = std::vector<std::string>;

/// Lines up the columns. There must be a first row, and no other may have more cells.
inline void print_table(const std::vector<row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const row& cells : rows) {
    for (std::size_t k = 0; k < cells.size(); ++k) widths[k] = std::max(widths[k], cells[k].size());
  }
  for (const row& cells : rows) {
    std::string line;
    for (std::size_t k = 0; k < cells.size(); ++k) line += fmt::format("  {:<{}}", cells[k], widths[k]);
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

}  // namespace ferry::cli
