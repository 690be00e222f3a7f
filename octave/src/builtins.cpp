// It is C++17, for the sake of Octave's headers.
#include "builtins.hpp"

#include <octave/interpreter.h>
#include <octave/ov-builtin.h>
#include <octave/symtab.h>

#include <utility>

namespace ferry::ocl {
namespace {

/// Keeps the name and the help of the builtin that it replaces.
class extended_builtin final : public octave_builtin {
 public:
  extended_builtin(const octave_builtin& own, decltype(&construct) extension)
      : octave_builtin(own.function(), own.name(), own.src_file_name(), own.doc_string()), extension_(extension) {}

  octave_value_list execute(octave::tree_evaluator& evaluator, int results, const octave_value_list& given) override {
    for (int k = 0; k < given.length(); ++k) {
      if (given(k).is_string() || given(k).builtin_type() == btyp_unknown)
        return extension_(name(), function(), given, results);
    }
    return octave_builtin::execute(evaluator, results, given);
  }

 private:
  decltype(&construct) extension_;
};

}  // namespace

void extend_builtins(octave::interpreter& interpreter) {
  static bool is_done = false;
  if (std::exchange(is_done, true)) return;
  octave::symbol_table& symbols = interpreter.get_symbol_table();
  const auto numeric_classes = {"double", "single", "int8",   "int16",  "int32",
                                "int64",  "uint8",  "uint16", "uint32", "uint64"};
  for (const char* name : numeric_classes) symbols.add_to_parent_map(std::string("ocl_") + name, {"ocl_matrix"});

  // In `[A; 1, 2]`, Octave asks even the row of host values for a method.
  for (const char* name : numeric_classes) symbols.install_built_in_dispatch("horzcat", name);
  for (const char* name : {"logical", "char", "cell"}) symbols.install_built_in_dispatch("horzcat", name);

  const auto extend = [&](const char* name, decltype(&construct) extension) {
    const octave_value own = symbols.find_built_in_function(name);
    symbols.install_built_in_function(
        name, octave_value(new extended_builtin(dynamic_cast<const octave_builtin&>(own.get_rep()), extension)));
  };
  for (const char* name : {"zeros", "ones", "eye", "Inf", "inf", "NaN", "nan", "true", "false", "rand", "randn"})
    extend(name, construct);
  for (const char* name : {"eps", "realmax", "realmin", "flintmax", "intmax", "intmin"}) extend(name, limit_of_class);
}

}  // namespace ferry::ocl
