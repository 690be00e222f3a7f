find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

add_library(ferry_compiler STATIC
  analysis/barriers.cpp
  analysis/buffers.cpp
  analysis/builtin_effects.cpp
  analysis/effects.cpp
  analysis/footprint.cpp
  analysis/linear_form.cpp
  analysis/races.cpp
  analysis/shape.cpp
  compile_loop.cpp
  emit/emit_functions.cpp
  emit/memory.cpp
  emit/narrow_products.cpp
  emit/operations.cpp
  emit/values.cpp
  layout.cpp
  loop_code.cpp
  lower/by_value.cpp
  lower/check_support.cpp
  lower/choices.cpp
  lower/correct_alignments.cpp
  lower/expand_atomics.cpp
  lower/expand_intrinsics.cpp
  lower/expand_memory.cpp
  lower/failures.cpp
  lower/flatten.cpp
  lower/inliner.cpp
  lower/known_calls.cpp
  lower/lower_pointers.cpp
  lower/lower_prints.cpp
  lower/optimizer.cpp
  lower/origins.cpp
  lower/pointer_refusals.cpp
  lower/resolve_pointers.cpp
  lower/resolve_rows.cpp
  lower/split_aggregates.cpp
  lower/split_locals.cpp
  lower/split_wide_integers.cpp
  math_functions.cpp
  refusal.cpp)
target_include_directories(ferry_compiler SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(ferry_compiler PUBLIC ferry_module fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
target_precompile_headers(ferry_compiler PRIVATE
  <fmt/format.h> <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>)

set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/device_library.bc)
add_custom_command(
  OUTPUT ${bitcode}
  COMMAND ${FERRY_CLANG} -std=c++20 -O1 -Xclang -disable-llvm-passes -fno-exceptions -fno-math-errno -ffp-contract=off
          -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/device_library/device_library.cpp -o ${bitcode}
  DEPENDS device_library/device_library.cpp
  VERBATIM)
ferry_embed(ferry_compiler device_library_bitcode ${bitcode})

# It links neither Clang nor LLVM: the compiler that loads it has both.
add_library(ferry_plugin MODULE
  plugin/ast_plugin.cpp
  plugin/describe_types.cpp
  plugin/host_copy.cpp
  plugin/inspect_body.cpp
  plugin/pass_plugin.cpp)
add_library(ferry::plugin ALIAS ferry_plugin)
set_target_properties(ferry_plugin PROPERTIES OUTPUT_NAME ferry-plugin PREFIX "")
target_link_libraries(ferry_plugin PRIVATE ferry_compiler)
