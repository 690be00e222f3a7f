add_library(ferry_runtime OBJECT
  backends/cuda/cuda_backend.cpp
  backends/cuda/driver_api.cpp
  backends/cuda/nvrtc.cpp
  backends/host/c_compiler.cpp
  backends/host/group_scheduler.cpp
  backends/host/host_backend.cpp
  backends/host/host_threads.cpp
  backends/opencl/opencl_backend.cpp
  backends/opencl/opencl_devices.cpp
  backends/opencl/status.cpp
  binding.cpp
  bound_loop.cpp
  build.cpp
  call_data.cpp
  child_process.cpp
  device.cpp
  device_loop.cpp
  device_state.cpp
  device_text.cpp
  disk_cache.cpp
  errors.cpp
  footprint.cpp
  grid.cpp
  guarded_text.cpp
  guards.cpp
  host_loop.cpp
  host_memory.cpp
  kept_contents.cpp
  kernel_report.cpp
  label.cpp
  loaded_loop.cpp
  memory_pool.cpp
  placement/cost_history.cpp
  placement/placement.cpp
  placement/speeds.cpp
  placement/timed_choice.cpp
  process.cpp
  range_set.cpp
  reach.cpp
  registry.cpp
  residency/resident.cpp
  residency/resident_range.cpp
  residency/resident_set.cpp
  residency/resident_use.cpp
  settings.cpp
  stats.cpp
  storage.cpp
  storage_api.cpp
  trace.cpp
  transfers/host_transfers.cpp
  transfers/packed_rows.cpp
  transfers/region_copy.cpp
  transfers/snapshot.cpp
  transfers/stager.cpp
  transfers/stream_plan.cpp
  transfers/transfer_plan.cpp
  watchdog.cpp)
target_link_libraries(ferry_runtime
  PUBLIC ferry_runtime_module Boost::context fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json OpenCL::OpenCL TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(ferry_runtime PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_precompile_headers(ferry_runtime PRIVATE
  <algorithm> <atomic> <functional> <map> <memory> <mutex> <optional> <span> <vector> <fmt/format.h>)

ferry_embed(ferry_runtime reports_prelude reports.cl)

if(FERRY_SANITIZE MATCHES thread) # which cannot see how an uninstrumented oneTBB orders its threads
  set_property(SOURCE backends/host/host_threads.cpp PROPERTY COMPILE_DEFINITIONS FERRY_PLAIN_THREADS)
endif()
