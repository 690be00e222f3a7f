// Ferry's algorithms on an NVIDIA GPU beside CUB and Thrust. Usage: benchmark_algorithms [DEVICE...]

#include "cub_peers.hpp"
#include "cuda_peers.hpp"
#include "harness.hpp"
#include "thrust_peers.hpp"

namespace {

using harness::compare;
using harness::waiting_for;

constexpr int count = 1 << 28;

/// The same elements, for Ferry and for CUB.
struct twin {
  twin() : ours(count), theirs(count) {}
  explicit twin(const std::vector<int>& values) : ours(values), theirs(values) {}

  void require_same(std::ptrdiff_t length = count, std::ptrdiff_t their_length = count) const {
    const std::vector<int> a = ours.to_host();
    const std::vector<int> b = theirs.to_host();
    if (length != their_length || !std::equal(a.begin(), a.begin() + length, b.begin()))
      throw std::runtime_error("Ferry's result differs from the peer's");
  }

  ferry::vector<int> ours;
  peers::array<int> theirs;
};

/// Prints how much more of the GPU's memory is taken after the work, in multiples of its input. Each call has longer
/// vectors than the last, so that it cannot reuse what that one left in Ferry's pool.
void show_scratch(const char* name, int inputs, void (*work)(ferry::vector<int>&, ferry::vector<int>&)) {
  static std::size_t length = count;
  length += 1 << 16;
  ferry::vector<int> x(1 << 16);
  ferry::vector<int> y(1 << 16);
  work(x, y);  // builds
  x = ferry::vector<int>(length);
  y = ferry::vector<int>(length);
  ferry::synchronize();
  const std::size_t before = peers::free_memory();
  work(x, y);
  ferry::synchronize();
  const auto taken = static_cast<double>(static_cast<std::int64_t>(before - peers::free_memory()));
  std::printf("%-9s %-36s scratch %.3f\n", ferry::device().id().c_str(), name,
              taken / static_cast<double>(inputs * length * sizeof(int)));
}

void scratch() {
  show_scratch("sum((x-y)*(x-y))", 1, [](auto& x, auto& y) { ferry::sum((x - y) * (x - y)); });
  show_scratch("x = x + 7*y", 1, [](auto& x, auto& y) { x = x + 7 * y; });
  show_scratch("radix sort of keys", 1, [](auto& x, auto& /*y*/) { ferry::sort(x); });
  show_scratch("radix sort of pairs", 2, [](auto& x, auto& y) { ferry::sort_by_key(x, y); });
  show_scratch("merge sort", 1, [](auto& x, auto& /*y*/) { ferry::sort(x, [](int a, int b) { return a < b; }); });
}

void expressions() {
  const std::vector<float> first = harness::random_floats(count, 0, 1, 1);
  const std::vector<float> second = harness::random_floats(count, 0, 1, 2);
  const ferry::vector<float> x(first);
  const ferry::vector<float> y(second);
  ferry::vector<float> z(count);
  const peers::array<float> peer_x(first);
  const peers::array<float> peer_y(second);
  const peers::array<float> peer_z(count);
  std::array<float, 1> ours{};
  std::array<float, 1> theirs{};
  compare(
      "reduce (CUB)", [&] { ours[0] = ferry::reduce(x, 0.0F); },
      [&] { theirs[0] = peers::cub_sum(peer_x.data(), count); });
  harness::require_close(ours, theirs);
  compare(
      "sum((x-y)*(x-y)) (CUB)", [&] { ours[0] = ferry::sum((x - y) * (x - y)); },
      [&] { theirs[0] = peers::cub_squared_distance(peer_x.data(), peer_y.data(), count); });
  harness::require_close(ours, theirs);
  const auto squares = ferry::zip(x, y) | std::views::transform([](auto pair) {
                         const auto [a, b] = pair;
                         return (a - b) * (a - b);
                       });
  compare(
      "reduce of zip | transform (Thrust)", [&] { ours[0] = ferry::reduce(squares, 0.0F); },
      [&] { theirs[0] = peers::thrust_squared_distance(peer_x.data(), peer_y.data(), count); });
  harness::require_close(ours, theirs);
  compare("z = x + 0.7f*y (CUB)", waiting_for([&] { z = x + 0.7F * y; }),
          [&] { peers::cub_triad(peer_x.data(), peer_y.data(), peer_z.data(), 0.7F, count); });
  harness::require_close(z.to_host(), peer_z.to_host());
}

void scans(const twin& in, twin& out, twin& second) {
  compare("inclusive_scan (CUB)", waiting_for([&] { ferry::inclusive_scan(in.ours, out.ours); }),
          [&] { peers::cub_scan(in.theirs.data(), out.theirs.data(), count); });
  out.require_same();

  std::ptrdiff_t kept = 0;
  int peer_kept = 0;
  compare(
      "copy_if (CUB)",
      [&] { kept = ferry::copy_if(in.ours, out.ours, [](int x) { return (x & 1) != 0; }) - out.ours.begin(); },
      [&] { peer_kept = peers::cub_copy_odd(in.theirs.data(), out.theirs.data(), count); });
  out.require_same(kept, peer_kept);

  const twin keys(harness::runs_of_keys(count));
  compare(
      "unique (CUB)", [&] { kept = ferry::unique(out.ours) - out.ours.begin(); },
      [&] { peer_kept = peers::cub_unique(keys.theirs.data(), out.theirs.data(), count); }, 10,
      waiting_for([&] { out.ours = keys.ours; }));
  ferry::unique(out.ours);
  out.require_same(kept, peer_kept);

  compare(
      "reduce_by_key (CUB)",
      [&] { kept = ferry::reduce_by_key(keys.ours, in.ours, second.ours, out.ours).second - out.ours.begin(); },
      [&] {
        peer_kept = peers::cub_reduce_by_key(keys.theirs.data(), in.theirs.data(), second.theirs.data(),
                                             out.theirs.data(), count);
      });
  out.require_same(kept, peer_kept);
}

void sorts(const twin& in, twin& keys, twin& values) {
  const harness::work shuffle = waiting_for([&] {
    keys.ours = values.ours = in.ours;
    peers::copy_on_device(keys.theirs.data(), in.theirs.data(), count);
  });
  const auto compare_sorts = [&](const char* name, const harness::work& ours, const harness::work& theirs) {
    compare(name, waiting_for(ours), theirs, 3, shuffle);
    ours();
    keys.require_same();
  };
  compare_sorts(
      "radix sort of keys (CUB)", [&] { ferry::sort(keys.ours); },
      [&] { peers::cub_radix_sort(in.theirs.data(), keys.theirs.data(), count); });
  compare_sorts(
      "radix sort of pairs (CUB)", [&] { ferry::sort_by_key(keys.ours, values.ours); },
      [&] {
        peers::cub_radix_sort(in.theirs.data(), keys.theirs.data(), in.theirs.data(), values.theirs.data(), count);
      });
  values.require_same();
  compare_sorts(
      "merge sort (CUB)", [&] { ferry::sort(keys.ours, [](int a, int b) { return a < b; }); },
      [&] { peers::cub_merge_sort(keys.theirs.data(), count); });
}

void partitions(const twin& in, twin& out) {
  const auto is_odd = [](int x) { return (x & 1) != 0; };
  std::ptrdiff_t passing = 0;
  int peer_passing = 0;
  const harness::work restore = waiting_for([&] {
    out.ours = in.ours;
    peers::copy_on_device(out.theirs.data(), in.theirs.data(), count);
  });
  const harness::work ours = waiting_for([&] { passing = ferry::partition(out.ours, is_odd) - out.ours.begin(); });
  const harness::work theirs = [&] { peer_passing = peers::thrust_partition_odd(out.theirs.data(), count); };
  compare("stable_partition (Thrust)", ours, theirs, 10, restore);
  restore();
  ours();
  theirs();
  out.require_same(passing, peer_passing);
  out.require_same();
}

/// Each half of `halves` becomes one sorted range. A third of the elements have partners.
void sets(const twin& in, twin& halves, twin& out) {
  constexpr int half = count / 2;
  ferry::transform(in.ours, halves.ours, [](int x) { return x & (count - 1); });
  const auto left = std::ranges::subrange(halves.ours.begin(), halves.ours.begin() + half);
  const auto right = std::ranges::subrange(left.end(), halves.ours.end());
  ferry::sort(left);
  ferry::sort(right);
  const peers::array<int> sorted(halves.ours.to_host());
  const int* peer_right = sorted.data() + half;
  std::ptrdiff_t kept = 0;
  int peer_kept = 0;
  compare("set_union (Thrust)", waiting_for([&] { kept = ferry::set_union(left, right, out.ours) - out.ours.begin(); }),
          [&] { peer_kept = peers::thrust_union(sorted.data(), peer_right, out.theirs.data(), half); });
  out.require_same(kept, peer_kept);
  compare("set_intersection (Thrust)",
          waiting_for([&] { kept = ferry::set_intersection(left, right, out.ours) - out.ours.begin(); }),
          [&] { peer_kept = peers::thrust_intersection(sorted.data(), peer_right, out.theirs.data(), half); });
  out.require_same(kept, peer_kept);
}

}  // namespace

int main(int words, char** arguments) {
  return harness::run({arguments, static_cast<std::size_t>(words)}, {"cuda", "opencl"}, [] {
    scratch();
    expressions();
    const twin in(harness::random_integers(count));
    twin first;
    twin second;
    scans(in, first, second);
    sorts(in, first, second);
    partitions(in, first);
    sets(in, first, second);
  });
}
