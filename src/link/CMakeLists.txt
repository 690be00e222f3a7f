add_executable(ferry_link finish_loops.cpp find_units.cpp linker_command.cpp main.cpp merge_units.cpp write_object.cpp)
set(folder ${PROJECT_BINARY_DIR}/lib/ferry/link)
set_target_properties(ferry_link PROPERTIES OUTPUT_NAME ld RUNTIME_OUTPUT_DIRECTORY $<1:${folder}>)
target_link_libraries(ferry_link PRIVATE ferry_embedding ferry_toolchain LLVM)

# With -B and this folder, Clang runs the link step in place of the linker that -fuse-ld names.
file(MAKE_DIRECTORY ${folder})
foreach(linker bfd gold lld lld-${FERRY_CLANG_VERSION} mold)
  file(CREATE_LINK ld ${folder}/ld.${linker} SYMBOLIC)
endforeach()

# ferry-config.cmake has the same target.
add_library(ferry_link_step INTERFACE)
add_library(ferry::link_step ALIAS ferry_link_step)
target_link_options(ferry_link_step INTERFACE -B${folder})
set_target_properties(ferry_link_step PROPERTIES INTERFACE_LINK_DEPENDS ${folder}/ld)
add_dependencies(ferry_link_step ferry_link)
