#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

#include "source/kernels.hpp"

namespace {

using ferry::grid;
using support::expect_moves;
using support::throws;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;

ferry::kernel kernel_of(const std::string& text) {
  const auto program = ferry::program::from_source(text);
  return program.kernel(program.kernel_names().front());
}

ferry::kernel add() {
  return kernel_of(R"(kernel void add(global const float* a, constant float* b, global float* sum, uint count) {
    size_t i = get_global_id(0);
    if (i < count) sum[i] = a[i] + b[i];
  })");
}

TEST(OpenclC, MovesOnlyWhatTheRolesNeed) {
  const auto a = support::random_values(1000, -1.0f, 1.0f);
  const auto b = support::random_values(1000, -1.0f, 1.0f, 2);
  std::vector<float> sum(1000);
  EXPECT_THAT(roles_of(add()),
              ElementsAre("float* a: input", "float* b: input", "float* sum: output", "uint count: input"));
  expect_moves(8000, 4000, [&] { add()(grid{{1000}}, a, b, sum, 1000); });
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(sum[i], a[i] + b[i]);

  std::ranges::fill(sum, 9.0f);
  add()(grid{{1024}}, a, b, sum, 10);
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(sum[i], i < 10 ? a[i] + b[i] : 9);
}

TEST(OpenclC, VectorsStayOnTheDevice) {
  const ferry::vector<float> a(100, 1.0f);
  ferry::vector<float> b(100, 2.0f);
  ferry::vector<float> sum(100);
  expect_moves(0, 0, [&] {
    add()(grid{{100}}, a, b, sum, 100);
    add()(ferry::device(), grid{{100}}, sum, a, b, 100);
  });
  EXPECT_THAT(b.to_host(), Each(4));
}

TEST(OpenclC, AnOutputKeepsWhatIsNotWritten) {
  std::vector<int> data{11, 12, 13, 14, 15, 16};
  const auto mark =
      kernel_of("kernel void mark(global int* out) { int i = get_global_id(0); if (i % 3 == 0) out[i] = -1; }");
  EXPECT_EQ(mark.parameters()[0].role, ferry::role::output);
  mark(grid{{6}}, data);
  EXPECT_THAT(data, ElementsAre(-1, 12, 13, -1, 15, 16));
}

TEST(OpenclC, HelpersUnusedPointersAndVectorAccess) {
  const auto twice = kernel_of(R"(
    void memset(global int* to, int i, int4 value) { vstore4(value, i, to); }
    void copy(global int* to, global int* from, int i) { memset(to, i, 2 * vload4(i, from)); }
    kernel void twice(global int* unused, global int* in, global int* out) { copy(out, in, get_global_id(0)); })");
  EXPECT_THAT(roles_of(twice), ElementsAre("int* unused: unused", "int* in: input", "int* out: output"));
  const std::array in{1, 2, 3, 4, 5, 6, 7, 8};
  int out[8] = {};
  expect_moves(32, 32, [&] { twice(grid{{2}}, std::vector<int>(500), in, out); });
  EXPECT_THAT(out, ElementsAre(2, 4, 6, 8, 10, 12, 14, 16));
  twice(grid{{2}}, nullptr, out, out);
  EXPECT_EQ(out[7], 32);
}

TEST(OpenclC, IndicesInOneToThreeDimensions) {
  std::ifstream file(TEST_FOLDER "/kernels/templates.clcpp");
  std::string text(std::istreambuf_iterator<char>(file), {});
  text.insert(text.rfind("  for ("), "#pragma unroll\n");  // PoCL 7.1 drops this kernel's stores otherwise
  expect_right_indices(kernel_of(text.substr(text.find("kernel void indices"))));
}

TEST(OpenclC, LocalMemoryAndAtomics) {
  const auto total = kernel_of(R"(kernel void total(global int* in, local int* part, volatile global int* sum) {
    part[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) for (int k = 0; k < get_local_size(0); ++k) atomic_add(sum, part[k]);
  })");
  const auto in = support::random_values(256, 0, 99);
  int sum = 7;
  total(grid{{256}, {32}}, in, ferry::local_memory<int>(32), std::span(&sum, 1));
  EXPECT_EQ(sum, std::accumulate(in.begin(), in.end(), 7));
  EXPECT_THAT(
      [&] { total(grid{{256}, {32}}, in, in, std::span(&sum, 1)); },
      throws<ferry::argument_error>(
          "'part' of total (local int*) needs ferry::local_memory<int>(count), and got a container of 256 int"));
  EXPECT_THAT([&] { total(grid{{256}, {32}}, in, ferry::local_memory<int>(1 << 28), std::span(&sum, 1)); },
              throws<ferry::argument_error>("bytes of local memory"));
}

TEST(OpenclC, VectorTypesAndStructs) {
  struct body {
    int kind;
    float mass;
  };
  const auto weigh = kernel_of(R"(typedef struct { int kind; float mass; } body;
    kernel void weigh(global float4* out, global body* all, body extra, float4 scale) {
      body own = all[get_global_id(0)];
      out[get_global_id(0)] = scale * own.mass + (float)(own.kind + extra.kind);
    })");
  const std::vector<body> all{{1, 2}, {3, 4}};
  std::vector<float> memory(9);
  const std::span out = std::span(memory).subspan(1);  // not aligned for a float4
  weigh(grid{{2}}, out, all, body{10, 0}, std::array{1.0f, 2.0f, 3.0f, 4.0f});
  EXPECT_THAT(memory, ElementsAre(0, 13, 15, 17, 19, 17, 21, 25, 29));
  EXPECT_THAT([&] { weigh(grid{{2}}, memory, all, body{}, std::array<float, 4>{}); },
              throws<ferry::argument_error>("whole elements of float4"));
  EXPECT_THAT(
      [&] { weigh(grid{{2}}, out, all, 1.0, std::array<float, 4>{}); },
      throws<ferry::argument_error>("'extra' of weigh (body) needs a value of 8 bytes, and got a value of double"));
}

TEST(OpenclC, WrongArgumentsAreNamedAndChangeNothing) {
  const std::vector<float> in(8, 1);
  std::vector<float> out(8, 5);
  const auto refuses = [&](const std::string& text, auto&&... arguments) {
    EXPECT_THAT([&] { add()(grid{{8}}, arguments...); },
                AllOf(throws<ferry::argument_error>(text), throws<ferry::argument_error>("opencl_c_test.cpp:")));
  };
  refuses("add(float* a, float* b, float* sum, uint count) takes 4 arguments after the grid, and got 3", in, in, out);
  refuses("'a' of add (global float*) needs whole elements of float, of 4 bytes each, and got a container of 8 double",
          std::vector<double>(8), in, out, 8);
  refuses("got a container of 8 int", std::vector<int>(8), in, out, 8);
  refuses("for constant memory, and got local memory of 8 float", in, ferry::local_memory<float>(8), out, 8);
  refuses("'sum' of add (global float*) needs something that the kernel may write", in, in, in, 8);
  refuses("got a pointer of unknown size", in.data(), in, out, 8);
  refuses("got a value of float", 1.0f, in, out, 8);
  refuses("'count' of add (uint) needs an integer from 0 to 4294967295, and got -1", in, in, out, -1);
  refuses("and got 4294967296", in, in, out, 1L << 32);
  refuses("needs an integer, and got a value of double", in, in, out, 8.0);
  refuses("needs an integer, and got a container", in, in, out, in);
  refuses("add would read element 7 of 'b', which has 7 elements, at <source>:3", in, std::span(in).first(7), out, 8);
  refuses("would write element 7 of 'sum'", in, in, std::vector<float>(), 8);
  if (ferry::device().id().starts_with("opencl"))  // Elsewhere they may.
    refuses("'a' and 'sum' overlap", std::span(out).first(4), in, std::span(out).subspan(2), 4);
  EXPECT_THAT([&] { add()(grid{{8}, {3}}, in, in, out, 8); }, throws<ferry::argument_error>("do not divide"));
  EXPECT_THAT(out, Each(5));
}

TEST(OpenclC, OptionsAndIncludesAsPeopleSaveThem) {
  const auto folder = std::filesystem::temp_directory_path() / ("ferry é " + std::to_string(getpid()));
  std::filesystem::create_directories(folder / "more headers");
  std::ofstream(folder / "k.cl") << "\xEF\xBB\xBF#include \"near.h\"\r\n#include <far.h>\r\n// caf\xE9\r\n"
                                    "kernel void k(global int* out) { *out = NEAR + \\\r\n FAR + TIMES(N); }";
  std::ofstream(folder / "more headers" / "far.h") << "\xEF\xBB\xBF#define FAR 20\r\n";
  const auto result = [&] {
    std::array<int, 1> out{};
    const std::string options =
        "-D N=3 '-DTIMES(x)=(x * 100)' -cl-mad-enable -I\"" + (folder / "more headers").string() + '"';
    ferry::program::from_file(folder / "k.cl", {.options = options}).kernel("k")(grid{{1}}, out);
    return out[0];
  };
  std::ofstream(folder / "more headers" / "near.h") << "#define NEAR 1";
  EXPECT_EQ(result(), 321);
  std::ofstream(folder / "near.h") << "#define NEAR 2";  // hides the other
  EXPECT_EQ(result(), 322);
  std::ofstream(folder / "near.h") << "#define NEAR 3";
  EXPECT_EQ(result(), 323);
  std::filesystem::remove_all(folder);
}

TEST(OpenclC, ARequiredGroupIsTheDefault) {
  const auto size = kernel_of(
      "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void size(global int* out) { out[get_global_id(0)] = "
      "get_local_size(0); }");
  std::vector<int> out(16);
  size(grid{{16}}, out);
  EXPECT_THAT(out, Each(4));
  EXPECT_THAT([&] { size(grid{{16}, {8}}, out); }, throws<ferry::argument_error>("requires groups of 4 x 1 x 1"));
}

TEST(OpenclC, ManyThreadsShareOneKernel) {
  const ferry::kernel shared = add();
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int k = 0; k < 8; ++k) {
    threads.emplace_back([&, k] {
      const std::vector<float> in(64 + k, k);
      std::vector<float> sum(in.size());
      for (int round = 1; round <= 10; ++round) shared(grid{{128}, {16}}, in, std::vector(sum), sum, in.size());
      EXPECT_THAT(sum, Each(10 * k));
    });
  }
}

TEST(KernelSource, BadSourceAndNames) {
  using ferry::program;
  EXPECT_THAT([] { program::from_source("\nkernel void k(global int* a) { a[0] = b; }"); },
              throws<ferry::build_error>("<source>:2:39: error: use of undeclared identifier 'b'"));
  EXPECT_THAT([] { program::from_source(std::string(17 << 20, ' ')); }, throws<ferry::build_error>("limit of 16 MiB"));
  EXPECT_THAT([] { program::from_source("#pragma clang __debug crash"); },
              throws<ferry::build_error>("the compiler crashed"));
  EXPECT_THAT([] { program::from_source("", {.options = "-Xclang -load"}); },
              throws<ferry::argument_error>("'-Xclang' is not known"));
  EXPECT_THAT([] { program::from_source("", {.options = "'-DN=1\n#error'"}); },
              throws<ferry::argument_error>("on one line"));
  EXPECT_THAT([] { program::from_file("missing.cl"); }, throws<ferry::argument_error>("cannot read missing.cl"));

  const auto two = program::from_source("#warning hello\nvoid helper(void) {} kernel void b() {} kernel void a() {}");
  EXPECT_THAT(two.kernel_names(), ElementsAre("b", "a"));
  EXPECT_THAT(two.log(), testing::HasSubstr("warning: hello"));
  EXPECT_THAT([&] { two.kernel("c"); }, throws<ferry::argument_error>("has no kernel 'c'; it has b, a"));
  EXPECT_THAT([&] { two.kernel("helper"); }, throws<ferry::argument_error>("is no kernel; its kernels are b, a"));
}

TEST(KernelSource, AutoPicksOpenclForOpenclC) {
  std::array<int, 1> out{};
  kernel_of("kernel void k(global int* out) { *out = 4; }")(ferry::device("auto"), grid{{1}}, out);
  EXPECT_EQ(out[0], 4);
}

}  // namespace
