// Compiles every loop of the test program that it is linked into, its kernel source, and what the tests before it
// recorded. That needs NVRTC but no GPU.

#include <algorithm>
#include <cstring>
#include <set>

#include "algorithms/skeletons.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "module/spill.hpp"
#include "program/compile.hpp"
#include "program/source_file.hpp"
#include "recorder/recorded_modules.hpp"
#include "source/builtin_sources.hpp"
#include "support/support.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the ends of a section
extern "C" const char __start_ferry_modules[];
extern "C" const char __stop_ferry_modules[];
// NOLINTEND(bugprone-reserved-identifier)

namespace {

using namespace ferry;

std::vector<std::string> all_modules() {
  std::vector<std::string> modules;
  for (const module::module& recorded : recorder::recorded_modules()) modules.push_back(module::serialize(recorded));
  for (const char* text = __start_ferry_modules; text < __stop_ferry_modules; text += std::strlen(text) + 1) {
    if (*text != '\0') modules.emplace_back(text);
  }

  std::vector<module::compile_request> requests{
      source::request_for(TEST_FOLDER "/kernels/templates.clcpp", {}),
      source::request_for(TEST_FOLDER "/kernels/plain.cpp", {}),
      source::request_for(TEST_FOLDER "/kernels/blocks.cu", {}),
      source::request_for(TEST_FOLDER "/kernels/flow.cl", {}),
      {.language = module::source_language::opencl_cpp, .path = "builtins", .text = group_builtins}};
  for (const builtin_kernel& kernel : all_builtin_kernels())
    requests.emplace_back(requests.back()).text = kernel.source();
  for (module::compile_request& request : requests) {
    request.task = module::compile_task::prepare;
    request.is_portable = request.has_warps = true;
    std::ranges::copy(source::compile(request).modules, std::back_inserter(modules));
  }
  return modules;
}

TEST(CudaCompile, EveryKernel) {
  const runtime::cuda::nvrtc& compiler = runtime::cuda::nvrtc::serving(90, {99000});  // any version will do
  const runtime::device_info gpu{.speaks = runtime::language::cuda,
                                 .is_gpu = true,
                                 .features = runtime::nvidia_capabilities,
                                 .largest_group = 1024,
                                 .local_memory = 49152};
  std::set<std::string> sources;
  std::set<std::string> with_narrow_products;
  for (const std::string& text : all_modules()) {
    const module::module code = module::parse(text);
    const runtime::skeleton_maker make = algorithms::skeleton_for(code);
    const auto plain = sources.insert(runtime::device_text(code, make(code, code.rank, gpu), gpu)).first;
    if (code.kind == module::loop_kind::scan && sources.size() % 4 == 0)
      sources.insert(runtime::device_text(code, algorithms::streamed_scan_skeleton(code, 1, gpu), gpu));
    const auto mentions = [&](const char* word) { return code.hooks.functions.find(word) != std::string::npos; };
    if (mentions(" * ") && (mentions("ferry_u8") || mentions("ferry_u16"))) with_narrow_products.insert(*plain);
    const bool has_links = !code.links.empty() || module::spills(code.hooks);
    if (!has_links && !code.has_barriers && sources.size() % 10 != 0) continue;
    const bool stops = sources.size() % 3 != 0;
    sources.insert(runtime::device_text(code, make(code, code.rank, gpu), gpu,
                                        {.checked = std::vector(code.buffers.size(), true),
                                         .is_timed = true,
                                         .locals = 2,
                                         .is_stoppable = stops,
                                         .polls_items = stops}));
  }
  ASSERT_GT(sources.size(), 50U);
  const std::vector<std::string> all(sources.begin(), sources.end());
  parallel_for(device("host"), 0, all.size(), host_only([&](std::size_t k) {
                 try {
                   // An unknown GPU gets PTX, where the instructions that may lose a sum's high bits show.
                   const std::string built = compiler.compile(all[k], with_narrow_products.contains(all[k]) ? 91 : 90);
                   EXPECT_FALSE(built.empty());
                   EXPECT_EQ(std::min(built.find("\tdp2a."), built.find("\tdp4a.")), std::string::npos) << all[k];
                 } catch (const build_error& failed) {
                   ADD_FAILURE() << failed.log() << all[k];
                 }
               }));
}

}  // namespace
