#pragma once

// Says which bytes of a type are pointers, and where each container keeps its data and its size. The IR has lost that.

#include <clang/AST/ASTContext.h>

#include <optional>
#include <vector>

#include "compiler/ir/layout.hpp"

namespace ferry::compiler {

/// Turns Clang's types into the table that the LLVM half reads.
class type_describer {
 public:
  type_describer(clang::ASTContext& context, std::vector<type>& types) : context_(context), types_(types) {}

  /// The type's number in the table.
  int describe(clang::QualType given);

 private:
  type describe_new(clang::QualType canonical);
  type describe_pointer(type_kind kind, clang::QualType pointee);
  type describe_record(const clang::RecordDecl& record);
  std::optional<type> describe_library_type(const clang::CXXRecordDecl& record);

  clang::ASTContext& context_;
  std::vector<type>& types_;
  llvm::DenseMap<const clang::Type*, int> numbers_;
};

/// The name by which files that only declare a struct know it. It is empty if no other file can.
std::string shared_name(const clang::RecordDecl& record);

bool is_in_ferry(const clang::Decl& declaration);
/// Whether it is a std::vector or a ferry::vector.
bool is_vector(clang::QualType given);

}  // namespace ferry::compiler
