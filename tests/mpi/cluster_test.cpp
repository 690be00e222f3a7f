// Every rank runs all of these, and compares with the serial loop.

#include <ferry/mpi.hpp>
#include <numeric>

#include "algorithms/cases.hpp"

namespace {

namespace mpi = ferry::mpi;
using support::throws;
using testing::Each;
using values = std::vector<int>;

MPI_Comm world() { return MPI_COMM_WORLD; }

int rank() {
  int own = 0;
  MPI_Comm_rank(world(), &own);
  return own;
}

int ranks() {
  int count = 0;
  MPI_Comm_size(world(), &count);
  return count;
}

values noise(int count, unsigned seed = 1) { return support::random_values(count, 0, 99, seed); }

mpi::vector<int> spread(const values& all) {
  mpi::vector<int> made(world(), all.size());
  made.scatter(all, ranks() - 1);
  return made;
}

/// Over all ranks.
std::uint64_t halo_bytes(const auto& work) {
  std::uint64_t bytes = support::stats_of(work).bytes_between_devices;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_UINT64_T, MPI_SUM, world());
  return bytes;
}

/// `body_for(in, out)` gives the body. The two are swapped after each of three steps.
void expect_as_serial(int n, int begin, int end, const auto& body_for) {
  values a = noise(n);
  values b = noise(n, 2);
  mpi::vector<int> u = spread(a);
  mpi::vector<int> w = spread(b);
  for (int step = 0; step < 3; ++step) {
    for (int i = begin; i < end; ++i) body_for(a, b)(i);
    mpi::parallel_for(world(), begin, end, body_for(u, w));
    std::swap(a, b);
    std::swap(u, w);
  }
  EXPECT_EQ(u.gather(), a) << n;
  EXPECT_EQ(w.gather(), b) << n;
}

TEST(Cluster, HalosOfAnyWidth) {
  for (const int n : {0, 1, 3, 11, 1003}) {
    for (const int width : {1, 4, 450}) {
      expect_as_serial(n, width, n - width,
                       [&](auto& in, auto& out) { return [&](int i) { out[i] = in[i - width] + 2 * in[i + width]; }; });
    }
    expect_as_serial(n, 0, n, [&](auto& in, auto& out) {
      return
          [&](int i) { out[n - 1 - i] = in[(i + 1) % n] + in[std::max(i - 2, 0)] + (i > 0 ? in[i - 1] : 7) + in[0]; };
    });
    expect_as_serial(n, 0, n, [&](auto& in, auto& out) { return [&](int i) { out[i] = in[in[i] % n] + 1; }; });
    expect_as_serial(n, 0, (n - 1) / 2, [&](auto& /*in*/, auto& out) {
      return [&](int i) { out[2 * i + 1] = out[2 * i] - out[2 * i + 2]; };
    });
  }
}

TEST(Cluster, OnlyWhatIsNeededAndChangedTravels) {
  const int n = 60;
  const std::uint64_t borders = ranks() - 1;
  mpi::vector<int> u(world(), n, 1);
  mpi::vector<int> w(world(), n);
  const auto smooth = [&] { mpi::parallel_for(world(), 2, n - 1, [&](int i) { w[i] = u[i - 2] + u[i + 1]; }); };
  const auto change = [&](int end) { mpi::parallel_for(world(), 0, end, [&](int i) { u[i] += 1; }); };
  EXPECT_EQ(halo_bytes(smooth), borders * 3 * sizeof(int));
  EXPECT_EQ(halo_bytes(smooth), 0U);
  EXPECT_EQ(halo_bytes([&] { change(5), smooth(); }), 0U);
  EXPECT_EQ(halo_bytes([&] { change(n / ranks()), smooth(); }), borders == 0 ? 0 : 2 * sizeof(int));
  EXPECT_EQ(halo_bytes([&] { mpi::parallel_for(world(), 0, n, [&](int i) { w[i] = u[(i + 1) % n]; }); }),
            borders == 0 ? 0 : sizeof(int));

  const auto from_above = [&](int r, int c) { w[(r + 1) * 4 + c + 1] = u[r * 4 + c + 1]; };
  change(n);
  EXPECT_EQ(halo_bytes([&] { mpi::parallel_for(world(), ferry::extent{14, 2}, from_above); }),
            borders * 2 * sizeof(int));

  if (rank() == 0) u.local().back() = 100;
  smooth();
  const values all = u.gather();
  const values smoothed = w.gather();
  for (int i = 2; i < n - 1; ++i) ASSERT_EQ(smoothed[i], all[i - 2] + all[i + 1]);
}

TEST(Cluster, GridsAreSplitByTheirFirstDimension) {
  for (const int layers : {3, 4, 13}) {
    const int rows = 5;
    const int columns = 7;
    const int n = layers * rows * columns;
    const values start = noise(n);
    const auto body_for = [&](const auto& in, auto& out) {
      return [&](int z, int y, int x) {
        const int at = ((z + 1) * rows + y) * columns + x + 1;
        out[at] = in[at - rows * columns] + in[at + rows * columns] + in[at - 1] * z + (y > 0 ? in[at - columns] : x);
      };
    };
    values wanted(n);
    for (int k = 0; k < (layers - 2) * rows * 6; ++k) body_for(start, wanted)(k / 6 / rows, k / 6 % rows, k % 6);

    mpi::vector<int> grid(world(), ferry::extent{layers, rows, columns});
    mpi::vector<int> flat(world(), n);
    EXPECT_EQ(grid.local_begin() % (rows * columns), 0U);
    for (mpi::vector<int>* out : {&grid, &flat}) {
      const mpi::vector<int> in = spread(start);
      mpi::parallel_for(world(), ferry::extent{layers - 2, rows, columns - 1}, body_for(in, *out));
      EXPECT_EQ(out->gather(0), rank() == 0 ? wanted : values());
    }
  }
}

struct affine {
  unsigned scale, shift;
  bool operator==(const affine&) const = default;
};
constexpr auto then = [](affine f, affine g) { return affine{f.scale * g.scale, f.shift * g.scale + g.shift}; };

TEST(Cluster, ReductionsAndScansKeepTheirOrder) {
  for (const int n : {0, 2, 1001}) {
    const values all = noise(n);
    const mpi::vector<int> u = spread(all);
    const auto step_for = [&](const auto& in) {
      return [&](int i) { return affine{2U * in[n - 1 - i] + 1, 1U * in[n - i]}; };
    };
    affine wanted{3, 4};
    for (int i = 1; i < n; ++i) wanted = then(wanted, step_for(all)(i));
    EXPECT_EQ(mpi::parallel_reduce(world(), 1, n, affine{3, 4}, then, step_for(u)), wanted);
    const auto by_rows = [&](int r, int c) { return step_for(u)(r * 10 + c); };
    EXPECT_EQ(mpi::parallel_reduce(world(), ferry::box{{-1, n / 10 - 1}, {11, 21}}, affine{3, 4}, then, by_rows),
              (n > 10 ? wanted : affine{3, 4}));

    mpi::vector<int> sums(world(), n);
    values serial(n);
    mpi::exclusive_scan(u, sums, 10);
    std::exclusive_scan(all.begin(), all.end(), serial.begin(), 10);
    EXPECT_EQ(sums.gather(), serial);

    const cases::ends init{5, 6, 7};
    mpi::vector<cases::ends> joined(world(), n);
    std::vector<cases::ends> joined_serial(n);
    mpi::exclusive_scan(u, joined, init, cases::join_ends());
    std::exclusive_scan(all.begin(), all.end(), joined_serial.begin(), init, cases::join_ends());
    EXPECT_EQ(joined.gather(), joined_serial);
    EXPECT_EQ(mpi::parallel_reduce(world(), 0, n, init, cases::join_ends(), [&](int i) { return u[i]; }),
              std::accumulate(all.begin(), all.end(), init, cases::join_ends()));

    mpi::vector<long> wide_sums(world(), n);
    const values large(n, 2'000'000'000);
    std::vector<long> wide_serial(n);
    mpi::exclusive_scan(spread(large), wide_sums, 0L);
    std::exclusive_scan(large.begin(), large.end(), wide_serial.begin(), 0L);
    EXPECT_EQ(wide_sums.gather(), wide_serial);

    mpi::vector<affine> steps(world(), n);
    mpi::parallel_for(world(), 0, n, [&](int i) { steps[i] = {2U * u[i] + 1, 1U * i}; });
    std::vector<affine> scanned = steps.gather();
    mpi::inclusive_scan(steps, steps, then);
    std::partial_sum(scanned.begin(), scanned.end(), scanned.begin(), then);
    EXPECT_EQ(steps.gather(), scanned);
  }
  EXPECT_EQ(mpi::parallel_reduce(world(), 0, 1000, 5L, std::plus<>(), [](long i) { return i; }), 499'505);
}

TEST(Cluster, SortsAreStable) {
  for (const int n : {0, 2, 7, 3001}) {
    values all = noise(n, n);
    mpi::vector<int> u = spread(all);
    const auto by_half = [](int a, int b) { return a / 50 > b / 50; };
    mpi::sort(u, by_half);
    std::vector<int> in_order;
    for (const int half : {1, 0})
      std::ranges::copy_if(all, std::back_inserter(in_order), [&](int x) { return x / 50 == half; });
    all = in_order;
    EXPECT_EQ(u.gather(), all);
    mpi::sort(u);
    std::ranges::sort(all);
    EXPECT_EQ(u.gather(), all);
  }
}

TEST(Cluster, AnyComparatorLeavesAPermutation) {
  values all = noise(3001, 5);
  mpi::vector<int> u = spread(all);
  mpi::sort(u, [](int a, int b) { return (a * 7 + b * 3) % 5 < 3; });
  values got = u.gather();
  std::ranges::sort(got);
  std::ranges::sort(all);
  EXPECT_EQ(got, all);
}

TEST(Cluster, WrongCallsAreRefusedOnEveryRank) {
  const int n = 20;
  mpi::vector<int> u(world(), n, 1);
  mpi::vector<int> keys(world(), n);
  values everywhere(n);
  const auto refuses = [](const char* text, const auto& call) {
    EXPECT_THAT(call, throws<ferry::argument_error>(text));
  };
  refuses("'everywhere', of which each rank",
          [&] { mpi::parallel_for(world(), 0, n, [&](int i) { everywhere[i] = u[i]; }); });
  refuses("element 20 of 'u'", [&] { mpi::parallel_for(world(), 0, n + 1, [&](int i) { u[i] = 2; }); });
  refuses("'u' is spread", [&] { ferry::parallel_for(0, n, [&](int i) { u[i] = 2; }); });
  refuses("3 elements for a vector of 20", [&] { u.scatter(values(3)); });
  refuses("no communicator", [] { mpi::vector<int>().gather(); });
  if (ranks() > 1) {
    refuses("of 'u' on a rank", [&] { mpi::parallel_for(world(), 0, n, [&](int i) { u[keys[i]] = 2; }); });
    refuses("of 'u' on a rank", [&] { mpi::parallel_for(world(), 0, n / 2, [&](int i) { u[i] = u[n - 1 - i] = 2; }); });
    refuses("different ranges", [&] { mpi::parallel_for(world(), 0, rank(), [&](int i) { u[i] = 2; }); });
    refuses("different sizes", [&] { mpi::vector<int>(world(), rank()); });
    refuses("use gather()", [&] { u[rank() == 0 ? n - 1 : 0] = 2; });
    refuses("another communicator", [&] { mpi::parallel_for(MPI_COMM_SELF, 0, n, [&](int i) { u[i] = 2; }); });
  }
  if (!support::on_host()) {
    const ferry::device_scope elsewhere(ferry::device("host"));
    mpi::vector<int> there(world(), n);
    refuses("under one device", [&] { mpi::parallel_for(world(), 0, n, [&](int i) { u[i] = there[i]; }); });
  }
  EXPECT_THAT(u.gather(), Each(1));
}

TEST(Cluster, AFailureOnOneRankIsThrownOnAll) {
  const int n = 20;
  mpi::vector<int> u(world(), n);
  mpi::vector<int> w(world(), n);
  const values table{5};
  if (rank() == ranks() - 1) u[n - 2] = 9;
  const auto look_up = [&](int i) { return w[i] = table.at(u[i]) + u[i - 1]; };
  const std::string last = "(on rank " + std::to_string(ranks() - 1) + ")";
  EXPECT_THAT([&] { mpi::parallel_for(world(), 1, n, look_up); }, throws<ferry::kernel_error>(last));
  EXPECT_THAT([&] { mpi::parallel_reduce(world(), 1, n, 0, std::plus<>(), look_up); },
              throws<ferry::kernel_error>(last));
  std::ranges::fill(u.local(), 0);
  EXPECT_EQ(mpi::parallel_reduce(world(), 1, n, 0, std::plus<>(), look_up), 5 * (n - 1));
}

TEST(Cluster, ItLivesBesideTheUsersMessages) {
  int received = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world(), &pending);
  expect_as_serial(30, 1, 30, [](auto& in, auto& out) { return [&](int i) { out[i] = in[i - 1]; }; });
  const int own = rank();
  MPI_Send(&own, 1, MPI_INT, own, 0, world());
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, own);

  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world(), own % 2, own, &half);
  const mpi::vector<int> parity(half, 9, own % 2);
  EXPECT_EQ(mpi::parallel_reduce(half, 0, 9, 0, std::plus<>(), [&](int i) { return parity[i]; }), 9 * (own % 2));
  MPI_Comm_free(&half);
  EXPECT_THAT(parity.gather(), Each(own % 2));
}

TEST(Cluster, LargeCountsPast32Bits) {
  const std::int64_t n = (std::int64_t{1} << 32) + 11;
  mpi::vector<unsigned char> u(world(), n);
  mpi::parallel_for(world(), 0, n, [&](std::int64_t i) { u[i] = static_cast<unsigned char>(i >> 26); });
  EXPECT_EQ(mpi::parallel_reduce(world(), 1, n, 0L, std::plus<>(), [&](std::int64_t i) { return u[i] - u[i - 1]; }),
            64);
  const std::vector<unsigned char> all = u.gather(0);
  for (std::size_t i = all.size() % 99'991; i < all.size(); i += 99'991) ASSERT_EQ(all[i - 1], (i - 1) >> 26);
}

}  // namespace

int main(int count, char** arguments) {
  int thread_support = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &thread_support);
  testing::InitGoogleTest(&count, arguments);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
