set(CMAKE_UNITY_BUILD OFF)
find_package(OpenCL REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(benchmark_cpu cpu.cpp)
ferry_target(benchmark_cpu)
target_compile_options(benchmark_cpu PRIVATE -O3 -march=native)
target_link_libraries(benchmark_cpu PRIVATE ferry_warnings OpenMP::OpenMP_CXX)

add_executable(benchmark_boost_compute boost_compute.cpp)
ferry_target(benchmark_boost_compute)
target_compile_options(benchmark_boost_compute PRIVATE -march=x86-64-v3)
target_compile_definitions(benchmark_boost_compute PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(benchmark_boost_compute PRIVATE ferry_warnings Boost::headers OpenCL::OpenCL)

add_library(benchmark_python_peer MODULE python_peer.cpp)
ferry_target(benchmark_python_peer)
target_compile_options(benchmark_python_peer PRIVATE -march=x86-64-v3)
target_link_libraries(benchmark_python_peer PRIVATE ferry_warnings)

add_library(benchmark_allocation_objects OBJECT allocation.cpp)
target_link_libraries(benchmark_allocation_objects PUBLIC ferry_warnings Threads::Threads)
target_compile_options(benchmark_allocation_objects PRIVATE -falign-functions=64) # the same in both executables
add_executable(benchmark_allocation)
add_executable(benchmark_allocation_glibc)
target_link_libraries(benchmark_allocation PRIVATE benchmark_allocation_objects ferry::heap)
target_link_libraries(benchmark_allocation_glibc PRIVATE benchmark_allocation_objects)
add_dependencies(benchmark_allocation benchmark_allocation_glibc)

add_executable(benchmark_updates updates.cpp)
ferry_target(benchmark_updates)
target_link_libraries(benchmark_updates PRIVATE ferry_warnings)

# It calls into the runtime, so it takes the plugin from ferry_target and links the private library.
add_library(benchmark_dependence_objects OBJECT dependence_test.cpp)
ferry_target(benchmark_dependence_objects)
target_link_libraries(benchmark_dependence_objects PRIVATE ferry_internal)
add_executable(benchmark_dependence_test $<TARGET_OBJECTS:benchmark_dependence_objects>)
target_link_libraries(benchmark_dependence_test PRIVATE ferry_private ferry::heap)

add_executable(benchmark_endurance endurance.cpp)
ferry_target(benchmark_endurance)
target_link_libraries(benchmark_endurance PRIVATE ferry_warnings)

if(MPI_CXX_FOUND)
  add_executable(benchmark_cluster cluster.cpp)
  ferry_target(benchmark_cluster)
  target_link_libraries(benchmark_cluster PRIVATE ferry_warnings MPI::MPI_CXX)
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found, so the GPU benchmark, whose peers are CUDA, is left out")
  return()
endif()
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPU that the benchmark's peers are compiled for")
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)

# The peers fuse products with sums, and a device does only where the host's build does.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-march=x86-64-v3>)

add_library(cuda_peers STATIC cub_peers.cu cuda_peers.cu expanded_peers.cu languages.cu thrust_peers.cu tracer_peer.cu)

add_executable(benchmark_gpu gpu.cpp)
ferry_target(benchmark_gpu)
target_compile_definitions(benchmark_gpu PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(benchmark_gpu PRIVATE ferry_warnings cuda_peers OpenCL::OpenCL)

add_executable(benchmark_templates templates.cpp)
ferry_target(benchmark_templates)
target_link_libraries(benchmark_templates PRIVATE ferry_warnings cuda_peers)
add_dependencies(benchmark_templates ferry_compile)

add_executable(benchmark_languages languages.cpp)
target_link_libraries(benchmark_languages PRIVATE ferry_warnings cuda_peers)
ferry_target(benchmark_languages)
add_dependencies(benchmark_languages ferry_compile)

add_executable(benchmark_algorithms algorithms.cpp)
ferry_target(benchmark_algorithms)
target_link_libraries(benchmark_algorithms PRIVATE ferry_warnings cuda_peers)

add_executable(benchmark_memory memory.cpp)
ferry_target(benchmark_memory)
target_link_libraries(benchmark_memory PRIVATE ferry_warnings cuda_peers)

add_executable(benchmark_staying staying.cpp)
ferry_target(benchmark_staying)
target_link_libraries(benchmark_staying PRIVATE ferry_warnings cuda_peers)

set(tracer_sources materials.cpp render.cpp scene.cpp shapes.cpp tree.cpp)
list(TRANSFORM tracer_sources PREPEND ${PROJECT_SOURCE_DIR}/examples/path_tracer/)
add_executable(benchmark_bodies
  bodies_files.cpp bodies_helper.cpp bodies_main.cpp bodies_rows.cpp bodies_search.cpp bodies_tracer.cpp ${tracer_sources})
ferry_target(benchmark_bodies)
set_target_properties(benchmark_bodies PROPERTIES UNITY_BUILD OFF)
target_link_libraries(benchmark_bodies PRIVATE ferry_warnings cuda_peers)

find_package(CUDAToolkit)
if(NOT TARGET CUDA::cublas OR NOT TARGET CUDA::cusparse)
  message(STATUS "cuBLAS or cuSPARSE was not found, so the benchmark of nests is left out")
  return()
endif()
add_library(nest_peers STATIC nest_peers.cu)
target_link_libraries(nest_peers PUBLIC cuda_peers PRIVATE CUDA::cublas CUDA::cusparse)

add_executable(benchmark_nests nests.cpp nests_main.cpp)
ferry_target(benchmark_nests)
target_link_libraries(benchmark_nests PRIVATE ferry_warnings nest_peers)
