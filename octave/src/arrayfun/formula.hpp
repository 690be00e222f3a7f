// The code of one operation on single numbers. It is written with arrays whose one element is unknown, so the rules of
// OCL matrices make it, and then their graph is turned into a syntax tree.
#pragma once

#include <map>

#include "../matrix.hpp"
#include "nodes.hpp"

namespace ferry::ocl::arrayfun {

class formula {
 public:
  explicit formula(const std::vector<dtype>& types);

  const std::vector<nd::array>& parameters() const { return parameters_; }
  /// The kernel fails unless it holds.
  void require(const nd::array& condition, const std::string& message, const char* identifier = own_failure);
  /// Gives the function.
  syntax finish(const nd::array& result);

 private:
  syntax read(const std::shared_ptr<nd::node>& x);
  syntax read(const nd::array& x) { return read(nd::operand(x).take()); }
  syntax compute(const nd::node& x);

  std::vector<nd::array> parameters_;
  std::vector<std::string> parameter_names_;
  std::map<std::shared_ptr<nd::node>, std::string> variables_;
  statements body_;
};

/// A known number, with the shape of a formula's parameters.
nd::array single_number(const nd::scalar& value);

}  // namespace ferry::ocl::arrayfun
