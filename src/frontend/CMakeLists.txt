find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

add_executable(ferry_compile
  c_names.cpp
  compile_entry.cpp
  cpp.cpp
  cpp_names.cpp
  describe_signature.cpp
  entry.cpp
  generated_code.cpp
  generated_loop.cpp
  guarded_builtins.cpp
  guarded_opencl_c.cpp
  llvm_ir.cpp
  main.cpp
  opencl_builtins.cpp
  opencl_c.cpp
  opencl_footprints.cpp
  options.cpp
  rejection.cpp
  roles.cpp
  template_kernels.cpp
  translate.cpp
  unit.cpp)
set_target_properties(ferry_compile PROPERTIES OUTPUT_NAME ferry-compile)
target_compile_definitions(ferry_compile PRIVATE FERRY_CLANG="${FERRY_CLANG}")
target_precompile_headers(ferry_compile PRIVATE
  <clang/Frontend/CompilerInstance.h> <clang/Sema/Sema.h> <fmt/format.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
foreach(part basics conversions groups integers language reals vectors)
  ferry_embed(ferry_compile ${part}_builtins builtins/${part}.clcpp)
endforeach()
ferry_embed(ferry_compile guarded_prelude builtins/guarded.cl)

# Linked statically and at a fixed address, it starts in half the time.
set(clang_parts CodeGen Frontend Driver Parse Serialization Sema Edit Analysis ASTMatchers APINotes AST Lex Basic Support)
list(TRANSFORM clang_parts REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
llvm_map_components_to_libnames(llvm_parts
  asmparser bitreader coverage frontenddriver frontendhlsl frontendopenmp linker option passes windowsdriver)
target_link_libraries(ferry_compile PRIVATE ferry_compiler ${clang_parts} ${llvm_parts})
target_link_options(ferry_compile PRIVATE -no-pie LINKER:--gc-sections,--as-needed)

# Clang's own headers, such as stddef.h and opencl-c-base.h.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ferry)
file(CREATE_LINK ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR} ${PROJECT_BINARY_DIR}/lib/ferry/clang SYMBOLIC)
