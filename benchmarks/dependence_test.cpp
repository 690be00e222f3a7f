// The time of the dependence test alone, on a call that it has seen and on one that it has not.

#include <chrono>
#include <cstdio>
#include <ferry/parallel_for.hpp>
#include <vector>

#include "runtime/call/bound_call.hpp"

namespace {

namespace detail = ferry::detail;

template <class Body>
void measure(const char* name, int size, const Body& body) {
  const detail::for_each_loop<Body, detail::index_types<int, int>> loop{body};
  const auto side = static_cast<std::uint64_t>(size);
  detail::loop_call call = detail::make_call<false>(nullptr, loop, {.rank = 2, .count = {side, side, 1}}, {});
  const ferry::runtime::bound_call bound(call);
  std::vector<ferry::runtime::buffer_footprint> footprints;
  footprints.reserve(bound.code().buffers.size());
  for (std::size_t k = 0; k < bound.code().buffers.size(); ++k) footprints.push_back(bound.footprint_of(k));

  const ferry::runtime::index_ranges& ranges = bound.ranges_of(0);
  const auto microseconds = [&](int calls, int shrinking) {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < calls; ++k) {
      call.box.count[0] -= shrinking;
      if (shrinking > 0) ranges.is_independent = false;
      ferry::runtime::loaded_module::of(call).dependences()(bound.bound(), footprints, {&ranges, footprints.size()},
                                                            nullptr, call);
    }
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  const double warm = microseconds(1'000'000, 0);
  std::printf("dependence test, %-24s %.3f us warm, %.1f us with new sizes\n", name, warm, microseconds(size / 2, 1));
}

}  // namespace

int main() {
  int size = 1000;
  int pitch = size + 2;
  std::vector<std::vector<float>> all(12, std::vector<float>(static_cast<std::size_t>(pitch) * pitch));
  const auto field = [&](int k) { return all[k].data() + pitch + 1; };
  float *a = field(0), *b = field(1), *c = field(2), *d = field(3), *e = field(4), *f = field(5);
  float *g = field(6), *h = field(7), *w = field(8), *x = field(9), *y = field(10), *z = field(11);
  measure("a stencil:", size, [&](int row, int column) {
    const int at = row * pitch + column;
    b[at] = a[at - 1] + a[at + 1] + a[at - pitch] + a[at + pitch];
  });
  measure("12 arrays, 4 written:", size, [&](int row, int column) {
    const int at = row * pitch + column;
    w[at] += a[at] * b[at + 1], x[at] += c[at] * d[at + pitch];
    y[at] += e[at] * f[at - 1], z[at] += g[at] * h[at - pitch];
  });
  measure("red-black, in place:", size, [&](int row, int column) {
    const int at = row * pitch + column;
    if ((row + column) % 2 == 0) a[at] = a[at - 1] + a[at + 1] + a[at - pitch] + a[at + pitch];
  });
}
