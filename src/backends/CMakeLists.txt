add_library(ferry_backends OBJECT
  cuda/cuda_backend.cpp
  cuda/driver_api.cpp
  cuda/nvrtc.cpp
  cuda/replayer.cpp
  cuda/stack_reserve.cpp
  cuda/stream.cpp
  cuda/toolkit.cpp
  host/c_compiler.cpp
  host/exit_gate.cpp
  host/group_scheduler.cpp
  host/host_backend.cpp
  host/host_threads.cpp
  opencl/installed_drivers.cpp
  opencl/loader.cpp
  opencl/opencl_backend.cpp
  opencl/opencl_devices.cpp
  opencl/status.cpp)
target_link_libraries(ferry_backends PUBLIC ferry_support Boost::context PRIVATE TBB::tbb)
target_include_directories(ferry_backends SYSTEM PUBLIC ${OpenCL_INCLUDE_DIR})
target_compile_definitions(ferry_backends PRIVATE CL_TARGET_OPENCL_VERSION=120)

if(FERRY_SANITIZE MATCHES thread) # which cannot see how an uninstrumented oneTBB orders its threads
  set_property(SOURCE host/host_threads.cpp PROPERTY COMPILE_DEFINITIONS FERRY_PLAIN_THREADS)
endif()
