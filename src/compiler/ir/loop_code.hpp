#pragma once

// One loop on its way from IR to a module.
//
// In the hooks, a call of `ferry.source(n)` is the address of source n, and `ferry.scalar.iN(n)` the value of scalar n.
// Both are pure, and two sources may alias, so LLVM's own passes stay right for captures that overlap.

#include <llvm/IR/Function.h>

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/failures.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/ir/local_arrays.hpp"
#include "module/module.hpp"

namespace ferry::compiler {

/// The host's addresses have no more. Those that stand for an iteration's own memory lie above them.
inline constexpr unsigned host_address_bits = 48;

struct source_entry {
  module::source path;
  int type = none;            ///< of the object or of one element; none for a pointer-free global
  bool has_elements = false;  ///< a container's
  llvm::GlobalValue* global = nullptr;
  bool has_second_name = false;

  bool is_linked() const { return path.kind == module::source_kind::linked; }
  bool is_raw() const { return path.extent == module::extent_kind::unknown; }
};

struct hook {
  module::hook_kind kind = module::hook_kind::iterate;
  llvm::Function* function = nullptr;
  bool runs_for_each_index = false;

  std::string_view name() const { return module::signature_of(kind).name; }
};

class loop_code {
 public:
  explicit loop_code(const loop_description& description);

  static constexpr int root_source = 0;

  const loop_description& description() const { return description_; }
  std::vector<hook>& hooks() { return hooks_; }
  module::module& result() { return result_; }
  const std::vector<llvm::GlobalValue*>& published_globals() const { return published_globals_; }

  const source_entry& source(int number) const { return sources_[number]; }
  int source_for(llvm::GlobalValue& global);
  /// What the pointer, reference or container at `holder` in `parent` leads to.
  int source_behind(int parent, const place& holder);
  int add_linked_source(std::string name);
  int source_of_segments();
  /// The pointers and containers in a source that are read at the call, and so must not change.
  std::vector<byte_range> followed_fields(int source) const;
  /// Says that a linked source reaches this one's bytes too.
  void note_second_name(int source) { sources_[source].has_second_name = true; }
  /// The part of a single object; nothing for a container's elements, whose pointers are links.
  place part_of(int source, std::int64_t offset) const;
  std::string name_of(int source, const place& part) const;

  /// Whether an origin is the memory that a group's items share.
  bool is_group_memory(const llvm::Value& origin) const {
    return is_local_array(origin) || (description_.has_groups() && llvm::isa<llvm::Argument>(origin));
  }

  llvm::Value* address_of(llvm::Function& function, int source) const;
  llvm::Value* value_of(llvm::Function& function, const module::scalar& wanted);

  // Only what the final code uses goes into the manifest. These return numbers there.
  int publish_source(int number);
  int publish_buffer(int source);
  int publish_scalar(int number);
  int publish_site(const llvm::Instruction& at);
  int publish_failure(const llvm::Instruction& at, const failure_cause& cause);
  /// A copy of the site for the array at `offset` in a source. From now on it is the instruction's own.
  int publish_member_site(const llvm::Instruction& at, int source, std::int64_t offset);

 private:
  const loop_description& description_;
  std::vector<hook> hooks_;
  std::vector<source_entry> sources_;
  std::vector<module::scalar> scalars_;
  module::module result_;
  std::map<int, int> published_sources_;
  std::map<int, int> published_scalars_;
  std::map<std::tuple<int, int, std::int64_t>, int> member_sites_;
  std::map<const llvm::Instruction*, int> own_sites_;
  std::vector<llvm::GlobalValue*> published_globals_;
};

std::optional<int> source_number(const llvm::Value& value);
std::optional<int> scalar_number(const llvm::Value& value);

/// Moves the calls that stand for sources and scalars to the entry, one of each.
void gather_parameters(llvm::Function& function);

/// A function with no effects, whose meaning the emitter knows.
llvm::FunctionCallee declare_pure(llvm::Module& module, llvm::StringRef name, llvm::FunctionType* type);

}  // namespace ferry::compiler
