// A manifest is refused, or its footprints can be worked out and it is written back the same.

#include <cassert>
#include <stdexcept>

#include "runtime/call/footprint_solver.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace ferry;
  module::module code;
  try {
    code = module::parse({bytes, size});
  } catch (const std::runtime_error&) {
    return 0;
  }
  const std::string written = module::serialize(code);
  assert(module::serialize(module::parse(written)) == written);
  const std::vector<std::uint64_t> scalars(code.scalars.size(), 3);
  runtime::footprint_solver found(runtime::to_intervals({.count = {100, 1, 1}}), scalars);
  for (const module::buffer& buffer : code.buffers) {
    found.overwritten(buffer);
    for (const module::access& access : buffer.accesses) found.footprint_of(access);
  }
  return 0;
}
