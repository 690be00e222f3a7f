# Two libraries from the same objects. Users' programs link libferry, which exports only the names of include/ferry.
# The command and the bindings need more, and link libferry-private, whose names may change with any build.

function(add_ferry_library target exports)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/${exports})
  add_library(${target} SHARED)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target}
    PUBLIC ferry_sanitizers
    PRIVATE ferry_support ferry_backends ferry_runtime ferry_recorder ferry_loops ferry_algorithms ferry_array
            ferry_cluster ferry_offload ferry_program)
  # Drivers keep threads and exit handlers that point into the library, so it must stay loaded.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  # A process may hold both libraries, and each must keep to its own devices.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  # A fork waits for the library's locks; see src/support/os/fork_gate.hpp.
  foreach(name pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_rwlock_rdlock pthread_rwlock_wrlock
               pthread_rwlock_unlock __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort)
    target_link_options(${target} PRIVATE LINKER:--wrap=${name})
  endforeach()
  if(NOT FERRY_SANITIZE) # whose runtime is in the program
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  target_link_options(${target} PRIVATE -Xlinker --version-script=${exports})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

add_ferry_library(ferry exports.map)
set_target_properties(ferry PROPERTIES SOVERSION 1)
add_library(ferry::ferry ALIAS ferry)
add_dependencies(ferry ferry_heap) # which `ferry c++` and pkg-config name beside it

add_ferry_library(ferry_private private_exports.map)
set_target_properties(ferry_private PROPERTIES OUTPUT_NAME ferry-private)
