// The command line of the sub-commands that read kernel source.
#pragma once

#include <CLI/CLI.hpp>

namespace ferry::cli {

/// Adds analyze, translate and run, with their flags.
void add_source_commands(CLI::App& app);

}  // namespace ferry::cli
