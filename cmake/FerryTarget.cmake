# ferry_target(TARGET [OFFLOAD]) links Ferry and compiles TARGET's loops for devices. Executables get Ferry's heap too, and
# whatever links TARGET gets the link step. OFFLOAD does what `--offload` does.
function(ferry_target target)
  cmake_parse_arguments(PARSE_ARGV 1 given OFFLOAD "" "")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ferry_target(${target}) does not know '${given_UNPARSED_ARGUMENTS}'. Its one option is OFFLOAD.")
  endif()
  get_target_property(clang ferry::plugin FERRY_CLANG_VERSION)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^${clang}\\.")
    message(FATAL_ERROR
      "ferry_target(${target}) needs Clang ${clang}, but the compiler is "
      "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Configure a new build folder with "
      "-DCMAKE_CXX_COMPILER=clang++-${clang} or ferry-c++, or link ferry::ferry alone to run loops on the host.")
  endif()

  set(plugin $<TARGET_FILE:ferry::plugin>)
  # The loops may call C files too, if the same Clang compiles those.
  math(EXPR next "${clang} + 1")
  set(is_same $<AND:$<VERSION_GREATER_EQUAL:$<C_COMPILER_VERSION>,${clang}>,$<VERSION_LESS:$<C_COMPILER_VERSION>,${next}>>)
  set(is_ours $<OR:$<COMPILE_LANGUAGE:CXX>,$<AND:$<COMPILE_LANG_AND_ID:C,Clang>,${is_same}>>)
  target_compile_options(${target} PRIVATE $<${is_ours}:-fplugin=${plugin}> $<${is_ours}:-fpass-plugin=${plugin}>)
  target_compile_definitions(${target} PRIVATE FERRY_PLUGIN)
  target_compile_features(${target} PRIVATE cxx_std_20)
  if(given_OFFLOAD)
    target_compile_options(${target} PRIVATE $<${is_ours}:-fplugin-arg-ferry-offload>)
    target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:ferry::ferry,INTERFACE_INCLUDE_DIRECTORIES>/ferry/offload)
  endif()
  # The type is that of whatever is being linked, so the heap reaches an executable through any library.
  set(libraries ferry::ferry ferry::link_step $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:ferry::heap>)
  # As a property, so that the caller may use either signature of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})

  # Objects hold what the plugin made, so a new plugin makes them stale. A unity build would lose OBJECT_DEPENDS.
  target_compile_options(${target} PRIVATE $<${is_ours}:-Xclang=-fdepfile-entry=${plugin}>)
  get_target_property(is_imported ferry::plugin IMPORTED)
  if(NOT is_imported)
    add_dependencies(${target} ferry_plugin)
  endif()
endfunction()
