#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/clang/generated_code.hpp"

namespace ferry::frontend {

/// Leaves the builtins of guarded OpenCL C to the device. The emitter knows only scalars, so a call becomes one for
/// each lane of its result, to a *relay* in the module's text that puts the vectors together again.
class guarded_builtins {
 public:
  /// As a builtin_definer.
  std::optional<std::string> define(generated_code& code, const clang::FunctionDecl& builtin,
                                    const std::string& symbol);

  /// Whether guarded.cl has it, so that it needs nothing of the device.
  static bool is_macro(const generated_code& code, const clang::FunctionDecl& builtin);

  /// The relays that the text calls.
  std::string relays_for(const std::string& text) const;

 private:
  struct relay {
    std::string name;
    std::string text;
  };

  /// Returns the name that generated code calls. The relay takes a lane's number, and then `inputs`.
  std::string add_relay(generated_code& code, clang::QualType result, const std::vector<clang::QualType>& inputs,
                        const std::string& body);
  std::string call_by_lanes(generated_code& code, const clang::FunctionDecl& builtin);
  std::string move_lanes(generated_code& code, const clang::FunctionDecl& builtin);

  std::vector<relay> relays_;
};

}  // namespace ferry::frontend
