add_library(ferry_transpile STATIC
  c/arithmetic.cpp
  c/assignments.cpp
  c/builtins.cpp
  c/calls.cpp
  c/conversions.cpp
  c/declarations.cpp
  c/expressions.cpp
  c/frame.cpp
  c/function.cpp
  c/indexing.cpp
  c/integers.cpp
  c/logic.cpp
  c/loop_hooks.cpp
  c/loops.cpp
  c/mixed.cpp
  c/numeric_functions.cpp
  c/primitives.cpp
  c/sequencing.cpp
  c/statements.cpp
  c/unit.cpp
  c/variables.cpp
  code/printer.cpp
  code/tree.cpp
  javascript/expressions.cpp
  javascript/kinds.cpp
  javascript/operators.cpp
  javascript/script.cpp
  javascript/statements.cpp
  names.cpp
  syntax.cpp
  text.cpp
  typed/demands.cpp
  typed/expressions.cpp
  typed/flow.cpp
  typed/joins.cpp
  typed/operations.cpp
  typed/tree.cpp
  typed/types.cpp)
target_link_libraries(ferry_transpile PUBLIC ferry_internal PRIVATE fmt::fmt)
target_precompile_headers(ferry_transpile PRIVATE <algorithm> <functional> <map> <memory> <set> <variant> <fmt/format.h>)
ferry_embed(ferry_transpile c_helpers code/helpers.c.in)
ferry_embed(ferry_transpile c_checks code/checks.c.in)
ferry_embed(ferry_transpile javascript_helpers javascript/helpers.js)
