add_library(ferry_runtime OBJECT
  call/binding.cpp
  call/bound_call.cpp
  call/footprint.cpp
  call/footprint_solver.cpp
  call/loaded_module.cpp
  memory/packed_rows.cpp
  devices/device.cpp
  devices/device_state.cpp
  devices/guards.cpp
  devices/kernel_report.cpp
  devices/memory_pool.cpp
  devices/registry.cpp
  devices/stager.cpp
  devices/watchdog.cpp
  kernels/build.cpp
  kernels/cost_history.cpp
  kernels/device_text.cpp
  kernels/guarded_text.cpp
  kernels/speeds.cpp
  launch/device_call.cpp
  launch/grid.cpp
  launch/host_call.cpp
  launch/placement.cpp
  launch/timed_choice.cpp
  memory/kept_contents.cpp
  memory/resident.cpp
  memory/resident_range.cpp
  memory/resident_set.cpp
  memory/resident_use.cpp
  memory/storage.cpp
  memory/storage_api.cpp
  transfers/call_data.cpp
  transfers/host_transfers.cpp
  transfers/region_copy.cpp
  transfers/snapshot.cpp
  transfers/stream_plan.cpp
  transfers/transfer_plan.cpp)
target_link_libraries(ferry_runtime PUBLIC ferry_backends)

ferry_embed(ferry_runtime reports_prelude kernels/reports.cl)
