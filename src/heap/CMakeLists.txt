# It has no sanitizers: it runs before theirs are ready, and steps aside when it finds one.
add_library(ferry_heap SHARED
  activation.cpp
  address_map.cpp
  arenas.cpp
  callers.cpp
  chunks.cpp
  entry.cpp
  gaps.cpp
  globals.cpp
  hooks.cpp
  large_blocks.cpp
  next_function.cpp
  segments.cpp
  slabs.cpp
  small_blocks.cpp
  spans.cpp
  wrappers/clocks.cpp
  wrappers/environment.cpp
  wrappers/libraries.cpp
  wrappers/malloc.cpp
  wrappers/mappings.cpp
  wrappers/new.cpp
  wrappers/signals.cpp
  wrappers/system_calls.cpp
  wrappers/threads.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ferry_heap PROPERTIES
  OUTPUT_NAME ferry-heap SOVERSION 1 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD_BATCH_SIZE 0 LINK_DEPENDS ${exports})
# It is optimised in every kind of build, since it stands in for libc. The compiler must not assume what malloc does.
target_compile_options(ferry_heap PRIVATE
  -O2 -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free -fno-plt -fsized-deallocation
  -ftls-model=initial-exec -U_FORTIFY_SOURCE)
target_link_libraries(ferry_heap PRIVATE ferry_internal Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(ferry_heap PRIVATE LINKER:-z,nodelete,-z,now,--no-undefined -Xlinker --version-script=${exports})

# Link options come before all libraries, so the loader looks here first. ferry-config.cmake has the same target.
add_library(ferry_heap_first INTERFACE)
add_library(ferry::heap ALIAS ferry_heap_first)
target_link_libraries(ferry_heap_first INTERFACE ferry_heap)
target_link_options(ferry_heap_first INTERFACE LINKER:--push-state,--no-as-needed,$<TARGET_FILE:ferry_heap>,--pop-state)
