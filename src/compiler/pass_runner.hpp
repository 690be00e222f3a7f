#pragma once

// Runs a loop's passes. After each it writes what FERRY_DUMP asks for, and with FERRY_VERIFY=1 it runs LLVM's verifier.

#include <filesystem>

#include "compiler/passes.hpp"

namespace ferry::compiler {

/// Whether FERRY_VERIFY asks for LLVM's verifier.
bool is_verifying();

/// A fault of the verifier's is a std::logic_error that names the pass, and a failure to write a dump is a
/// module::dump_error.
class pass_runner {
 public:
  /// The loop must have its hooks.
  explicit pass_runner(compilation& unit);

  /// Runs those that are wanted, for one hook.
  void run(std::span<const pass> passes, hook& at);
  /// Runs those that are wanted, for the whole loop.
  void run(std::span<const pass> passes);
  /// Runs one pass, whether it is wanted or not. It works on `hooks`, and is given the first.
  void run(const pass& step, std::span<hook> hooks);
  /// Writes the finished module.
  void dump_manifest();

 private:
  void run_wanted(std::span<const pass> passes, std::span<hook> hooks);
  void dump(const std::string& name, std::string_view text);
  void dump_ir(std::string_view stage, std::span<const hook> hooks, const std::string& comment = {});
  void dump_product(const pass& step, std::span<const hook> hooks);

  compilation& unit_;
  std::filesystem::path folder_;  ///< empty if nothing is dumped
  int dumped_ = 0;
};

}  // namespace ferry::compiler
