// Compiles every loop of the test program that it is linked into, which needs NVRTC but no GPU.

#include <algorithm>
#include <cstring>
#include <set>

#include "algorithms/skeletons.hpp"
#include "runtime/backends/cuda/nvrtc.hpp"
#include "support/support.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the ends of a section
extern "C" const char __start_ferry_modules[];
extern "C" const char __stop_ferry_modules[];
// NOLINTEND(bugprone-reserved-identifier)

namespace {

using namespace ferry;

std::size_t rank_of(const module::module& code) {
  const std::string_view text = std::string_view(code.text).substr(code.text.find("FERRY_PARAMETERS"));
  return std::ranges::count(text.substr(0, text.find(')')), ',');
}

TEST(CudaCompile, EveryKernel) {
  try {
    runtime::cuda::compiler_identity();
  } catch (const device_error& missing) {
    GTEST_SKIP() << missing.what();
  }
  const runtime::device_info gpu{
      .speaks = runtime::language::cuda, .is_gpu = true, .has_ptx = true, .largest_group = 1024};
  std::set<std::string> sources;
  for (const char* text = __start_ferry_modules; text < __stop_ferry_modules; text += std::strlen(text) + 1) {
    if (*text == '\0') continue;
    const module::module code = module::parse(text);
    auto make = code.value_size > 0 ? algorithms::reduce_skeleton : algorithms::for_each_skeleton;
    if (code.has_groups) make = algorithms::groups_skeleton;
    sources.insert(runtime::kernel_source(code, make(code, rank_of(code), gpu), gpu, true));
  }
  ASSERT_GT(sources.size(), 50U);
  for (const std::string& source : sources) {
    try {
      EXPECT_FALSE(runtime::cuda::compile(source, 90).empty());
    } catch (const build_error& failed) {
      ADD_FAILURE() << failed.log() << source;
    }
  }
}

}  // namespace
