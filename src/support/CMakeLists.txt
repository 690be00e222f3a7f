add_library(ferry_support OBJECT
  disk_cache.cpp
  errors.cpp
  installation.cpp
  label.cpp
  os/allocations.cpp
  os/child_process.cpp
  os/driver_signals.cpp
  os/fork_gate.cpp
  os/host_memory.cpp
  os/imports.cpp
  os/pages.cpp
  os/process.cpp
  os/shared_library.cpp
  os/signals.cpp
  os/source_lines.cpp
  os/thread_masks.cpp
  range_set.cpp
  report.cpp
  report_text.cpp
  settings.cpp
  stats.cpp
  trace.cpp
  unseen_errors.cpp)
target_link_libraries(ferry_support
  PUBLIC ferry_runtime_module Boost::headers fmt::fmt Threads::Threads ${CMAKE_DL_LIBS} PRIVATE nlohmann_json::nlohmann_json)
ferry_embed(ferry_support report_style report.css)
