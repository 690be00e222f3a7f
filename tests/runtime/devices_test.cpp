#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <latch>
#include <thread>

#include "support/support.hpp"

namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Devices, EachCanBeFoundByIdAndByName) {
  const std::vector<ferry::device> all = ferry::devices();
  EXPECT_EQ(all.back().id(), "host");
  for (const ferry::device& each : all) {
    EXPECT_EQ(ferry::device(each.id()), each);
    std::string shouted = each.name().substr(1);
    std::ranges::transform(shouted, shouted.begin(), [](unsigned char letter) { return std::toupper(letter); });
    EXPECT_EQ(ferry::device(shouted).name(), each.name());
    EXPECT_GT(each.memory(), 0U);
    EXPECT_FALSE(each.vendor().empty());
  }
}

TEST(Devices, NoMatchListsWhatThereIs) {
  for (const char* selector : {"abacus", "opencl:99", "cuda:x", ""}) {
    EXPECT_THAT([&] { ferry::device{selector}; }, support::throws<ferry::device_error>("host (Host CPU)"));
  }
}

TEST(Devices, AutoIsTheBestGpuOrElseTheHost) {
  const ferry::device best = ferry::devices().front();
  EXPECT_EQ(ferry::device("auto"), best.is_gpu() ? best : ferry::device("host"));
}

TEST(Devices, AScopeSetsTheDefaultOfItsOwnThread) {
  const ferry::device outer;
  std::vector<int> data(4);
  const auto launches = [&] {
    return support::stats_of([&] { ferry::parallel_for(0, 4, [&](int i) { ++data[i]; }); }).launches;
  };
  {
    const ferry::device_scope on(ferry::device("host"));
    EXPECT_EQ(launches(), 0U);
    std::jthread([&] { EXPECT_EQ(ferry::device(), outer); }).join();
  }
  EXPECT_EQ(launches(), support::on_host() ? 0U : 1U);
  EXPECT_THAT(data, Each(2));
}

TEST(Devices, LargeManyThreadsStartOneColdKernel) {
  constexpr int threads = 8;
  std::vector<std::vector<int>> arrays(threads, std::vector<int>(16));
  std::latch start(threads);
  {
    std::vector<std::jthread> running;
    running.reserve(threads);
    for (int t = 0; t < threads; ++t) {
      running.emplace_back([&, t] {
        std::vector<int>& own = arrays[t];
        const ferry::vector<int> step(16, t + 1);
        start.arrive_and_wait();
        for (int round = 0; round < 200; ++round) ferry::parallel_for(0, 16, [&](int i) { own[i] += step[i]; });
      });
    }
  }
  for (int t = 0; t < threads; ++t) EXPECT_THAT(arrays[t], Each(200 * (t + 1)));
}

/// Writes 5 over the first element, with the device's own API.
void write_natively(const ferry::device& device, void* handle) {
  const int five = 5;
  if (device.id().starts_with("opencl")) {
    ASSERT_EQ(clEnqueueWriteBuffer(static_cast<cl_command_queue>(device.native_queue()), static_cast<cl_mem>(handle),
                                   CL_TRUE, 0, sizeof five, &five, 0, nullptr, nullptr),
              CL_SUCCESS);
  } else if (device.id().starts_with("cuda")) {
    using set_words = int(void*, unsigned, std::size_t, void*);
    auto* set = reinterpret_cast<set_words*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemsetD32Async"));
    ASSERT_EQ(set(handle, five, 1, device.native_queue()), 0);
  } else {
    *static_cast<int*>(handle) = five;
  }
}

TEST(Devices, NativeHandlesShareMemoryWithOtherCode) {
  ferry::vector<int> data(2);
  data[1] = 3;
  void* handle = data.native_handle();
  for (const int second : {6, 12}) {
    write_natively(data.device(), handle);
    EXPECT_EQ(data.get(0), 5);
    ferry::parallel_for(0, 2, [&](int i) { data[i] *= 2; });
    EXPECT_THAT(data.to_host(), ElementsAre(10, second));
  }
}

}  // namespace
