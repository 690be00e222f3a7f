#pragma once

// Names the user's line and array in messages and in the trace.

#include <source_location>
#include <string>
#include <string_view>

#include "module/module.hpp"

namespace ferry::runtime {

/// What a piece of work is for, in the user's terms.
struct label {
  std::string_view name;
  std::string_view file;
  unsigned line = 0;
};

inline label label_of(const std::source_location& where, std::string_view name = {}) {
  return {name, where.file_name(), where.line()};
}

/// "app.cpp:12: ", or nothing if the place is unknown.
std::string prefix(const label& where);

/// "app.cpp:12: ", for a place in a body.
std::string prefix(const module::site& where);

}  // namespace ferry::runtime
