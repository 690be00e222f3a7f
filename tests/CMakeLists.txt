set(CMAKE_UNITY_BUILD_BATCH_SIZE 5) # more would save little, and slow the rebuild after an edit
find_package(GTest REQUIRED)
find_package(OpenCL REQUIRED)
find_package(CUDAToolkit QUIET)
find_program(OCLGRIND oclgrind REQUIRED)

# LLVM's verifier follows each of Ferry's passes: in the plugin here, and in ferry-compile through add_run.
list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env FERRY_VERIFY=1)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_compile_definitions(test_support INTERFACE CL_TARGET_OPENCL_VERSION=120 TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(test_support INTERFACE -ffp-contract=off -UNDEBUG)
target_link_libraries(test_support INTERFACE ferry_internal GTest::gmock OpenCL::OpenCL ${CMAKE_DL_LIBS})

add_library(fake_opencl MODULE support/fake_opencl.cpp support/failing_opencl.cpp)
target_link_libraries(fake_opencl PRIVATE test_support)

# Stand-ins for NVIDIA's driver and compiler. Each has a folder of its own, so that only a test that asks finds it.
add_library(fake_cuda MODULE support/cuda/fake_driver.cpp support/cuda/host_kernels.cpp)
add_library(fake_nvrtc MODULE support/cuda/fake_nvrtc.cpp)
foreach(fake fake_cuda fake_nvrtc)
  target_include_directories(${fake} PRIVATE . ../src)
  target_compile_definitions(${fake} PRIVATE HOST_COMPILER="${CMAKE_CXX_COMPILER}" TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_features(${fake} PRIVATE cxx_std_20)
  target_link_libraries(${fake} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
set(fakes ${CMAKE_CURRENT_BINARY_DIR}/fakes)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${fakes}/driver)
set_target_properties(fake_nvrtc PROPERTIES OUTPUT_NAME nvrtc SUFFIX .so.13 LIBRARY_OUTPUT_DIRECTORY ${fakes}/toolkit/lib)

# The library does not export these parts.
add_executable(unit_tests
  ../src/runtime/call/footprint_solver.cpp ../src/support/range_set.cpp
  ../src/runtime/kernels/cost_history.cpp ../src/runtime/kernels/speeds.cpp
  ../src/runtime/dependences/digit_sums.cpp ../src/runtime/dependences/independence.cpp
  ../src/runtime/dependences/witness.cpp
  ../src/backends/cuda/replayer.cpp ../src/support/stats.cpp unit/replayer_test.cpp
  unit/device_rank_test.cpp
  unit/recent_set_test.cpp unit/cost_history_test.cpp unit/dependences_test.cpp unit/expression_test.cpp
  unit/module_test.cpp unit/range_set_test.cpp unit/speeds_test.cpp unit/tournament_test.cpp)
target_link_libraries(unit_tests PRIVATE test_support ferry_runtime_module fmt::fmt GTest::gtest_main)
if(CUDAToolkit_FOUND)
  target_sources(unit_tests PRIVATE unit/cuda_api_test.cpp)
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
set_target_properties(unit_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
target_compile_options(unit_tests PRIVATE -O0) # which halves the build, here and below
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)

# One suite, built with and without optimisation, for every back end.
set(suite
  loops/arithmetic_test.cpp
  loops/atomics_test.cpp
  loops/captures_test.cpp
  loops/control_flow_test.cpp
  loops/dependences_test.cpp
  loops/indirect_calls_test.cpp
  loops/launch_test.cpp
  loops/libc_test.cpp
  loops/nests_test.cpp
  loops/ranges_test.cpp
  loops/recursion_test.cpp
  loops/reduce_test.cpp
  loops/replay_test.cpp
  loops/scratch_test.cpp
  loops/standard_library_test.cpp
  loops/updates_test.cpp
  memory/checks_test.cpp
  memory/footprints_test.cpp
  memory/rows_test.cpp
  runtime/devices_test.cpp
  runtime/transfers_test.cpp
  runtime/vector_test.cpp
  support/main.cpp)
foreach(level O2 O0)
  add_library(suite_objects_${level} OBJECT ${suite})
  target_link_libraries(suite_objects_${level} PRIVATE test_support)
  target_precompile_headers(suite_objects_${level} PRIVATE <random> <gmock/gmock.h>)
  add_executable(suite_${level} $<TARGET_OBJECTS:suite_objects_${level}>)
  target_link_libraries(suite_${level} PRIVATE test_support ferry ferry::link_step)
  add_dependencies(suite_${level} ferry_compile)
endforeach()
target_sources(suite_objects_O2 PRIVATE
  algorithms/random_test.cpp
  algorithms/reduce_test.cpp
  algorithms/scan_test.cpp
  algorithms/sort_test.cpp
  algorithms/transform_test.cpp
  arrays/axes_test.cpp
  arrays/elementwise_test.cpp
  arrays/expression_test.cpp
  arrays/matrices_test.cpp
  arrays/signal_test.cpp
  arrays/statistics_test.cpp
  arrays/sums_test.cpp
  arrays/tallies_test.cpp
  arrays/views_test.cpp
  guards/overruns_test.cpp
  guards/timeout_test.cpp
  memory/resident_test.cpp
  memory/streaming_test.cpp
  runtime/device_groups_test.cpp
  source/builtins_test.cpp
  source/cpp_kernels_test.cpp
  source/opencl_c_test.cpp)
target_compile_options(suite_objects_O2 PRIVATE -O2)
target_compile_options(suite_objects_O0 PRIVATE -O0 -g)
ferry_target(suite_objects_O2)
ferry_target(suite_objects_O0)

# The same suite, and after it a test that gives NVRTC what the others recorded. That has to look into the library.
add_library(cuda_compile_objects OBJECT runtime/cuda_compile_test.cpp)
target_link_libraries(cuda_compile_objects PRIVATE test_support)
target_compile_options(cuda_compile_objects PRIVATE -O0)
ferry_target(cuda_compile_objects)
add_executable(cuda_compile_suite $<TARGET_OBJECTS:suite_objects_O2> $<TARGET_OBJECTS:cuda_compile_objects>)
target_link_libraries(cuda_compile_suite PRIVATE test_support ferry_private ferry::link_step)
add_dependencies(cuda_compile_suite ferry_compile)

# add_run(NAME COMMAND command... [ENVIRONMENT variables...] [AFTER run] [COST seconds])
# All runs share their caches, and one that is AFTER another finds its kernels built. The costliest start first.
function(add_run name)
  cmake_parse_arguments(PARSE_ARGV 1 run "" "AFTER;COST" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${run_COMMAND} --gtest_brief=1)
  set(environment FERRY_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl-cache
                  FERRY_VERIFY=1 ${run_ENVIRONMENT})
  if(NOT environment MATCHES POCL_WORK_GROUP_SPECIALIZATION)
    list(APPEND environment POCL_WORK_GROUP_SPECIALIZATION=0) # or PoCL compiles a kernel again for each size of group
  endif()
  if(NOT environment MATCHES FERRY_INTERPRET)
    list(APPEND environment FERRY_INTERPRET=0) # or most tests of arrays, which are small, would build no kernel
  endif()
  # The limit is for hangs. scripts/setup puts NVRTC in .venv where there is no toolkit.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" DEPENDS "${run_AFTER}" TIMEOUT 2400
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_append:${PROJECT_SOURCE_DIR}/.venv/nvrtc/nvidia/cu13/lib)
  if(run_COST)
    set_tests_properties(${name} PROPERTIES COST ${run_COST})
  endif()
  if("FERRY_DEVICE=cuda" IN_LIST environment) # any other missing device is a failure
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

# add_suite_run(NAME LEVEL [ONLY patterns] [EXCEPT patterns] [UNDER command...] [options of add_run...])
function(add_suite_run name level)
  cmake_parse_arguments(PARSE_ARGV 2 run "" "ONLY;EXCEPT;AFTER;COST" "ENVIRONMENT;UNDER")
  add_run(${name} COMMAND ${run_UNDER} $<TARGET_FILE:suite_${level}> --gtest_filter=${run_ONLY}-${run_EXCEPT}
    ENVIRONMENT ${run_ENVIRONMENT} AFTER ${run_AFTER} COST ${run_COST})
endfunction()

add_suite_run(host O2 ENVIRONMENT FERRY_DEVICE=host COST 60)
add_suite_run(host_O0 O0 EXCEPT *.Large* ENVIRONMENT FERRY_DEVICE=host AFTER host)
add_suite_run(cuda O2 ENVIRONMENT FERRY_DEVICE=cuda AFTER cuda_copying)
add_suite_run(cuda_schedules O2 ONLY Nests.* ENVIRONMENT FERRY_DEVICE=cuda FERRY_SCHEDULE=each)
add_run(opencl_and_nvrtc COMMAND $<TARGET_FILE:cuda_compile_suite> ENVIRONMENT FERRY_DEVICE=opencl AFTER opencl_copying COST 200)
foreach(device opencl cuda)
  set(copying FERRY_DEVICE=${device} FERRY_ZERO_COPY=0)
  add_suite_run(${device}_copying O2 ENVIRONMENT ${copying} COST 300)
  add_suite_run(${device}_copying_O0 O0 ENVIRONMENT ${copying} AFTER ${device}_copying COST 50)
  foreach(settings FERRY_MEMORY_LIMIT=100K "FERRY_MEMORY_LIMIT=256K;FERRY_CHUNK_SIZE=9K" FERRY_CHUNK_SIZE=50K)
    string(MAKE_C_IDENTIFIER "${device}_${settings}" name)
    add_suite_run(${name} O2 ONLY Streaming.* ENVIRONMENT ${copying} ${settings} AFTER ${device}_copying)
  endforeach()
endforeach()
foreach(device host opencl cuda)
  add_suite_run(${device}_checked O2 ONLY Atomics.*:Captures.*:Check.*:Launch.*:OpenclC.*:Printf.*:Resident.*:Rows.*:SureOverrun.*
    EXCEPT *.Large* ENVIRONMENT FERRY_DEVICE=${device} FERRY_CHECK=1 COST 50)
endforeach()

foreach(device host opencl)
  add_suite_run(${device}_interpreted O2 ONLY Axes.*:Elementwise.*:Expression.*:Indexing.*:Sums.*:Views.* EXCEPT *.Large*
    ENVIRONMENT FERRY_DEVICE=${device} FERRY_INTERPRET=1 AFTER opencl_and_nvrtc)
endforeach()

# PoCL as users have it, on a sample of each shape of kernel.
add_suite_run(opencl_specialized O2 ONLY Launch.*:Ranges.*:Reduce.* EXCEPT *.Large*
  ENVIRONMENT FERRY_DEVICE=opencl POCL_WORK_GROUP_SPECIALIZATION=1 AFTER opencl_copying COST 30)

# Oclgrind calls itself a GPU, so this also runs the skeletons' GPU shapes where there is none.
# Some tests of dependences have real races, or harmless ones.
# Its race detector clears every buffer after each launch, and a small device leaves few idle in the pool.
add_suite_run(oclgrind O2 EXCEPT *.Large*:Races.*:Dependences.InPlace*:Dependences.ACopy*:Streaming.*:DeviceGroup.*:Builtins.*:Timeout*:Guarded*:OpenclC.ManyThreads* ENVIRONMENT FERRY_DEVICE=oclgrind FERRY_ZERO_COPY=0
  UNDER ${OCLGRIND} --check-api --data-races --global-mem-size 2097152 COST 100)
add_suite_run(oclgrind_schedules O2 ONLY Nests.* ENVIRONMENT FERRY_DEVICE=oclgrind FERRY_ZERO_COPY=0 FERRY_SCHEDULE=each
  UNDER ${OCLGRIND} --check-api --data-races --global-mem-size 2097152 COST 50)
set_tests_properties(oclgrind oclgrind_schedules PROPERTIES FAIL_REGULAR_EXPRESSION "Invalid |[Dd]ata race|divergence|OCLGRIND|Oclgrind - ")

# The GPU shapes of what is too large for Oclgrind, or what it cannot run. A GPU has no stack for a group to outgrow, but
# PoCL behind the shim has.
add_suite_run(opencl_as_gpu O2 ONLY *.Large*:Races.*:Dependences.InPlace*:Dependences.ACopy*:DeviceGroup.*:Timeout*
  EXCEPT Launch.LargePrivate*:Rows*:Resid*:Stream*:Arith*:Capt*:*32Bits*:*Blas:Elementwise*:Axes.LargeS*
  ENVIRONMENT FERRY_DEVICE=opencl FAKE_OPENCL=gpu LD_PRELOAD=libfake_opencl.so
              LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_opencl> COST 150)
add_suite_run(opencl_as_gpu_streaming O2 ONLY Streaming.Algorithms:Streaming.Selections
  ENVIRONMENT FERRY_DEVICE=opencl FERRY_ZERO_COPY=0 FERRY_MEMORY_LIMIT=100K FAKE_OPENCL=gpu LD_PRELOAD=libfake_opencl.so
              LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_opencl>)
set_tests_properties(opencl_as_gpu opencl_as_gpu_streaming PROPERTIES FAIL_REGULAR_EXPRESSION "cannot be preloaded")

# These layers stand on skeletons that the suite runs in every shape, so they need fewer runs than it does.
add_executable(forms_suite
  algorithms/forms_test.cpp algorithms/fused_test.cpp algorithms/sets_test.cpp runtime/vector_members_test.cpp support/main.cpp)
target_link_libraries(forms_suite PRIVATE test_support)
target_compile_options(forms_suite PRIVATE -O0)
ferry_target(forms_suite)
foreach(device host opencl cuda)
  add_run(forms_${device} COMMAND $<TARGET_FILE:forms_suite> ENVIRONMENT FERRY_DEVICE=${device} FERRY_ZERO_COPY=0)
endforeach()
# A GPU walks a merge with a skeleton of its own.
add_dependencies(forms_suite fake_opencl)
add_run(forms_opencl_as_gpu COMMAND $<TARGET_FILE:forms_suite> --gtest_filter=Sets.*
  ENVIRONMENT FERRY_DEVICE=opencl FERRY_ZERO_COPY=0 FAKE_OPENCL=gpu LD_PRELOAD=libfake_opencl.so
              LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_opencl>)

add_executable(fault_suite faults/driver_faults_test.cpp faults/small_device_test.cpp
  faults/cuda_driver_test.cpp faults/other_gpus_test.cpp support/main.cpp)
target_link_libraries(fault_suite PRIVATE test_support)
target_compile_options(fault_suite PRIVATE -O0)
ferry_target(fault_suite)
add_dependencies(fault_suite ferry_compile fake_opencl fake_cuda fake_nvrtc)
function(add_fault_run name filter)
  add_run(${name} COMMAND $<TARGET_FILE:fault_suite> --gtest_filter=${filter}
    ENVIRONMENT FERRY_DEVICE=opencl LD_PRELOAD=libfake_opencl.so LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_opencl> ${ARGN})
endfunction()
add_fault_run(faults *DriverFaults.*)
add_fault_run(faults_copying *DriverFaults.* FERRY_ZERO_COPY=0 AFTER faults)
add_fault_run(faults_streaming *DriverFaults.* FERRY_ZERO_COPY=0 FERRY_CHUNK_SIZE=20K AFTER faults)
add_fault_run(small_device SmallDevice.* "FAKE_OPENCL=gpu small")
add_fault_run(few_registers FewRegisters.* "FAKE_OPENCL=gpu few-registers")
add_fault_run(late_allocation LateAllocation.* "FAKE_OPENCL=gpu late-memory")
add_fault_run(narrow_atomics NarrowAtomics.* "FAKE_OPENCL=gpu no-extensions")
add_fault_run(failed_build FailedBuild.* "FAKE_OPENCL=gpu bad-build" FERRY_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/no-cache)
if(NOT FERRY_SANITIZE) # which cannot follow the stand-in from one stack to the next
  # Its kernels are kept apart, since they are not what a real NVRTC of that version makes.
  set(stand_in FERRY_DEVICE=cuda:0 LD_LIBRARY_PATH=${fakes}/driver CUDA_HOME=${fakes}/toolkit FERRY_CACHE_DIR=${fakes}/cache)
  set(run COMMAND $<TARGET_FILE:fault_suite> --gtest_filter=*DriverFaults.*-*OpenclC ENVIRONMENT ${stand_in})
  add_run(faults_cuda ${run})
  add_run(faults_cuda_streaming ${run} FERRY_CHUNK_SIZE=20K)
  add_run(cuda_driver COMMAND $<TARGET_FILE:fault_suite> --gtest_filter=CudaDriver.* ENVIRONMENT ${stand_in})
endif()

add_executable(thread_suite runtime/threads_test.cpp support/main.cpp)
target_link_libraries(thread_suite PRIVATE test_support)
target_compile_options(thread_suite PRIVATE -O0)
ferry_target(thread_suite)
add_dependencies(thread_suite ferry_compile)
function(add_thread_run name)
  add_run(threads_${name} COMMAND $<TARGET_FILE:thread_suite> ENVIRONMENT ${ARGN})
endfunction()
add_thread_run(host FERRY_DEVICE=host)
add_thread_run(opencl FERRY_DEVICE=opencl)
add_thread_run(opencl_streaming FERRY_DEVICE=opencl FERRY_ZERO_COPY=0 FERRY_CHUNK_SIZE=20K)
add_thread_run(cuda FERRY_DEVICE=cuda)

add_executable(staying_suite
  memory/staying_links_test.cpp memory/staying_property_test.cpp memory/staying_test.cpp support/main.cpp)
target_link_libraries(staying_suite PRIVATE test_support)
ferry_target(staying_suite)
add_dependencies(staying_suite fake_opencl)
function(add_staying_run name after)
  add_run(staying_${name} COMMAND $<TARGET_FILE:staying_suite> AFTER "${after}" ENVIRONMENT ${ARGN})
endfunction()
add_staying_run(host "" FERRY_DEVICE=host)
add_staying_run(opencl "" FERRY_DEVICE=opencl)
add_staying_run(copying staying_opencl FERRY_DEVICE=opencl FERRY_ZERO_COPY=0)
add_staying_run(limited staying_copying FERRY_DEVICE=opencl FERRY_ZERO_COPY=0 FERRY_MEMORY_LIMIT=1600K)
add_staying_run(off staying_copying FERRY_DEVICE=opencl FERRY_ZERO_COPY=0 FERRY_LAZY=0)
add_staying_run(auto "" FERRY_DEVICE=auto FERRY_ZERO_COPY=0 FAKE_OPENCL=gpu LD_PRELOAD=libfake_opencl.so
                LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_opencl>)
add_staying_run(cuda "" FERRY_DEVICE=cuda)
set_tests_properties(staying_auto PROPERTIES FAIL_REGULAR_EXPRESSION "cannot be preloaded")

# Most pointers in data need the heap for their bounds, and the suite has none.
add_executable(links_suite memory/links_test.cpp support/main.cpp)
target_link_libraries(links_suite PRIVATE test_support)
ferry_target(links_suite)
foreach(device host opencl cuda)
  set(run COMMAND $<TARGET_FILE:links_suite> ENVIRONMENT FERRY_DEVICE=${device})
  add_run(links_${device} ${run})
  add_run(links_${device}_copying ${run} FERRY_ZERO_COPY=0 AFTER links_${device})
  add_run(links_${device}_checked ${run} FERRY_ZERO_COPY=0 FERRY_CHECK=1)
endforeach()

add_subdirectory(fuzz)
add_subdirectory(passes)
if(NOT FERRY_SANITIZE)
  add_subdirectory(heap)
endif()

find_package(MPI REQUIRED COMPONENTS CXX)
add_executable(cluster_suite mpi/cluster_test.cpp mpi/own_buffers_test.cpp)
target_link_libraries(cluster_suite PRIVATE test_support MPI::MPI_CXX)
ferry_target(cluster_suite)

# For scripts/check-corpus. Oclgrind is built without RTTI.
add_library(access_log MODULE EXCLUDE_FROM_ALL corpus/access_log.cpp)
target_compile_options(access_log PRIVATE -fno-rtti)
target_link_libraries(access_log PRIVATE ferry_internal oclgrind)
