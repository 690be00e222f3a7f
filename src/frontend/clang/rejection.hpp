#pragma once

#include <stdexcept>
#include <string>

#include "module/compile_request.hpp"

namespace ferry::frontend {

/// The user's mistake, in the source or in what was asked of it. The message gives the cause, then the cure.
struct rejection : std::runtime_error {
  rejection(module::outcome kind, const std::string& message, std::string compiler_log = {})
      : std::runtime_error(message), result(kind), log(std::move(compiler_log)) {}

  module::outcome result;
  std::string log;
};

[[noreturn]] inline void reject_request(const std::string& message) {
  throw rejection(module::outcome::bad_request, message);
}

[[noreturn]] inline void reject_source(const std::string& message, std::string log = {}) {
  throw rejection(module::outcome::bad_source, message, std::move(log));
}

/// "file:line: ", or nothing if the line is unknown.
std::string prefix(const module::site& place);

[[noreturn]] void reject_unknown_kernel(const module::compile_request& request, const std::string& name,
                                        const std::vector<std::string>& known);

}  // namespace ferry::frontend
