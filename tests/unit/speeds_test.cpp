#include "runtime/kernels/speeds.hpp"

#include <gmock/gmock.h>

#include "runtime/devices/device_state.hpp"

namespace {

using namespace ferry::runtime;

TEST(Speeds, SharesFollowTheTimesAfterTheFirst) {
  const device_state slow("slow", {});
  const device_state fast("fast", {});
  const std::array devices{&slow, &fast};
  speeds known;
  for (const double seconds_of_fast : {9.0, 0.25}) {
    EXPECT_THAT(known.split(devices, 1001), testing::ElementsAre(501, 1001));
    known.record(&slow, 500, 1);
    known.record(&fast, 500, seconds_of_fast);
  }
  EXPECT_THAT(known.split(devices, 1000), testing::ElementsAre(200, 1000));
}

}  // namespace
