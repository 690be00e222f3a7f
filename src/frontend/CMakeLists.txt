add_executable(ferry_compile
  clang/compile_entry.cpp
  clang/describe_signature.cpp
  clang/entry.cpp
  clang/generated_code.cpp
  clang/opencl_builtins.cpp
  clang/options.cpp
  clang/rejection.cpp
  clang/roles.cpp
  clang/unit.cpp
  cpp/cpp.cpp
  cpp/cpp_names.cpp
  cpp/generated_loop.cpp
  cpp/generic_templates.cpp
  cpp/template_kernels.cpp
  cuda/cuda_arithmetic.cpp
  cuda/cuda_entry.cpp
  cuda/cuda_source.cpp
  cuda/cuda_warps.cpp
  cuda/divergence.cpp
  cuda/host_declarations.cpp
  cuda/lockstep.cpp
  host/host_library.cpp
  llvm_ir/llvm_ir.cpp
  main.cpp
  opencl_c/extensions.cpp
  opencl_c/guarded_builtins.cpp
  opencl_c/library_builtins.cpp
  opencl_c/lowered_opencl_c.cpp
  opencl_c/opencl_c.cpp
  opencl_c/opencl_footprints.cpp
  translate/c_control.cpp
  translate/c_expression.cpp
  translate/c_function.cpp
  translate/c_memory.cpp
  translate/c_names.cpp
  translate/c_operations.cpp
  translate/c_statements.cpp
  translate/c_target.cpp
  translate/c_values.cpp
  translate/c_variables.cpp
  translate/source_names.cpp
  translate/translate.cpp)
set_target_properties(ferry_compile PROPERTIES OUTPUT_NAME ferry-compile)
target_precompile_headers(ferry_compile PRIVATE
  <clang/Frontend/CompilerInstance.h> <clang/Sema/Sema.h> <fmt/format.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
foreach(part basics conversions groups integers language reals vectors)
  ferry_embed(ferry_compile ${part}_builtins cpp/builtins/${part}.clcpp)
endforeach()
foreach(part language maths threads vectors warps)
  ferry_embed(ferry_compile cuda_${part} cuda/library/${part}.cu)
endforeach()
ferry_embed(ferry_compile guarded_prelude opencl_c/guarded.cl)

# Linked statically and at a fixed address, it starts in half the time.
set(clang_parts CodeGen Frontend Driver Parse Serialization Sema Edit Analysis ASTMatchers APINotes AST Lex Basic Support)
if(LLVM_VERSION_MAJOR GREATER_EQUAL 22)
  list(APPEND clang_parts AnalysisLifetimeSafety Options)
  set(newer_llvm_parts dtlto)
endif()
list(TRANSFORM clang_parts REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
llvm_map_components_to_libnames(llvm_parts
  asmparser bitreader coverage frontenddriver frontendhlsl frontendopenmp linker option passes windowsdriver
  debuginfodwarf lto x86asmparser x86codegen ${newer_llvm_parts})
set(lld_parts ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a)
target_link_libraries(ferry_compile PRIVATE ferry_compiler ferry_toolchain ${clang_parts} ${lld_parts} ${llvm_parts})
target_link_options(ferry_compile PRIVATE -no-pie LINKER:--gc-sections,--as-needed)

# lld starts each target that LLVM has. With x86 in the others' place, their 50 MB stay out.
foreach(target ${LLVM_TARGETS_TO_BUILD})
  foreach(part AsmParser AsmPrinter Target TargetInfo TargetMC)
    if(NOT target STREQUAL X86)
      target_link_options(ferry_compile PRIVATE LINKER:--defsym=LLVMInitialize${target}${part}=LLVMInitializeX86${part})
    endif()
  endforeach()
endforeach()

# Clang's own headers, such as stddef.h and opencl-c-base.h.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ferry)
file(CREATE_LINK ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR} ${PROJECT_BINARY_DIR}/lib/ferry/clang SYMBOLIC)
