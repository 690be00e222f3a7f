add_library(ferry_runtime OBJECT
  backends/cuda/cuda_backend.cpp
  backends/cuda/driver_api.cpp
  backends/cuda/nvrtc.cpp
  backends/host/c_compiler.cpp
  backends/host/group_scheduler.cpp
  backends/host/host_backend.cpp
  backends/host/module_backend.cpp
  backends/opencl/opencl_backend.cpp
  backends/opencl/opencl_devices.cpp
  backends/opencl/status.cpp
  binding.cpp
  build.cpp
  call_data.cpp
  child_process.cpp
  device.cpp
  device_loop.cpp
  device_state.cpp
  disk_cache.cpp
  errors.cpp
  failure_flag.cpp
  footprint.cpp
  grid.cpp
  host_loop.cpp
  host_memory.cpp
  host_transfers.cpp
  kept_contents.cpp
  kernel_source.cpp
  loaded_loop.cpp
  memory_pool.cpp
  process.cpp
  range_set.cpp
  registry.cpp
  settings.cpp
  snapshot.cpp
  stager.cpp
  storage.cpp
  storage_api.cpp
  trace.cpp)
target_link_libraries(ferry_runtime
  PUBLIC ferry_module Boost::context fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json OpenCL::OpenCL TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(ferry_runtime PRIVATE CL_TARGET_OPENCL_VERSION=120)
