// Checks in kernel source, and in the arrays that are no buffers.

#include "source/builtin_sources.hpp"
#include "source/kernels.hpp"

namespace {

using support::throws;

class GuardedSource : public testing::Test {
 protected:
  const support::guard_scope checked{{.check = true}};
  const ferry::device opencl{"opencl"};
};

TEST_F(GuardedSource, AnOverrunNamesTheArgumentAndTheLine) {
  for (const ferry::language language : {ferry::opencl_c, ferry::opencl_cpp}) {
    const auto kernel = ferry::program::from_source(R"(float pick(global const float* from, int k) { return from[k]; }
      kernel void k(global float* out, global const float* in, global int* counts, constant int* at,
                    local float* first, local float* second) {
        float own[3] = {1, 2, 3};
        out[0] = pick(in, at[0]);
        vstore2((float2)(4, 5), at[1], out + 1);
        atomic_inc(counts + at[2]);
        first[at[3]] = 6;
        second[at[4]] = 7;
        own[at[5]] = first[0] + second[0];
        out[3] = own[0];
      })",
                                                    {.language = language})
                            .kernel("k");
    std::vector<float> out(4);
    std::vector<int> counts(2);
    const auto with = [&](int place, int index) {
      return [&, place, index] {
        std::vector<int> at(6);
        at[place] = index;
        kernel(ferry::grid{{1}}, out, std::vector{9.0F}, counts, at, ferry::local_memory<float>(4),
               ferry::local_memory<float>(8));
      };
    };
    const auto went = [](int line, const std::string& where) {
      return throws<ferry::kernel_error>("<source>:" + std::to_string(line) + ": the body went to " + where);
    };
    EXPECT_THAT(with(0, 1 << 30), went(1, "element 1073741824 of 'in', which has 1 elements"));
    EXPECT_THAT(with(1, 1), went(6, "element 4 of 'out', which has 4"));
    EXPECT_THAT(with(2, -1), went(7, "element -1 of 'counts'"));
    EXPECT_THAT(with(3, 4), went(8, "element 4 of 'first', which has 4"));
    EXPECT_THAT(with(4, -1), went(9, "element -1 of 'second', which has 8"));
    EXPECT_THAT(with(5, 3), went(10, "byte 12 of a local array"));
    EXPECT_THAT(out, testing::Each(0));
    with(0, 0)();
    EXPECT_THAT(out, testing::ElementsAre(9, 4, 5, 13));
    EXPECT_THAT(counts, testing::ElementsAre(1, 0));
  }
}

TEST_F(GuardedSource, OpenclCStaysC) {
  const auto kernel = ferry::program::from_source(R"(#define s0 1
    typedef struct { int class; float4 new; } this;
    int abort(int x) { return x + sizeof('a'); }
    kernel void k(global void* restrict any, this given) {
      global int* out = any;
      *out = abort(given.class) + dot(given.new, (float4)(s0));
    })")
                          .kernel("k");
  struct alignas(16) {
    int number;
    alignas(16) float lanes[4];
  } given{10, {1, 2, 3, 4}};
  std::vector<int> out(1);
  kernel(opencl, ferry::grid{{1}}, out, given);
  EXPECT_EQ(out[0], 24);
}

TEST_F(GuardedSource, BuiltinsAreTheDevicesOwn) {
  const auto expect_as_written = [&](const std::string& source, const ferry::grid& grid, const auto&... given) {
    const auto kernel = ferry::program::from_source(source).kernel("k");
    const auto run = [&](auto... copies) { return kernel(opencl, grid, copies...), std::tuple(copies...); };
    const auto guarded = run(given...);
    const support::guard_scope as_written({});
    EXPECT_EQ(guarded, run(given...));
  };
  expect_as_written(R"(kernel void k(global float* x, global int* n, global ushort* halves) {
      const size_t i = get_global_id(0);
      const float4 a = vload4(i, x);
      float4 cosines;
      int4 powers;
      vstore4(select(sincos(a, &cosines), normalize(frexp(a, &powers)), a < 0.0f), i, x);
      vstore4(powers + convert_int4(convert_char4_sat_rte(cosines * 200.0f)), i, n);
      vstore_half3_rtz(cross(a.xyz, vload_half3(i, (global half*)halves + 256)), i, (global half*)halves);
    })",
                    {{64}}, support::random_values(256, -3.0F, 3.0F), std::vector<int>(256),
                    std::vector<unsigned short>(512, 0x3c01));
  expect_as_written(group_builtins, {{128}, {64}}, support::random_values(128, -1000, 1000), std::vector<int>(128),
                    std::vector<int>(10, 3));
}

TEST_F(GuardedSource, WhatCannotBeGuardedSaysSo) {
  const auto kernel =
      ferry::program::from_source("kernel void k(global int4* a) {\n printf(\"%v4hld\", *a); }").kernel("k");
  EXPECT_THAT(
      [&] { kernel(opencl, ferry::grid{{1}}, std::vector<int>(4)); },
      throws<ferry::build_error>("k cannot be guarded; run it without FERRY_CHECK and FERRY_TIMEOUT:\n<source>:2: "));
}

TEST(GuardedLoop, LocalArraysAndTablesHaveLimits) {
  const support::guard_scope checked({.check = true});
  std::vector<int> keys{0, 2, 5};
  const auto look_up = [&](int i) {
    static constexpr short table[] = {3, 1, 4, 1, 5};
    return table[keys[i]];
  };
  EXPECT_EQ(ferry::parallel_reduce(0, 2, 0, std::plus<>(), look_up), 7);
  EXPECT_THAT([&] { ferry::parallel_reduce(0, 3, 0, std::plus<>(), look_up); },
              throws<ferry::kernel_error>("byte 10 of a local array or a table, which has 10 bytes"));
  const auto share = [&](ferry::item it, std::span<int> tile) { tile[keys[it.local_id(0)]] = 1; };
  EXPECT_THAT([&] { ferry::launch(ferry::grid{{3}, {3}}, ferry::local_memory<int>(4), share); },
              throws<ferry::kernel_error>("byte 20 of its group's local memory"));
}

}  // namespace
