// Binaries that an earlier plugin built must keep running.
#include <fstream>
#include <span>
#include <sstream>

#include "support/support.hpp"

namespace {

// The module is that of `parallel_for(0, 100, [x, factor](int i) { x[i] *= factor; })`.
TEST(OldModules, FormatOneRuns) {
  if (support::on_host()) GTEST_SKIP() << "the host runs no modules";
  std::ostringstream file;
  file << std::ifstream(TEST_FOLDER "/data/module_format_1.json").rdbuf();
  static const std::string text = file.str();
  static ferry::detail::embedded_module image{text.c_str(), nullptr, nullptr, nullptr};

  std::vector<float> values(101, 3);
  const struct {
    std::span<float> x;
    float factor;
  } closure{values, 0.5F};
  const void* const root = &closure;
  ferry::detail::run_for_each(
      {nullptr, static_cast<const void*>(&root), &image, false, nullptr, {.count = {100, 1, 1}}, {}});

  std::vector<float> expected(100, 1.5F);
  expected.push_back(3);
  EXPECT_EQ(values, expected);
}

}  // namespace
