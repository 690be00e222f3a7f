#pragma once

// Turns a lowered access, which is an origin and a byte offset, back into `items[i].mass`.

#include "compiler/ir/instructions.hpp"
#include "frontend/translate/c_names.hpp"
#include "frontend/translate/c_target.hpp"

namespace ferry::frontend {

/// A parameter, or an array that the function or the file declares.
struct c_object {
  std::string name;
  module::value_type element;
  module::address_space space = module::address_space::own;
  bool is_indexed = true;    ///< and not a single value
  bool is_volatile = false;  ///< It is declared so.

  /// As a pointer to bytes.
  std::string bytes(const c_target& target) const;
};

/// A constant and a sum of values with constant factors.
struct c_offset {
  std::vector<std::pair<c_expression, std::int64_t>> terms;
  std::int64_t constant = 0;
};

/// The element, member or lane at the offset. Its type has the size of `wanted`, but may be of another kind. Bytes that
/// are no such thing are reached through a cast. `is_aligned` says that the offset is a multiple of that size.
/// `needs_address` is for a store, an atomic or a volatile access.
c_expression place_in(const c_object& object, const c_offset& offset, c_type wanted, bool is_aligned,
                      bool needs_address, const c_types& types, c_target& target);

/// The scalar that suits an array of no known type, by its declaration and by how it is used.
module::value_type element_for(const llvm::Type* declared, const std::vector<compiler::memory_access>& accesses,
                               bool is_unsigned);

/// The list in braces for a constant array of such scalars.
std::string initialiser_of(llvm::GlobalVariable& table, const module::value_type& element, const c_target& target);

}  // namespace ferry::frontend
