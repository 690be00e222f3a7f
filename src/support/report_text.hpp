#pragma once

// Lays a report out, as a table or as a page.

#include <cstdint>
#include <string>
#include <vector>

namespace ferry::runtime {

/// One loop on one device.
struct report_row {
  std::string place;
  std::string device;
  std::uint64_t calls = 0;
  double seconds = 0;  ///< of its kernels or threads, without transfers and builds
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_to_host = 0;
  std::string reason;  ///< why it stayed on the host
};

/// Host code that read or wrote what a device had, between two of the device's loops.
struct forced_fetch {
  std::string place;
  std::uint64_t times = 0;
  std::uint64_t bytes = 0;
};

enum class activity : std::uint8_t { host, kernel, transfer, build };

struct timeline_bar {
  activity kind;
  std::string title;
  double start;  ///< in seconds from the first bar
  double seconds;
};

struct report_contents {
  std::vector<report_row> rows;
  std::vector<forced_fetch> fetches;
  std::vector<timeline_bar> bars;
  bool lacks_later_bars = false;
};

std::string as_table(const report_contents& report);
std::string as_page(const report_contents& report);

}  // namespace ferry::runtime
