find_path(CLBLAST_INCLUDE_DIR clblast_c.h REQUIRED)

add_library(ferry_array OBJECT
  array.cpp
  assign.cpp
  blas.cpp
  complex_math.cpp
  elementwise.cpp
  folds.cpp
  fusion.cpp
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
  variable.cpp
  views.cpp)
target_link_libraries(ferry_array PUBLIC ferry_algorithms ferry_runtime)
target_include_directories(ferry_array SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR})
target_compile_definitions(ferry_array PRIVATE CL_TARGET_OPENCL_VERSION=120)
