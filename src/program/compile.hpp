#pragma once

// Hands source to ferry-compile, and caches its replies.

#include "module/compile_request.hpp"

namespace ferry::source {

/// ferry-compile's reply, from the disk cache if no file that went into it has changed. Throws build_error for the
/// source, and argument_error for what was asked of it.
module::compile_reply compile(const module::compile_request& request);

}  // namespace ferry::source
