// Template kernels beside the same kernels expanded by hand. Usage, from the repository's root:
// benchmark_templates [DEVICE...]

#include "expanded_peers.hpp"
#include "harness.hpp"

namespace {

using ferry::grid;
using ferry::program;

/// OpenCL C runs as written, so the peer there is the driver's own work.
template <class First, class Second>
harness::work expanded(const char* name, void (*on_cuda)(void*, int, void*, void*), int items,
                       ferry::vector<First>& first, ferry::vector<Second>& second) {
  if (ferry::device().id().starts_with("cuda")) {
    return harness::waiting_for([=, a = first.native_handle(), b = second.native_handle()] {
      on_cuda(ferry::device().native_queue(), items, a, b);
    });
  }
  return harness::waiting_for([&, items, kernel = program::from_file("benchmarks/expanded.cl").kernel(name)] {
    kernel(grid{{items}, {256}}, first, second);
  });
}

void rsqrt() {
  constexpr int count = 1 << 26;
  const std::vector<float> values = harness::random_floats(count, 0.1F, 100, 1);
  const ferry::vector<double> in(values.begin(), values.end());
  ferry::vector<double> peer_in = in;
  ferry::vector<double> ours(count);
  ferry::vector<double> theirs(count);
  const ferry::kernel kernel = program::from_file("examples/kernels/rsqrt.clcpp").kernel("rsqrt<double, 4>");
  harness::compare("rsqrt<double, 4> (expanded)", harness::waiting_for([&] { kernel(grid{{count}, {256}}, in, ours); }),
                   expanded("rsqrt_double_4", peers::expanded_rsqrt, count, peer_in, theirs));
  harness::require_close(std::vector<float>(ours.cbegin(), ours.cend()),
                         std::vector<float>(theirs.cbegin(), theirs.cend()));
}

void merge_sort() {
  constexpr int count = 1 << 26;
  const std::vector<float> values = harness::random_floats(count, 0, 1e6, 2);
  const ferry::vector<int> unsorted(values.begin(), values.end());
  const ferry::vector<float> unsorted_values(values);
  ferry::vector<int> keys(count);
  ferry::vector<int> peer_keys(count);
  ferry::vector<float> ours(count);
  ferry::vector<float> theirs(count);
  const harness::work shuffle = harness::waiting_for([&] {
    keys = peer_keys = unsorted;
    ours = theirs = unsorted_values;
  });
  const ferry::kernel kernel =
      program::from_file("examples/kernels/merge_sort.clcpp").kernel("mergesort<256, 8, int, float>");
  const harness::work sort = harness::waiting_for([&] { kernel(grid{{count / 8}, {256}}, keys, ours); });
  harness::compare("mergesort<256, 8> (expanded)", sort,
                   expanded("mergesort_256_8_int_float", peers::expanded_sort, count / 8, peer_keys, theirs), 10,
                   shuffle);
  sort();
  if (ours.to_host() != theirs.to_host()) throw std::runtime_error("Ferry's result differs from the peer's");
}

}  // namespace

int main(int count, char** arguments) {
  return harness::run({arguments, static_cast<std::size_t>(count)}, {"cuda", "opencl"}, [] {
    rsqrt();
    merge_sort();
  });
}
