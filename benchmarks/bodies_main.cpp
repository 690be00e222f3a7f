// The command line of benchmark_bodies, which measures linked data, virtual calls, recursion and other files.

#include <string_view>

#include "bodies.hpp"
#include "harness.hpp"

namespace {

constexpr const char* usage = R"(Usage: benchmark_bodies [--small] [PART...]
Runs the named parts, or all, on FERRY_DEVICE. They are tracer, sparse, stencil, helper and tree.
  --small  tiny sizes and no CUDA peer, to check the results
)";

struct part {
  std::string_view name;
  void (*run)(bool is_small);
};

constexpr part parts[] = {{"tracer", compare_path_tracers},
                          {"sparse", compare_sparse_rows},
                          {"stencil", compare_stencil_rows},
                          {"helper", compare_helper_files},
                          {"tree", time_tree_searches}};

}  // namespace

int main(int count, char** arguments) {
  bool is_small = false;
  std::vector<part> chosen;
  for (const std::string_view word : std::span(arguments + 1, arguments + count)) {
    if (word == "--small") {
      is_small = true;
    } else if (const part* named = std::ranges::find(parts, word, &part::name); named != std::end(parts)) {
      chosen.push_back(*named);
    } else {
      std::fputs(usage, stderr);
      return 2;
    }
  }
  if (chosen.empty()) chosen.assign(std::begin(parts), std::end(parts));

  int failures = 0;
  for (const auto& [name, run] : chosen) {
    try {
      run(is_small);
    } catch (const std::exception& problem) {
      std::fprintf(stderr, "%s: %s\n", std::string(name).c_str(), problem.what());
      ++failures;
    }
  }
  return failures == 0 ? 0 : 1;
}
