// A loop whose helper is in another file, against the same loop with its helper in sight.

#include "bodies.hpp"
#include "bodies_helper.hpp"
#include "harness.hpp"

void compare_helper_files(bool is_small) {
  const int count = is_small ? 1 << 10 : 1 << 26;
  const std::vector<float> starts = harness::random_floats(count, 0.1F, 0.9F, 4);
  const std::vector<float> rates = harness::random_floats(count, 2, 3, 5);
  std::vector<float> ours(count);
  std::vector<float> theirs(count);
  harness::compare("helper in another file (one file)", harness::waiting_for([&] {
                     ferry::parallel_for(0, count, [&](int i) { ours[i] = settled_elsewhere(starts[i], rates[i]); });
                   }),
                   harness::waiting_for([&] {
                     ferry::parallel_for(0, count, [&](int i) { theirs[i] = settled_here(starts[i], rates[i]); });
                   }));
  std::vector<float> serial(count);
  for (int i = 0; i < count; ++i) serial[i] = settled_here(starts[i], rates[i]);
  harness::require_close(ours, serial);
  harness::require_close(theirs, serial);
}
