#pragma once

#include <CLI/CLI.hpp>

namespace ferry::cli {

/// The flags of analyze, translate and run.
void add_source_commands(CLI::App& app);

}  // namespace ferry::cli
