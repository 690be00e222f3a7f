#pragma once

// The sub-commands. Each throws if it fails.

#include <span>
#include <stdexcept>

#include "module/compile_request.hpp"

namespace ferry::cli {

/// The command line makes no sense, which has a status of its own.
struct usage_error : std::runtime_error {
  using runtime_error::runtime_error;
};

enum class driver : std::uint8_t { c, cpp };

/// Replaces this process by Clang, with Ferry's flags added to the arguments.
[[noreturn]] void compile(driver language, std::span<char* const> arguments);
void list_devices(bool as_json);
void show_cache();
void clear_cache();

enum class report_format : std::uint8_t { table, csv, json };

void analyze(module::compile_request request, report_format format);

/// Writes the translation to the file `output`, or to the standard output if that is empty.
void translate(const module::compile_request& request, const std::string& output);

struct run_settings {
  std::vector<std::int64_t> size;
  std::vector<std::int64_t> group;
  std::vector<std::int64_t> offset;
  std::vector<std::string> values;  ///< name=value or name=file.npy
  std::vector<std::string> counts;  ///< name=count
  std::string device;
  std::string save;
  std::uint64_t seed = 1;
  unsigned repeats = 3;
};

/// The request names the kernel.
void run_kernel(const module::compile_request& request, const run_settings& settings);

}  // namespace ferry::cli
