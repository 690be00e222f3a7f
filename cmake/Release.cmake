# How the binaries of scripts/release are linked.
set(FERRY_STATIC_LIBSTDCXX "" CACHE FILEPATH "A libstdc++.a that is as new as the one that LLVM was built with")

# The wheel and the Octave package share a process with the system's libstdc++, which may be too old for them. So their
# parts each hide a copy of their own.
foreach(target ferry_compile ferry_private ferry_python)
  target_link_options(${target} PRIVATE -nostdlib++ LINKER:--exclude-libs=libstdc++.a)
  target_link_libraries(${target} PRIVATE ${FERRY_STATIC_LIBSTDCXX})
endforeach()

set_property(TARGET ferry ferry_cli ferry_compile ferry_heap ferry_plugin ferry_private
  PROPERTY INSTALL_RPATH $ORIGIN/../lib $ORIGIN/../lib/ferry/toolchain/lib)
set_property(TARGET ferry_link PROPERTY INSTALL_RPATH $ORIGIN/../toolchain/lib)

foreach(target ferry_heap ferry_runtime ferry_support)
  target_compile_options(${target} PRIVATE --include=${PROJECT_SOURCE_DIR}/src/support/os/old_glibc.hpp)
endforeach()

# Folding equal functions helps to keep the wheel under 50 MB.
target_link_options(ferry_compile PRIVATE LINKER:--icf=all,-O2)
target_link_options(ferry_private PRIVATE LINKER:--gc-sections,--icf=safe,-O2)
