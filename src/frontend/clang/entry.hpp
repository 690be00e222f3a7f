#pragma once

// An entry calls a C++ function from arguments of one plain form, which leaves the ABI to Clang.

#include "frontend/clang/generated_code.hpp"
#include "frontend/clang/unit.hpp"
#include "module/signature.hpp"

namespace ferry::frontend {

struct entry {
  /// The entry's arguments: the group_shape, nine indices, the result's place, and two for each parameter.
  static constexpr unsigned indices = 9;
  static constexpr unsigned address_of(std::size_t parameter) { return indices + 2 + 2 * parameter; }

  module::signature signature;
  std::optional<module::value_type> result;  ///< of a helper that has one
  bool is_helper = false;
  std::string symbol;  ///< of the user's function
  std::size_t number = 0;
};

void define_entry(generated_code& code, const clang::FunctionDecl& function, const entry& described);

/// The entry in the IR, now calling the user's function.
llvm::Function& link_entry(llvm::Module& module, const entry& described);

}  // namespace ferry::frontend
