#pragma once

// What differs between OpenCL C and CUDA, apart from types.

#include <llvm/IR/Constants.h>

#include <vector>

#include "frontend/translate/c_expression.hpp"

namespace ferry::frontend {

/// Spells builtins, and collects the definitions of those that the language lacks.
class c_target {
 public:
  explicit c_target(bool is_cuda) : is_cuda_(is_cuda) {}

  bool is_cuda() const { return is_cuda_; }
  /// With a space after it, or nothing.
  std::string space(module::address_space where) const;

  /// `number` counts through the global, local and group indices.
  c_expression index(unsigned number) const;
  /// A word of the argument block, up to the rank.
  c_expression grid_word(std::int64_t word) const;
  /// The number of groups, if that is what `a / b` is.
  std::optional<c_expression> group_count(const c_expression& a, const c_expression& b) const;

  c_expression real_literal(const llvm::ConstantFP& number) const;
  /// From an integer to a real of its size, or back.
  c_expression same_bits(const c_expression& value, c_type type) const;
  /// For a function of the dialect.
  std::string function(const std::string& name, unsigned bits) const;

  /// A type that may be read where another was written.
  std::string aliasing(c_type type);
  /// Hides a product from NVIDIA's compiler; see compiler/emit/narrow_products.hpp.
  c_expression hidden(const c_expression& product);
  /// The function for an atomic operation, such as `add` or `cmpxchg`, and the type that it works on.
  std::pair<std::string, std::string> atomic(llvm::StringRef operation, c_type type, module::address_space where);

  /// All that must come before the functions.
  std::string preamble(bool uses_double) const;

 private:
  void require(const std::string& text);
  std::string swap_of_part(c_type type, module::address_space where);

  bool is_cuda_;
  std::vector<std::string> required_;
};

}  // namespace ferry::frontend
