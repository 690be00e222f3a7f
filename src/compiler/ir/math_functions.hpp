#pragma once

// The maths functions that device code may call.

#include <optional>
#include <string>

namespace llvm {
class CallBase;
}

namespace ferry::compiler {

/// With a number, this names a pure function that the front end puts in the module's text as `ferry_relay_<number>`.
inline constexpr std::string_view relay_prefix = "ferry.relay.";

/// If this calls a function of <cmath> that the dialect has, or LLVM's intrinsic for one: its name there.
std::optional<std::string> math_function(const llvm::CallBase& call);

}  // namespace ferry::compiler
