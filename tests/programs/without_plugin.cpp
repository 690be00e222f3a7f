// What plain g++ can send to a device.
#include <cstdio>
#include <functional>

#include <ferry/ferry.hpp>

int main() {
  try {
    ferry::vector<float> x{3, 1, 2};
    ferry::sort(x, std::greater<>());
    ferry::inclusive_scan(x, x);
    std::printf("%g\n", ferry::reduce(x, 1.0F, std::multiplies<>()));
    x = x + 0.5F * ferry::abs(x);
    std::printf("%g %x %d\n", ferry::sum(x * x), ferry::random::philox(0).words(1).get(0), ferry::stats().launches > 0);
    std::printf("%td\n", ferry::count_if(x, [](float value) { return value > 5; }));
  } catch (const ferry::build_error& refused) {
    std::puts(refused.what());
  }
}
