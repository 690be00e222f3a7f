#include "kernels/plain.cpp"  // NOLINT(bugprone-suspicious-include): the host runs the same code
#include "source/kernels.hpp"

namespace {

using ferry::grid;
using support::throws;
using testing::Each;
using testing::ElementsAre;

ferry::kernel from_templates(const char* name) {
  static const ferry::program program = test_program("templates.clcpp");
  return program.kernel(name);
}

ferry::kernel from_plain(const std::string& name) {
  static const ferry::program program = test_program("plain.cpp");
  return program.kernel("plain::" + name);
}

TEST(TemplateKernels, AreInstantiatedByName) {
  std::vector<double> reals{1, 2, 3, 4, 5, 6, 7, 8};
  from_templates("scale<double, 4>")(grid{{2}}, reals, 0.5);
  EXPECT_THAT(reals, ElementsAre(0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4));
  ferry::vector<unsigned short> small{1, 2, 3};
  from_templates(" scale< ushort, (4 - 1) > ")(grid{{1}}, small, 300);
  EXPECT_THAT(small.to_host(), ElementsAre(300, 600, 900));
  std::vector<float> lanes(4, 2);
  EXPECT_THAT(roles_of(from_templates("scale<float4, 1>")),
              ElementsAre("float4* data: input/output", "float4 factor: input"));
  from_templates("scale<float4, 1>")(grid{{1}}, lanes, std::array{1.0f, 2.0f, 3.0f, 4.0f});
  EXPECT_THAT(lanes, ElementsAre(2, 4, 6, 8));
}

TEST(TemplateKernels, ClassesEnableIfAndRecursion) {
  std::vector<int> integers(2);
  std::vector<float> reals(2);
  support::expect_moves(8, 8, [&] { from_templates("demo::mixed<int, 5>")(grid{{2}}, std::vector{7, 9}, integers); });
  from_templates("demo::mixed<float, 3>")(grid{{2}}, std::vector{7.0f, 9.0f}, reals);
  EXPECT_THAT(integers, ElementsAre(123, 124));
  EXPECT_THAT(reals, ElementsAre(9.5, 10.5));
}

TEST(TemplateKernels, EachKindOfLocalMemory) {
  const auto before = support::random_values(64L, 0L, 99L);
  auto data = before;
  from_templates("mirror<long, 16>")(grid{{64}}, data, ferry::local_memory<long>(16), ferry::local_memory<char>(16));
  for (int i = 0; i < 64; ++i) ASSERT_EQ(data[i], 10101 * before[i ^ 15]);
}

TEST(TemplateKernels, VectorsStructsAndConstants) {
  struct settings {
    char pick;
    alignas(16) float weights[4];
    short steps[3];
  };
  std::vector<float> out(8);
  from_templates("values")(grid{{2}}, out, settings{4, {1, 10, 100, 1000}, {5, 6, 7}}, std::array{1.0f, 2.0f}, 200);
  EXPECT_THAT(out, ElementsAre(3, 12, 503, 11200, 3, 12, 603, 2200));
}

TEST(TemplateKernels, IndicesInOneToThreeDimensions) { expect_right_indices(from_templates("indices")); }

TEST(TemplateKernels, AGridPastTheContainerIsRefused) {
  std::vector<float> data(7, 1);
  EXPECT_THAT([&] { from_templates("scale<float, 1>")(grid{{8}}, data, 3); },
              throws<ferry::argument_error>("element 7 of 'data'"));
  EXPECT_THAT(data, Each(1));
}

TEST(PlainKernels, ConceptsSpansAndTheStandardLibrary) {
  const auto in = support::random_values(100, 0.0, 1.0);
  std::vector<double> out(100);
  const ferry::kernel median = from_plain("median<double>");
  EXPECT_THAT(roles_of(median), ElementsAre("std::span<double> in: input", "std::span<double> out: output"));
  support::expect_moves(800, 800, [&] { median(grid{{100}}, in, out); });
  for (int i = 0; i < 100; ++i) {
    ASSERT_EQ(out[i], plain::median_of<double>(
                          {in[i], in[(i + 1) % 100], in[(i + 2) % 100], in[(i + 3) % 100], in[(i + 4) % 100]}));
  }

  std::vector<std::complex<float>> numbers{{1, 2}, {0, 3}};
  from_plain("square")(grid{{2}}, numbers);
  EXPECT_THAT(numbers, ElementsAre(std::complex(-3.0f, 4.0f), -9.0f));
}

TEST(PlainKernels, StructsByPointerAndByValue) {
  ferry::vector<plain::particle> all{{{1, 2, 3}, 0, 1}, {{4, 5, 6}, 1, 2}};
  from_plain("drift")(grid{{2}}, all, plain::particle{{10, 20, 30}, 0, 0.5}, true);
  EXPECT_THAT(all[1].place, ElementsAre(24, 35, 16));
  EXPECT_EQ(all[0].mass, 1.5);
}

TEST(PlainKernels, TheArgumentDecidesWhatIsLocal) {
  const auto in = support::random_values(128, 0, 99);
  int sum = 0;
  from_plain("total<int>")(grid{{128}, {32}}, in, ferry::local_memory<int>(32), sum);
  EXPECT_EQ(sum, std::accumulate(in.begin(), in.end(), 0));
  sum = 0;
  from_plain("total<int>")(grid{{8}, {8}}, in, std::vector<int>(8), sum);
  EXPECT_EQ(sum, std::accumulate(in.begin(), in.begin() + 8, 0));
  EXPECT_THAT([&] { from_plain("total<int>")(grid{{8}}, in, std::vector<int>(8), 0); },
              throws<ferry::argument_error>("a temporary"));
}

TEST(PlainKernels, TwoSpansOfOneVector) {
  std::vector<int> data{10, 0, 20, 0, 30, 0};
  from_plain("shift")(grid{{3}}, std::span(data), std::span(data).subspan(1));
  EXPECT_THAT(data, ElementsAre(10, 11, 20, 21, 30, 31));
}

TEST(PlainKernels, NeedNoItemAndMayThrow) {
  int pair[] = {12, 18};
  from_plain("alone")(grid{{1}}, pair);
  EXPECT_EQ(pair[1], 6);
  EXPECT_THAT([] { from_plain("alone")(grid{{1}}, std::vector<int>(3)); },
              throws<ferry::argument_error>("exactly 2 of int"));
  EXPECT_THAT([] { from_plain("checked")(grid{{2}}, std::vector{1, -1}); },
              throws<ferry::kernel_error>("100% \"negative\""));
}

TEST(PlainKernels, WhatNoDeviceCanDoIsRefusedWithItsLine) {
  const auto program = ferry::program::from_source(R"(#include <cstdio>
    #include <vector>
    int counter;
    void prints(int* a) { std::scanf("%d", a); }
    void counts(int* a) { *a = counter++; }
    void grows(std::vector<int>& a) { a[0] = 1; })",
                                                   {.language = ferry::cpp});
  std::vector<int> data(1);
  EXPECT_THAT([&] { program.kernel("prints")(grid{{1}}, data); },
              throws<ferry::build_error>("<source>:4: error: a device has no streams"));
  EXPECT_THAT([&] { program.kernel("counts")(grid{{1}}, data); },
              throws<ferry::build_error>("<source>:5: error: kernel source has no place for the variable 'counter'"));
  EXPECT_THAT([&] { program.kernel("grows")(grid{{1}}, data); }, throws<ferry::error>("use a std::span"));
}

TEST(KernelSource, NamesOfCppKernels) {
  const ferry::program program = test_program("templates.clcpp");
  EXPECT_THAT(program.kernel_names(), testing::IsSupersetOf({"scale", "scale<float, 2>", "demo::mixed", "indices"}));
  const auto naming = [&](const char* name) { return [&, name] { program.kernel(name); }; };
  EXPECT_THAT(naming("scal<float, 2>"),
              throws<ferry::argument_error>("has no kernel 'scal<float, 2>'; it has scale, "));
  EXPECT_THAT(naming("primes"), throws<ferry::argument_error>("has no kernel 'primes'"));
  EXPECT_THAT(naming("scale"), throws<ferry::argument_error>("is a template"));
  EXPECT_THAT(naming("scale<nothing, 2>"), throws<ferry::build_error>("undeclared identifier 'nothing'"));
  EXPECT_THAT(naming("scale<settings, 2>"), throws<ferry::build_error>("templates.clcpp:3:"));
  for (const char* text :
       {"", "indices); int x = (1", "scale<float, 2>()", "scale<float, 2>\n#error", "scale<int, 1 /* */>"}) {
    EXPECT_THAT(naming(text), throws<ferry::argument_error>("is not the name of a kernel"));
  }
}

}  // namespace
