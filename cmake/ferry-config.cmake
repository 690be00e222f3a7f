get_filename_component(ferry_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET ferry::ferry)
  add_library(ferry::ferry SHARED IMPORTED)
  set_target_properties(ferry::ferry PROPERTIES
    IMPORTED_LOCATION "${ferry_PREFIX}/lib/libferry.so.1"
    INTERFACE_INCLUDE_DIRECTORIES "${ferry_PREFIX}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20)
  # Link options come before all libraries, so the loader looks in the heap first.
  add_library(ferry::heap SHARED IMPORTED)
  set_target_properties(ferry::heap PROPERTIES
    IMPORTED_LOCATION "${ferry_PREFIX}/lib/libferry-heap.so.1"
    INTERFACE_LINK_OPTIONS "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:ferry::heap>,--pop-state")
  add_library(ferry::link_step INTERFACE IMPORTED)
  set_target_properties(ferry::link_step PROPERTIES INTERFACE_LINK_OPTIONS "-B${ferry_PREFIX}/lib/ferry/link")
  add_library(ferry::plugin MODULE IMPORTED)
  set_target_properties(ferry::plugin PROPERTIES IMPORTED_LOCATION "${ferry_PREFIX}/lib/ferry-plugin.so")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/FerryTarget.cmake")
