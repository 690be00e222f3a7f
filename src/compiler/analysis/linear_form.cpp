#include "compiler/analysis/linear_form.hpp"

#include <llvm/ADT/Hashing.h>

namespace ferry::compiler {
namespace {

using module::none;
using module::operation;

class linearizer {
 public:
  linearizer(const module::expression& nodes, int root) : nodes_(nodes), hashes_(root + 1) {
    for (int k = 0; k <= root; ++k) {
      hashes_[k] = llvm::hash_combine(nodes[k].op, nodes[k].width, nodes[k].value);
      for (const int operand : nodes[k].operands) {
        if (operand != none) hashes_[k] = llvm::hash_combine(hashes_[k], hashes_[operand]);
      }
    }
    add(root, 1);
    for (int dimension = 0; dimension < 3; ++dimension) {
      if (!tangled_[dimension] || form_.strides[dimension] == 0) continue;
      form_.terms[llvm::hash_value(dimension)] = std::exchange(form_.strides[dimension], 0);
    }
  }

  const linear_form& form() const { return form_; }

 private:
  static std::int64_t times(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  }

  void add(int node, std::int64_t factor) {
    const auto& [op, width, value, operands] = nodes_[node];
    const bool in_budget = --budget_ > 0;
    if (op == operation::constant) {
      form_.constant += times(factor, value);
    } else if (op == operation::index) {
      form_.strides[value] += factor;
    } else if (in_budget && op == operation::add) {
      add(operands[0], factor);
      add(operands[1], factor);
    } else if (in_budget && op == operation::multiply && nodes_[operands[0]].op == operation::constant) {
      add(operands[1], times(factor, nodes_[operands[0]].value));
    } else if (in_budget && (op == operation::resize || op == operation::zero_extend) && width >= 32 &&
               nodes_[operands[0]].width >= 32) {
      add(operands[0], factor);
    } else {
      form_.terms[hashes_[node]] += factor;
      for (int dimension = 0; dimension < 3; ++dimension) {
        tangled_[dimension] |= module::contains(nodes_, node, operation::index, dimension);
      }
    }
  }

  const module::expression& nodes_;
  std::vector<std::size_t> hashes_;
  linear_form form_;
  std::array<bool, 3> tangled_{};
  int budget_ = 1024;  // nodes are shared, so a walk can be far longer than the list
};

}  // namespace

std::optional<linear_form> linear_form_of(const module::expression& nodes, int root) {
  if (module::contains(nodes, root, operation::unknown)) return std::nullopt;
  return linearizer(nodes, root).form();
}

}  // namespace ferry::compiler
