#include <gtest/gtest.h>

#include <cstdio>
#include <ferry/ferry.hpp>

int main(int count, char** arguments) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&count, arguments);
  try {
    const ferry::device device;
    std::printf("device: %s (%s)\n", device.id().c_str(), device.name().c_str());
  } catch (const ferry::device_error& missing) {
    std::printf("%s\n", missing.what());
    return skipped;
  }
  return RUN_ALL_TESTS();
}
