// Each call to the driver fails in turn, in each kind of work. Needs libfake_opencl preloaded, or the stand-in for
// CUDA.

#include <CL/cl.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "support/fakes.hpp"
#include "support/support.hpp"

namespace {

bool is_cuda() { return ferry::device().id().starts_with("cuda"); }

bool fail_after(long calls, int status, bool is_lost) {
  return support::fake<bool(long, int, bool)>("fail_after")(calls, status, is_lost);
}
long live_objects() { return support::fake<long()>("live_objects")(); }
long live_events() { return support::fake<long()>("live_events")(); }

// CUDA's are CUDA_ERROR_OUT_OF_MEMORY and CUDA_ERROR_LAUNCH_FAILED.
int no_host_memory() { return is_cuda() ? 2 : CL_OUT_OF_HOST_MEMORY; }
int no_memory() { return is_cuda() ? 2 : CL_MEM_OBJECT_ALLOCATION_FAILURE; }
int failed_device() { return is_cuda() ? 719 : CL_OUT_OF_RESOURCES; }

using numbers = std::vector<int>;

/// `output` is all that the work may write.
struct data {
  explicit data(std::size_t count)
      : input(support::random_values(count, -1000, 1000)), output(count, 7), more(count, 7) {}

  numbers input, output, more;
  ferry::vector<int> held_input{input}, held_output{output};
};

struct work {
  const char* name;
  std::function<void(data&)> run;
  std::function<int(const numbers& input, std::size_t at)> expected;
  bool writes_vector = false;
  std::size_t count = 5000;
};

int doubled(const numbers& input, std::size_t at) { return 2 * input[at]; }
int summed(const numbers& input, std::size_t at) { return std::reduce(input.begin(), input.begin() + at + 1); }

void double_on_host_data(data& own) {
  ferry::parallel_for(0, own.input.size(), [&](int i) { own.output[i] = own.more[i] = 2 * own.input.at(i); });
}

void double_with(const ferry::program& program, data& own) {
  program.kernel("twice")(ferry::grid{{own.input.size()}}, std::as_const(own.input), own.output);
}

constexpr const char* twice =
    "kernel void twice(global const int* in, global int* out) { out[get_global_id(0)] = 2 * in[get_global_id(0)]; }";

std::vector<work> all_work() {
  return {
      {"HostData", double_on_host_data, doubled},
      {"StagedCopies", double_on_host_data, doubled, false, support::is_set("FERRY_CHUNK_SIZE") ? 9000U : 600'000U},
      {"Vectors",
       [](data& own) {
         ferry::parallel_for(0, own.input.size(), [&](int i) { own.held_output[i] = 2 * own.held_input[i]; });
       },
       doubled, true},
      {"Expression", [](data& own) { own.held_output = own.held_input * 2; }, doubled, true},
      {"Reduce",
       [](data& own) {
         const int sum = ferry::parallel_reduce(0, own.input.size(), 0, std::plus<>(),
                                                [&](int i) { return own.output[i] = 2 * own.input[i]; });
         EXPECT_EQ(sum, 2 * summed(own.input, own.input.size() - 1));
       },
       doubled},
      {"Scan", [](data& own) { ferry::inclusive_scan(own.input, own.output.begin()); }, summed, false, 500},
      {"Launch",
       [](data& own) {
         ferry::launch(ferry::grid{{own.input.size()}, {8}}, ferry::local_memory<int>(8),
                       [&](ferry::item it, std::span<int> tile) {
                         tile[7 - it.local_id(0)] = own.held_input[it.global_id(0)];
                         it.barrier();
                         own.output[it.global_id(0)] = 2 * tile[7 - it.local_id(0)];
                       });
       },
       doubled},
      {"OpenclC", [](data& own) { double_with(ferry::program::from_source(twice), own); }, doubled},
      {"Cpp", [](data& own) { double_with(ferry::program::from_source(twice, {.language = ferry::opencl_cpp}), own); },
       doubled}};
}

/// How many buffers the pool keeps depends on the host's addresses. It gives them all up when an allocation fails.
long objects_in_use() {
  ferry::synchronize();
  fail_after(0, no_memory(), true);
  EXPECT_THROW(ferry::vector<int>(std::size_t{1} << 24, 1), ferry::out_of_memory);
  fail_after(-1, 0, false);
  return live_objects();
}

class DriverFaults : public testing::TestWithParam<work> {
 protected:
  static numbers result_of(const data& own) {
    return GetParam().writes_vector ? own.held_output.to_host() : own.output;
  }

  /// Returns how many calls the work makes.
  long fail_each_call(int status, bool is_lost) const {
    for (long passing = 0;; ++passing) {
      SCOPED_TRACE(testing::Message() << "call " << passing << " fails with " << status
                                      << (is_lost ? " for good" : ""));
      data own(GetParam().count);
      ferry::synchronize();
      bool is_unchanged = false;
      bool is_done = false;
      fail_after(passing, status, is_lost);
      try {
        GetParam().run(own);
        is_done = true;
      } catch (const ferry::device_error&) {  // NOLINT(bugprone-empty-catch): the output is then unspecified
      } catch (const ferry::out_of_memory&) {
        is_unchanged = true;
      } catch (const ferry::build_error&) {
        is_unchanged = true;
      }
      const bool has_failed = fail_after(-1, 0, false);
      EXPECT_TRUE(is_done || has_failed);
      EXPECT_EQ(live_events(), 0) << "a staged copy outlives its call";
      EXPECT_TRUE(!is_unchanged || (result_of(own) == untouched_ && own.more == untouched_));
      EXPECT_TRUE(own.input == input_ && own.held_input.to_host() == input_);
      if (!is_done) GetParam().run(own);
      EXPECT_TRUE(result_of(own) == expected_);
      if (!has_failed || HasFailure()) return passing;
    }
  }

  void SetUp() override {
    for (std::size_t at = 0; at < input_.size(); ++at) expected_.push_back(GetParam().expected(input_, at));
  }

 private:
  const numbers input_ = data(GetParam().count).input;
  const numbers untouched_ = numbers(GetParam().count, 7);
  numbers expected_;
};

TEST_P(DriverFaults, GiveTheRightResultOrATypedError) {
  // A call that succeeds builds the kernel for good, so the first round runs nothing between its failures.
  for (long passing = 0;; ++passing) {
    data own(GetParam().count);
    fail_after(passing, no_host_memory(), false);
    try {
      GetParam().run(own);
    } catch (const ferry::error&) {  // NOLINT(bugprone-empty-catch): any other type fails the test
    }
    if (!fail_after(-1, 0, false)) break;
  }
  EXPECT_GT(fail_each_call(no_memory(), false), is_cuda() ? 0 : 2);
  fail_each_call(failed_device(), false);
  fail_each_call(failed_device(), true);
  const long before = objects_in_use();
  fail_each_call(failed_device(), false);
  fail_each_call(failed_device(), true);
  EXPECT_LE(objects_in_use(), before);
}

INSTANTIATE_TEST_SUITE_P(, DriverFaults, testing::ValuesIn(all_work()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
