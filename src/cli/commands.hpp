#pragma once

// The sub-commands. Each throws if it fails.

#include <span>

namespace ferry::cli {

/// Becomes Clang.
[[noreturn]] void compile(std::span<char* const> arguments);
void list_devices(bool as_json);
void show_cache();
void clear_cache();

}  // namespace ferry::cli
