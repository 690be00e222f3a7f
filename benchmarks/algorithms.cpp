// Ferry's algorithms on an NVIDIA GPU beside CUB. Usage: benchmark_algorithms [DEVICE...]

#include "cub_peers.hpp"
#include "cuda_peers.hpp"
#include "harness.hpp"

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

}  // namespace

int main(int words, char** arguments) {
  return harness::run({arguments, static_cast<std::size_t>(words)}, {"cuda", "opencl"}, [] {
    const twin in(harness::random_integers(count));
    twin first;
    twin second;
    scans(in, first, second);
    sorts(in, first, second);
  });
}
