# What the plugin shares with the link step. It needs LLVM, and not Clang.
add_library(ferry_embedding STATIC
  atomic_host_copy.cpp
  escapes.cpp
  host_copy.cpp
  host_passes.cpp
  image_lists.cpp
  loop_image.cpp
  loop_request.cpp
  shifts.cpp
  unit.cpp)
target_link_libraries(ferry_embedding PUBLIC ferry_compiler PRIVATE ${CMAKE_DL_LIBS})

# It links neither Clang nor LLVM: the compiler that loads it has both.
add_library(ferry_plugin MODULE
  ast_plugin.cpp
  describe_file.cpp
  describe_types.cpp
  embed_unit.cpp
  hide_macros.cpp
  inspect_body.cpp
  openmp/closure.cpp
  openmp/directive.cpp
  openmp/hooks.cpp
  openmp/mark_loops.cpp
  openmp/match_folds.cpp
  openmp/offer_loops.cpp
  openmp/regions.cpp
  openmp/unoffered_loops.cpp
  openmp/variables.cpp
  openmp/worksharing_loop.cpp
  pass_plugin.cpp)
add_library(ferry::plugin ALIAS ferry_plugin)
set_target_properties(ferry_plugin PROPERTIES OUTPUT_NAME ferry-plugin PREFIX "" FERRY_CLANG_VERSION ${FERRY_CLANG_VERSION})
target_link_libraries(ferry_plugin PRIVATE ferry_embedding)
