#include "runtime/kernels/build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "module/dump.hpp"
#include "module/hash.hpp"
#include "support/disk_cache.hpp"
#include "support/os/allocations.hpp"
#include "support/os/driver_signals.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {
namespace {

/// A part of the text's hash tells a loop's variants and schedules apart.
void dump_kernel(const device_state& device, const std::string& source, const label& what) {
  std::string id(device.id());
  std::ranges::replace(id, ':', '_');
  const language speaks = device.info().speaks;
  const std::string name =
      fmt::format("{}.{}.{}.{}", module::dump_name(what.file.empty() ? what.name : what.file, what.line), id,
                  module::hash_of(source).substr(0, 8),
                  speaks == language::cuda     ? "cu"
                  : speaks == language::opencl ? "cl"
                                               : "c");
  try {
    module::write_dump(module::dump_folder() / name, source);
  } catch (const module::dump_error& unwritable) {
    throw argument_error(prefix(what) + unwritable.what());
  }
}

}  // namespace

std::unique_ptr<program> load_or_build(device_state& device, const std::string& source, const build_options& options,
                                       const label& what) {
  obtained_program obtained = obtain_program(device, source, options, what, false);
  if (obtained.was_compiled) ++totals().builds;
  return std::move(obtained.made);
}

obtained_program obtain_program(device_state& device, const std::string& source, const build_options& options,
                                const label& what, bool is_ahead, bool may_divide) {
  // A build ahead with no line only fills the cache, and the call that loads it has one.
  if (!module::dump_folder().empty() && (!is_ahead || what.line != 0)) dump_kernel(device, source, what);
  const library_scope scope;
  const trace_event event;
  backend& driver = device.driver();
  if (may_divide && device.info().runs_on_host_cores && !device.is_host()) let_kernels_divide_by_zero();
  const signal_actions_kept kept(signal_actions_kept::during::build);
  const disk_cache cache;
  const std::string key = disk_cache::key(driver.compiler_identity(options), source);
  std::optional<std::string> cached = cache.read(key);
  // Processes take turns, since PoCL crashes if two build one source at once.
  const std::shared_ptr<void> turn = cached ? nullptr : cache.lock(key);
  if (!cached) cached = cache.read(key);
  if (cached) {
    if (auto loaded = driver.load(*cached, options)) {
      event.finish(device.id(), is_ahead ? "load ahead" : "load from cache", what, cached->size(), "bytes");
      return {std::move(loaded)};
    }
  }
  std::unique_ptr<program> built = driver.build(source, options);
  const std::string binary = built->binary();
  cache.write(key, binary);
  event.finish(device.id(), is_ahead ? "build ahead" : "build", what, binary.size(), "bytes");
  return {std::move(built), true};
}

}  // namespace ferry::runtime
