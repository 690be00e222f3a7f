// Ferry's algorithms beside Boost.Compute's, on one OpenCL queue. Usage: benchmark_boost_compute [DEVICE...]

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/reduce_by_key.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/sort_by_key.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/algorithm/unique_copy.hpp>
#include <boost/compute/container/vector.hpp>

#include "harness.hpp"

namespace {

namespace compute = boost::compute;

compute::command_queue queue() {
  return compute::command_queue(static_cast<cl_command_queue>(ferry::device().native_queue()));
}

/// The same elements, for Ferry and for the peer.
template <class T>
struct twin {
  explicit twin(const std::vector<T>& values) : ours(values), theirs(values.size(), queue().get_context()) {
    compute::command_queue shared = queue();
    compute::copy(values.begin(), values.end(), theirs.begin(), shared);
  }

  std::vector<T> theirs_on_host() const {
    compute::command_queue shared = queue();
    std::vector<T> values(theirs.size());
    compute::copy(theirs.begin(), theirs.end(), values.begin(), shared);
    return values;
  }

  void require_same() const {
    if (ours.to_host() != theirs_on_host()) throw std::runtime_error("Ferry's result differs from the peer's");
  }

  ferry::vector<T> ours;
  compute::vector<T> theirs;
};

void compare(
    const std::string& name, const harness::work& ours, const harness::work& theirs, int runs = 3,
    const harness::work& before_each = [] {}) {
  harness::compare(name + " (Boost.Compute)", harness::waiting_for(ours), harness::waiting_for(theirs), runs,
                   harness::waiting_for(before_each));
}

void expressions(std::size_t count, compute::command_queue& on) {
  twin x(harness::random_floats(count, 0, 1, 1));
  twin y(harness::random_floats(count, 0, 1, 2));
  twin z{std::vector<float>(count)};
  BOOST_COMPUTE_FUNCTION(float, squared_difference, (float a, float b), { return (a - b) * (a - b); });
  BOOST_COMPUTE_FUNCTION(float, scaled_sum, (float a, float b), { return a + 0.7f * b; });
  float sum = 0;
  compare(
      "reduce", [&] { ferry::reduce(x.ours); }, [&] { compute::reduce(x.theirs.begin(), x.theirs.end(), &sum, on); });
  compare(
      "sum((x-y)*(x-y))", [&] { ferry::sum((x.ours - y.ours) * (x.ours - y.ours)); },
      [&] {
        compute::transform_reduce(x.theirs.begin(), x.theirs.end(), y.theirs.begin(), z.theirs.begin(),
                                  squared_difference, compute::plus<float>(), on);
      });
  compare(
      "z = x + 0.7f*y", [&] { z.ours = x.ours + 0.7F * y.ours; },
      [&] {
        compute::transform(x.theirs.begin(), x.theirs.end(), y.theirs.begin(), z.theirs.begin(), scaled_sum, on);
      });
  harness::require_close(z.ours.to_host(), z.theirs_on_host());
}

void scans(const twin<int>& in, twin<int>& out, twin<int>& second, compute::command_queue& on) {
  const twin keys(harness::runs_of_keys(in.ours.size()));
  BOOST_COMPUTE_FUNCTION(bool, is_odd, (int x), { return (x & 1) != 0; });
  compare(
      "inclusive_scan", [&] { ferry::inclusive_scan(keys.ours, out.ours); },
      [&] { compute::inclusive_scan(keys.theirs.begin(), keys.theirs.end(), out.theirs.begin(), on); });
  out.require_same();
  compare(
      "copy_if", [&] { ferry::copy_if(in.ours, out.ours, [](int x) { return (x & 1) != 0; }); },
      [&] { compute::copy_if(in.theirs.begin(), in.theirs.end(), out.theirs.begin(), is_odd, on); });
  out.require_same();
  compare(
      "unique_copy", [&] { ferry::unique_copy(keys.ours, out.ours); },
      [&] { compute::unique_copy(keys.theirs.begin(), keys.theirs.end(), out.theirs.begin(), on); });
  out.require_same();
  compare(
      "reduce_by_key", [&] { ferry::reduce_by_key(keys.ours, keys.ours, second.ours, out.ours); },
      [&] {
        compute::reduce_by_key(keys.theirs.begin(), keys.theirs.end(), keys.theirs.begin(), second.theirs.begin(),
                               out.theirs.begin(), on);
      },
      1);
  second.require_same();
}

void sorts(const twin<int>& in, twin<int>& keys, twin<int>& values, compute::command_queue& on) {
  const auto shuffle = [&] {
    keys.ours = values.ours = in.ours;
    compute::copy(in.theirs.begin(), in.theirs.end(), keys.theirs.begin(), on);
  };
  const auto compare_sorts = [&](const char* name, const harness::work& ours, const harness::work& theirs) {
    compare(name, ours, theirs, 1, shuffle);
    ours();
    keys.require_same();
  };
  compare_sorts(
      "sort of keys", [&] { ferry::sort(keys.ours); },
      [&] { compute::sort(keys.theirs.begin(), keys.theirs.end(), on); });
  compare_sorts(
      "sort of pairs", [&] { ferry::sort_by_key(keys.ours, values.ours); },
      [&] { compute::sort_by_key(keys.theirs.begin(), keys.theirs.end(), values.theirs.begin(), on); });
  BOOST_COMPUTE_FUNCTION(bool, is_less, (int a, int b), { return a < b; });
  compare_sorts(
      "sort with a comparator", [&] { ferry::sort(keys.ours, [](int a, int b) { return a < b; }); },
      [&] { compute::sort(keys.theirs.begin(), keys.theirs.end(), is_less, on); });
}

}  // namespace

int main(int words, char** arguments) {
  return harness::run({arguments, static_cast<std::size_t>(words)}, {"opencl"}, [] {
    const std::size_t count = ferry::device().is_gpu() ? 1 << 28 : 1 << 24;
    compute::command_queue on = queue();
    expressions(count, on);
    const twin in(harness::random_integers(count));
    twin first{std::vector<int>(count)};
    twin second{std::vector<int>(count)};
    scans(in, first, second, on);
    sorts(in, first, second, on);
  });
}
