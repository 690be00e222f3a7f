#pragma once

// Decides how the parameters of recursive functions are passed. What stays out of the frames can live in registers.

#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

#include <vector>

namespace ferry::compiler {

/// One of some functions that call each other, with all others inlined.
struct recursion_head {
  llvm::Function* called;  ///< the name that calls have for it
  llvm::Function* body;
};

/// The head that an instruction calls, or -1.
int head_called_by(const std::vector<recursion_head>& heads, const llvm::Value& at);

struct passing {
  enum class way : std::uint8_t {
    value,
    unchanged,  ///< every call passes on what the outermost one was given, as its argument `outer`
    contents,   ///< it points to a local object that has no other name, so its bytes can go in place of its address
  };

  way by = way::value;
  unsigned outer = 0;
  std::int64_t bytes = 0;
  bool comes_back = false;  ///< the contents are copied out again
};

/// By head, and then by parameter.
std::vector<std::vector<passing>> plan_parameters(const std::vector<recursion_head>& heads, llvm::CallBase& outer);

}  // namespace ferry::compiler
