#pragma once

// How the compiler refuses a body, at the user's line.

#include <exception>
#include <string>

#include "compiler/ir/layout.hpp"

namespace llvm {
class DILocation;
class Function;
class Instruction;
}  // namespace llvm

namespace ferry::compiler {

/// A body asks for what no device can do. This is the user's mistake; a broken invariant is a std::logic_error.
class refusal : public std::exception {
 public:
  /// `message` gives the cause, then the cure.
  refusal(const llvm::DILocation* location, std::string message) : location_(location), message_(std::move(message)) {}
  refusal(const llvm::Instruction& at, std::string message);

  const char* what() const noexcept override { return message_.c_str(); }
  const llvm::DILocation* location() const { return location_; }

 private:
  const llvm::DILocation* location_;
  std::string message_;
};

/// The instruction's line, or that of a neighbour if the optimiser dropped it. May be null.
const llvm::DILocation* location_of(const llvm::Instruction& at);

/// The innermost call, of those inlined at `location`, that is in the user's own code. May be null.
const llvm::DILocation* users_frame(const loop_description& description, const llvm::DILocation* location);

/// The line where a hook calls the user's body, for what has no line of its own. May be null.
const llvm::DILocation* place_of_body(const loop_description& description, llvm::Function& function, int depth = 0);

/// The user's line for `location`; it is 0 if there is none.
module::site site_of(const loop_description& description, const llvm::DILocation* location);

expression_place expression_at(const llvm::DILocation& frame);

/// A line for each of the user's calls that lead to `frame`.
std::string call_chain(const loop_description& description, const llvm::DILocation* frame);

}  // namespace ferry::compiler
