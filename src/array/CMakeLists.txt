find_path(CLBLAST_INCLUDE_DIR clblast_c.h REQUIRED)
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)
find_path(VKFFT_INCLUDE_DIR vkFFT.h REQUIRED)

add_library(ferry_array OBJECT
  array.cpp
  assign.cpp
  complex_math.cpp
  elementwise.cpp
  extracts.cpp
  folds.cpp
  fusion.cpp
  graph_lock.cpp
  indexing.cpp
  layout.cpp
  matmul.cpp
  node.cpp
  numerics/convolution.cpp
  numerics/curves.cpp
  numerics/einsum.cpp
  numerics/filter.cpp
  numerics/histogram.cpp
  numerics/matrices.cpp
  numerics/moments.cpp
  numerics/norms.cpp
  numerics/padding.cpp
  numerics/parts.cpp
  numerics/quantiles.cpp
  numerics/random.cpp
  numerics/scatter_fold.cpp
  numerics/sets.cpp
  numerics/subscripts.cpp
  real_math.cpp
  reduce.cpp
  saturating_folds.cpp
  saturation.cpp
  scalar.cpp
  scan.cpp
  sort.cpp
  value_range.cpp
  variable.cpp
  views.cpp)
target_sources(ferry_array PRIVATE
  fft/cufft.cpp
  fft/fft.cpp
  fft/kissfft.cpp
  fft/vkfft.cpp
  libraries/blas.cpp
  libraries/cuda_libraries.cpp
  libraries/installed.cpp
  libraries/library_call.cpp
  linalg/cusolver.cpp
  linalg/factorisations.cpp
  linalg/lapack.cpp
  linalg/solutions.cpp
  linalg/stacks.cpp)
# VkFFT only prints kernels, and its 30,000 lines take long to optimise.
set_source_files_properties(fft/vkfft.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ferry_array PUBLIC ferry_algorithms ferry_runtime)
target_include_directories(ferry_array SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR} ${KISSFFT_INCLUDE_DIR} ${VKFFT_INCLUDE_DIR})
target_compile_definitions(ferry_array PRIVATE CL_TARGET_OPENCL_VERSION=120)
