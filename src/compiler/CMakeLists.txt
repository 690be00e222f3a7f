add_library(ferry_compiler STATIC
  analysis/alternatives.cpp
  analysis/barriers.cpp
  analysis/buffers.cpp
  analysis/builtin_effects.cpp
  analysis/effects.cpp
  analysis/footprint.cpp
  analysis/hazard.cpp
  analysis/inner_loops.cpp
  analysis/linear_form.cpp
  analysis/partial_results.cpp
  analysis/races.cpp
  analysis/shape.cpp
  analysis/shared_updates.cpp
  analysis/value_flow.cpp
  compile_loop.cpp
  emit/emit_functions.cpp
  emit/hook_frame.cpp
  emit/locate_links.cpp
  emit/memory.cpp
  emit/narrow_products.cpp
  emit/operations.cpp
  emit/split_at_barriers.cpp
  emit/values.cpp
  emit/watch_points.cpp
  flatten/call_graph.cpp
  flatten/flatten.cpp
  flatten/indirect_calls.cpp
  flatten/inliner.cpp
  flatten/parameters.cpp
  flatten/recursion.cpp
  flatten/resolve_pointers.cpp
  flatten/single_loop.cpp
  flatten/spill.cpp
  flatten/split_locals.cpp
  flatten/thread_locals.cpp
  ir/array_steps.cpp
  ir/choices.cpp
  ir/failures.cpp
  ir/layout.cpp
  ir/loop_code.cpp
  ir/markers.cpp
  ir/math_functions.cpp
  ir/optimizer.cpp
  ir/refusal.cpp
  lower/atomic_updates.cpp
  lower/by_value.cpp
  lower/check_support.cpp
  lower/contract_as_host.cpp
  lower/correct_alignments.cpp
  lower/expand_atomics.cpp
  lower/expand_intrinsics.cpp
  lower/expand_memory.cpp
  lower/find_checks.cpp
  lower/find_updates.cpp
  lower/follow_links.cpp
  lower/lower_pointers.cpp
  lower/lower_prints.cpp
  lower/match_update.cpp
  lower/origins.cpp
  lower/points_to.cpp
  lower/scratch.cpp
  lower/set_aside.cpp
  lower/split_aggregates.cpp
  lower/split_coerced_structs.cpp
  lower/split_wide_integers.cpp
  host_machine.cpp
  pass_runner.cpp
  passes.cpp
  print.cpp
  schedule/count_loops.cpp
  schedule/describe_nest.cpp
  schedule/nest_statements.cpp
  schedule/prepare_nest.cpp
  stdlib/known_calls.cpp
  stdlib/memory_calls.cpp
  stdlib/openmp_calls.cpp
  stdlib/x86_intrinsics.cpp)
target_include_directories(ferry_compiler SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(ferry_compiler PUBLIC ferry_module fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
# The plugin makes no machine code, and so must not get this file with others in one unit.
set_source_files_properties(host_machine.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(LLVM_VERSION_MAJOR GREATER_EQUAL 22) # which deprecates calls whose replacements LLVM 19 lacks
  target_compile_options(ferry_compiler PUBLIC -Wno-deprecated-declarations)
endif()
target_precompile_headers(ferry_compiler PRIVATE
  <fmt/format.h> <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>)

foreach(part device_library memory_library)
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${part}.bc)
  add_custom_command(
    OUTPUT ${bitcode}
    COMMAND ${FERRY_CLANG} -std=c++20 -O1 -Xclang -disable-llvm-passes -fno-exceptions -fno-math-errno -ffp-contract=off
            -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/stdlib/${part}.cpp -o ${bitcode}
    DEPENDS stdlib/${part}.cpp
    VERBATIM)
  ferry_embed(ferry_compiler ${part}_bitcode ${bitcode})
endforeach()
