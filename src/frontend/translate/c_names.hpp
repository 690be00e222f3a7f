#pragma once

#include <map>
#include <set>
#include <string>

#include "module/signature.hpp"

namespace ferry::frontend {

/// Readable identifiers that are apart from each other, and from the words of OpenCL C and CUDA.
class name_scope {
 public:
  /// `sort_256_int` for `sort<256, int>`.
  std::string add(std::string_view cpp_name);

  /// For parameters or members, which may hide a builtin.
  name_scope inner() const;

 private:
  std::set<std::string> taken_;
  bool is_inner_ = false;
};

/// Spells types in OpenCL C or CUDA, and declares those that it lacks.
class c_types {
 public:
  c_types(bool for_cuda, name_scope& names) : for_cuda_(for_cuda), names_(names) {}

  std::string operator()(const module::value_type& type);

  /// Those of a struct, in order. Empty if it is declared as bytes.
  static std::vector<std::string> member_names(const module::value_type& type);
  /// What follows a vector to give one of its lanes.
  std::string lane(const module::value_type& vector, std::int64_t number) const;

  const std::string& declarations() const { return declarations_; }
  bool uses_double() const { return uses_double_; }

 private:
  bool is_native(const module::value_type& vector) const;
  std::string record(const std::string& name, const module::value_type& type, const std::string& members);

  bool for_cuda_;
  name_scope& names_;
  std::map<std::pair<std::string, std::string>, std::string> records_;
  std::string declarations_;
  bool uses_double_ = false;
};

}  // namespace ferry::frontend
