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

/// Whether it casts a real to the nearest integer that its type can hold, toward zero. NaN gives zero.
inline bool is_saturating_cast(const llvm::CallBase& call) {
  return call.getIntrinsicID() == llvm::Intrinsic::fptosi_sat || call.getIntrinsicID() == llvm::Intrinsic::fptoui_sat;
}

}  // namespace ferry::compiler
