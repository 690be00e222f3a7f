#include <gtest/gtest.h>

#include "backends/opencl/device_rank.hpp"

namespace {

TEST(DeviceRank, FollowsTheSpeedsOfRealDevices) {
  using ferry::runtime::rank_of;
  const auto server_cpu = rank_of({false, false, 0x8086, 224, 3800});
  const auto iris_xe = rank_of({true, false, 0x8086, 96, 1450});
  const auto radeon_6500 = rank_of({true, true, 0x1002, 8, 2800});
  const auto arc_a750 = rank_of({true, true, 0x8086, 448, 2400});
  const auto geforce_4090 = rank_of({true, true, 0x10de, 128, 2520});
  EXPECT_LT(server_cpu, iris_xe);
  EXPECT_LT(iris_xe, radeon_6500);
  EXPECT_LT(radeon_6500, arc_a750);
  EXPECT_LT(arc_a750, geforce_4090);
}

}  // namespace
