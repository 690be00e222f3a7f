// What programs do to CUDA behind Ferry's back, and what its driver does behind theirs. Needs the stand-in for CUDA.

#include <array>
#include <cstdlib>

#include "support/fakes.hpp"
#include "support/support.hpp"

namespace {

using support::fake;

TEST(CudaDriver, AViewMaySpanTheMappingsOfOneRange) {
  alignas(256) static std::array<int, 3 * 256> memory{};
  const auto map = fake<void(void*, void*, std::size_t)>("map");
  map(memory.data(), memory.data(), 1024);
  map(memory.data(), &memory[256], 1024);
  map(&memory[512], &memory[512], 1024);  // a neighbour
  {
    auto both = ferry::view<int>(ferry::device(), &memory[200], 312);
    ferry::parallel_for(0, 312, [&](int i) { both[i] = i; });
    ferry::synchronize();
  }
  EXPECT_EQ(memory[511], 311);
  EXPECT_THAT([] { ferry::view<int>(ferry::device(), &memory[200], 313); },
              support::throws<ferry::argument_error>("1248 bytes"));
}

TEST(CudaDriver, LargeStacksAreGivenBack) {
  const auto stack_bytes = fake<std::size_t()>("stack_bytes");
  const std::size_t before = stack_bytes();
  setenv("FAKE_CUDA", "large-stacks", 1);
  support::expect_as_serial(64, [](int i) { return 3 * i; });
  unsetenv("FAKE_CUDA");
  ferry::synchronize();
  EXPECT_EQ(stack_bytes(), before);
}

void reset_after_a_loop(bool starts_again, bool goes_on) {
  {
    ferry::vector<int> values(100, 1);
    const auto add = [&] { ferry::parallel_for(0, 100, [&](int i) { values[i] += i; }); };
    add();
    ferry::synchronize();
    fake<void(bool)>("reset")(starts_again);
    try {
      if (goes_on) add();
    } catch (const ferry::device_error& refused) {
      std::fputs(refused.what(), stderr);
    }
  }
  std::exit(0);
}

TEST(CudaDriver, AProgramMayEndWithAReset) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const bool starts_again : {false, true}) {
    EXPECT_EXIT(reset_after_a_loop(starts_again, false), testing::ExitedWithCode(0), "^$");
    EXPECT_EXIT(reset_after_a_loop(starts_again, true), testing::ExitedWithCode(0),
                "cudaDeviceReset after Ferry's last");
  }
}

}  // namespace
