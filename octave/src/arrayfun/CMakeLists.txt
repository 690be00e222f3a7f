target_sources(ferry_octave PRIVATE
  arrayfun.cpp
  builtins.cpp
  calls.cpp
  draws.cpp
  expressions.cpp
  formula.cpp
  kernel.cpp
  limits.cpp
  meaning.cpp
  nodes.cpp
  operations.cpp
  parse_tree.cpp
  ranges.cpp
  statements.cpp
  unit.cpp)
set_source_files_properties(parse_tree.cpp TARGET_DIRECTORY ferry_octave
  PROPERTIES COMPILE_OPTIONS -std=c++17 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(ferry_octave PRIVATE ferry_transpile fmt::fmt)
