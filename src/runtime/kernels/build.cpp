#include "runtime/kernels/build.hpp"

#include "support/disk_cache.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {

std::unique_ptr<program> load_or_build(device_state& device, const std::string& source, const build_options& options,
                                       const label& what) {
  const trace_event event;
  backend& driver = device.driver();
  const disk_cache cache;
  const std::string key = disk_cache::key(driver.compiler_identity(options), source);
  std::optional<std::string> cached = cache.read(key);
  // Processes take turns, since PoCL crashes if two build one source at once.
  const std::shared_ptr<void> turn = cached ? nullptr : cache.lock(key);
  if (!cached) cached = cache.read(key);
  if (cached) {
    if (auto loaded = driver.load(*cached, options)) {
      event.finish(device.id(), "load from cache", what, cached->size(), "bytes");
      return loaded;
    }
  }
  std::unique_ptr<program> built = driver.build(source, options);
  ++totals().builds;
  const std::string binary = built->binary();
  cache.write(key, binary);
  event.finish(device.id(), "build", what, binary.size(), "bytes");
  return built;
}

}  // namespace ferry::runtime
