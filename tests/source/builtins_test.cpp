// Ferry's builtins for C++ for OpenCL, against a driver's for the same text as OpenCL C.

#include <numeric>
#include <set>

#include "source/builtin_sources.hpp"
#include "source/kernels.hpp"

namespace {

template <class... Argument>
void run(ferry::language language, const std::string& text, const ferry::grid& grid, Argument&... arguments) {
  const ferry::device target = language == ferry::opencl_c ? ferry::device("opencl") : ferry::device();
  ferry::program::from_source(text, {.language = language}).kernel("k")(target, grid, arguments...);
}

template <class In, class Out = In>
void expect_as_opencl_c(const builtin_kernel& kernel, std::size_t lanes, double tolerance = 0) {
  constexpr int items = 64;
  std::vector<In> in(3 * items * lanes);
  if constexpr (std::is_floating_point_v<In>) {
    in = support::random_values<In>(in.size(), -3, 3);
  } else {
    std::mt19937_64 engine(1);
    const In edges[] = {0, 1, In(-1), std::numeric_limits<In>::min(), std::numeric_limits<In>::max()};
    for (In& value : in)
      value = engine() % 3 == 0 ? edges[engine() % 5] : In(static_cast<std::int64_t>(engine()) >> engine() % 64);
  }
  std::vector<Out> got(items * lanes * kernel.expressions.size());
  std::vector<Out> wanted = got;
  run(ferry::opencl_cpp, kernel.source(), {{items}}, in, got);
  run(ferry::opencl_c, kernel.source(), {{items}}, in, wanted);

  std::set<std::size_t> reported;
  for (std::size_t k = 0; k < got.size(); ++k) {
    const double error = std::abs(static_cast<double>(got[k]) - static_cast<double>(wanted[k]));
    if (got[k] == wanted[k] || (std::isnan(got[k]) && std::isnan(wanted[k])) ||
        error < tolerance * (1 + std::abs(static_cast<double>(wanted[k]))))
      continue;
    const std::size_t expression = k / lanes % kernel.expressions.size();
    const In* x = &in[k / lanes / kernel.expressions.size() * 3 * lanes + k % lanes];
    if (!reported.insert(expression).second) continue;
    ADD_FAILURE() << kernel.type << ": " << kernel.expressions[expression] << " is " << +got[k] << ", not "
                  << +wanted[k] << ", at " << +x[0] << ", " << +x[lanes] << ", " << +x[2 * lanes];
  }
}

TEST(Builtins, Reals) {
  expect_as_opencl_c<float>(real_builtins("float"), 1, 1e-5);
  expect_as_opencl_c<double>(real_builtins("double2"), 2, 1e-13);
  expect_as_opencl_c<float>(float_vector_builtins(), 4, 1e-4);
}

TEST(Builtins, Integers) {
  expect_as_opencl_c<signed char>(integer_builtins("char"), 2);
  expect_as_opencl_c<unsigned short>(integer_builtins("ushort"), 2);
  expect_as_opencl_c<int>(integer_builtins("int"), 2);
  expect_as_opencl_c<unsigned>(integer_builtins("uint"), 2);
  expect_as_opencl_c<long>(integer_builtins("long"), 2);
  expect_as_opencl_c<unsigned long>(integer_builtins("ulong"), 2);
}

TEST(Builtins, Conversions) { expect_as_opencl_c<float, int>(conversion_builtins(), 4); }

TEST(Builtins, AtomicsAndAsyncCopies) {
  const auto in = support::random_values(128, -1000, 1000);
  const auto result = [&](ferry::language language) {
    std::vector<int> out(128);
    std::vector<int> counters(10);
    std::iota(counters.begin(), counters.end(), 0);
    run(language, group_builtins, {{128}, {64}}, in, out, counters);
    return std::pair(out, counters);
  };
  EXPECT_EQ(result(ferry::opencl_cpp), result(ferry::opencl_c));
}

TEST(Builtins, OneThatIsLackingIsNamed) {
  std::vector<int> data(1);
  EXPECT_THAT(
      [&] {
        run(ferry::opencl_cpp,
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global int* a) { *a = sin((half)*a); }",
            {{1}}, data);
      },
      support::throws<ferry::build_error>(
          "<source>:2: error: Ferry's C++ for OpenCL lacks this form of the builtin 'sin'"));
}

}  // namespace
