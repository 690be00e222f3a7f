// An entry gives what was written or nothing, and what it holds is a compiler's reply or is refused.

#include <cassert>
#include <cstdlib>
#include <fstream>

#include "module/compile_request.hpp"
#include "support/disk_cache.hpp"

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  return setenv("FERRY_CACHE_DIR", "fuzzed-cache", 1);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace ferry;
  if (size == 0) return 0;
  const std::string input(bytes, size);
  const runtime::disk_cache cache;
  const std::string key = runtime::disk_cache::key("compiler", "source");
  cache.write(key, input);
  assert(cache.read(key) == input);
  std::fstream(cache.entries().front().path()).seekp(static_cast<unsigned char>(input[0])) << input;
  assert(cache.read(key).value_or(input) == input);
  try {
    module::decode_reply(input);
  } catch (const std::exception&) {
    return 0;
  }
  return 0;
}
