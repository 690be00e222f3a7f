#pragma once

#include <map>

#include "compiler/ir/loop_code.hpp"
#include "frontend/clang/entry.hpp"
#include "frontend/translate/c_memory.hpp"

namespace ferry::frontend {

/// What the functions of one translation share.
struct c_file {
  explicit c_file(bool is_cuda) : target(is_cuda), types(is_cuda, names) {}

  c_target target;
  name_scope names;
  c_types types;
  std::map<const llvm::Value*, c_object> tables;
  std::string table_definitions;
  bool uses_double = false;
};

/// A function's head, and the objects that its body can name: parameters, arrays, and the sizes of the grid.
class c_function {
 public:
  /// Throws a rejection if the function needs what the language lacks.
  c_function(const entry& described, compiler::loop_code& loop, c_file& file);

  /// The whole text, round these statements.
  std::string text(const std::string& body, const std::string& launch_bounds) const;
  std::string return_statement() const;

  /// The origin of an access. Null for the argument block.
  const c_object* object_at(const llvm::Value& origin) const;
  c_expression scalar(int number, unsigned bits) const;
  c_expression in_block(std::int64_t offset, unsigned bits) const;

  const name_scope& names() const { return names_; }

 private:
  using accesses = std::vector<compiler::memory_access>;

  void add_table(llvm::GlobalVariable& table, const accesses& uses);
  void add_array(const llvm::Value& array, const accesses& uses);
  void add_parameter(const module::parameter& parameter, const accesses& uses);
  std::optional<std::size_t> slot_of(const llvm::Value& origin) const;
  std::size_t slot_of(int source) const;
  bool lies_in_shared_array(const module::parameter& parameter) const;
  std::string head(const std::string& launch_bounds) const;

  const entry& described_;
  compiler::loop_code& loop_;
  c_file& file_;
  std::string name_;
  name_scope names_;
  std::vector<c_object> slots_;     ///< the parameters, then any result
  std::vector<std::string> sizes_;  ///< the name of each parameter's size, if one follows it
  std::map<const llvm::Value*, c_object> arrays_;
  std::vector<std::string> parameters_;
  std::string declarations_;
  std::string shared_end_;
};

}  // namespace ferry::frontend
