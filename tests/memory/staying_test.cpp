// Plain host data stays on the device, any pointer works, and the host always sees the current values.

#include <spawn.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <numeric>

#include "../../examples/heat_plate.hpp"
#include "memory/staying_channels.hpp"
#include "memory/staying_runs.hpp"

namespace staying {
namespace {

using support::stats_of;
using testing::Each;
using values = std::vector<word>;

constexpr int large = 1 << 18;
constexpr std::uint64_t large_bytes = large * sizeof(word);
/// The most that one look from the host fetches.
constexpr std::uint64_t one_look = 64 << 10;

values noise(int count, unsigned seed = 1) { return support::random_values<word>(count, 0, 1 << 30, seed); }

/// An array that loops work on, and the same by the serial loop.
struct twins {
  explicit twins(int count = large, unsigned seed = 1) : real(noise(count, seed)), model(real) {}

  void update() {
    parallel::update(real.data(), real.size(), 1, 9);
    serial::update(model.data(), model.size(), 1, 9);
  }
  std::ptrdiff_t difference() const { return first_difference(real, model); }

  values real;
  values model;
};

TEST(Staying, TimeStepsMoveTheirDataOnceEachWay) {
  twins data;
  expect_moves_at_most(large_bytes, 0, [&] {
    for (int step = 0; step < 10; ++step) data.update();
  });
  expect_moves_at_most(0, large_bytes, [&] { EXPECT_EQ(data.difference(), -1); });
  expect_moves_at_most(0, sizeof(word), [&] {
    EXPECT_EQ(parallel::checksum(data.real.data(), large), serial::checksum(data.model.data(), large));
  });
}

TEST(Staying, TheSettingTurnsItOff) {
  if (!moves_are_known() || !staying_is_off()) GTEST_SKIP() << "needs FERRY_LAZY=0, and a device that copies";
  twins data;
  for (int step = 0; step < 3; ++step) support::expect_moves(large_bytes, large_bytes, [&] { data.update(); });
  EXPECT_EQ(data.difference(), -1);
}

TEST(Staying, TheHeatPlateMovesItsDataOnceEachWay) {
  constexpr int size = 512;
  constexpr std::uint64_t grid_bytes = sizeof(float) * size * size;
  heat_plate plate(size);
  heat_plate wanted(size);
  for (int step = 0; step < 20; ++step) wanted.step_serially();
  expect_moves_at_most(2 * grid_bytes, grid_bytes, [&] {
    for (int step = 0; step < 20; ++step) plate.step();
    EXPECT_TRUE(plate.temperatures() == wanted.temperatures());
  });
}

TEST(Staying, ASteadyStepWithATemporaryAHaloAndALookMovesLittle) {
  constexpr int side = 512;
  const auto step = []<class Loops>(Loops, values& u, values& w) {
    auto* flux = static_cast<word*>(std::malloc(large_bytes));
    Loops::derive(u.data(), flux, large, 1);
    Loops::derive(flux, w.data() + side, large - 2 * side, 2);
    Loops::write_tile(w.data(), side, 1, side, 3);
    std::free(flux);
    u.swap(w);
    return u[7 * side + 7];
  };
  twins u;
  twins w(large, 2);
  const auto ten_steps = [&] {
    for (int k = 0; k < 10; ++k) EXPECT_EQ(step(parallel(), u.real, w.real), step(serial(), u.model, w.model));
  };
  ten_steps();
  expect_moves_at_most(0, 10 * one_look, ten_steps);
  EXPECT_EQ(u.difference(), -1);
}

TEST(Staying, OneWriteByTheHostMovesLittle) {
  twins data;
  data.update();
  expect_moves_at_most(one_look, one_look, [&] {
    data.real[large / 2] = data.model[large / 2] = 5;
    data.update();
  });
  EXPECT_EQ(data.difference(), -1);
}

TEST(Staying, AlgorithmsFindTheDataWhereLoopsLeftIt) {
  twins data;
  data.update();
  expect_moves_at_most(one_look, one_look, [&] {
    ferry::inclusive_scan(data.real, data.real);
    std::partial_sum(data.model.begin(), data.model.end(), data.model.begin());
    data.update();
    EXPECT_EQ(ferry::reduce(data.real, word{0}), std::accumulate(data.model.begin(), data.model.end(), word{0}));
  });
  EXPECT_EQ(data.difference(), -1);
}

TEST(Staying, MoreArraysThanFitTakeTurns) {
  std::vector<twins> all;
  all.reserve(12);
  for (unsigned seed = 0; seed < 12; ++seed) all.emplace_back(large / 4, seed);
  for (int round = 0; round < 3; ++round) {
    for (twins& each : all) each.update();
  }
  for (const twins& each : all) EXPECT_EQ(each.difference(), -1);
}

TEST(HostSees, ThroughSystemCalls) {
  twins from;
  twins to(large, 2);
  for (const channel& each : channels) {
    from.update();
    to.update();
    each.copy(from.real, to.real);
    to.model = from.model;
    to.update();
    EXPECT_EQ(to.difference(), -1) << each.name;
  }
}

TEST(HostSees, APathThatSharesAPageWithAnArray) {
  struct simulation {
    char program[64] = "/bin/true";
    word grid[large / 4];
  };
  const auto state = std::make_unique<simulation>();
  parallel::update(state->grid, large / 4, 1, 1);
  EXPECT_EQ(euidaccess(state->program, X_OK), 0);
  parallel::update(state->grid, large / 4, 1, 1);
  char* const arguments[] = {state->program, nullptr};
  pid_t child = 0;
  ASSERT_EQ(posix_spawn(&child, state->program, nullptr, nullptr, arguments, environ), 0);
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(HostSees, FromASignalHandlerThatInterruptsLoopsAndMalloc) {
  static values shared(large);
  static std::atomic<int> ticks, failures;
  static const auto sink = temporary_file();
  static const int descriptor = fileno(sink.get());
  parallel::update(shared.data(), large, 1, 1);
  const auto before = std::signal(SIGALRM, [](int /*signal*/) {
    if (ticks % 2 == 0) static_cast<void>(*static_cast<volatile word*>(&shared[large / 2]));
    if (pwrite(descriptor, shared.data(), 64, 0) != 64) ++failures;
    ++ticks;
  });
  ualarm(1000, 1000);
  std::vector<std::string> texts(64);
  for (int step = 0; ticks < 100; ++step) {
    parallel::update(shared.data(), large, 1, 1);
    if (step % 2 == 0) ferry::synchronize();
    for (int k = 0; k < 20'000; ++k) texts[k % 64] = std::string(16 + k % 80, static_cast<char>(k % 64));
    for (int k = 0; k < 64; ++k) failures += texts[k][8] != k;
  }
  ualarm(0, 0);
  std::signal(SIGALRM, before);
  EXPECT_EQ(failures, 0);
}

TEST(HostSees, AfterRealloc) {
  values model(large);
  auto* data = static_cast<word*>(std::calloc(large, sizeof(word)));
  for (const int count : {3 * large, large / 2, 100, large}) {
    parallel::update(data, model.size(), 1, 4);
    serial::update(model.data(), model.size(), 1, 4);
    data = static_cast<word*>(std::realloc(data, count * sizeof(word)));  // NOLINT(*-realloc-usage)
    for (int i = model.size(); i < count; ++i) data[i] = 0;
    model.resize(count);
    EXPECT_EQ(first_difference(words(data, count), model), -1) << count;
  }
  std::free(data);
}

TEST(HostSees, ZerosFromCallocWhereADeviceWrote) {
  for (int round = 0; round < 3; ++round) {
    auto* data = static_cast<word*>(std::calloc(large, sizeof(word)));
    EXPECT_EQ(parallel::checksum(data, large), 0);
    EXPECT_EQ(std::count(data, data + large, 0), large);
    parallel::update(data, large, 1, 4);
    std::free(data);
  }
}

TEST(HostSees, InAForkedChild) {
  twins data;
  data.update();
  const pid_t child = fork();
  if (child == 0) {
    const ferry::device_scope on("host");
    data.update();
    _exit(data.difference() == -1 ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(data.difference(), -1);
}

TEST(HostSees, ResidentDataWithNoFetchOrPush) {
  for (const int count : {100, large / 4}) {
    twins u(count);
    twins v(count, 2);
    {
      const ferry::resident keep(u.real, v.real);
      for (int step = 0; step < 3; ++step) {
        parallel::derive(u.real.data(), v.real.data(), count / 2, 1);
        serial::derive(u.model.data(), v.model.data(), count / 2, 1);
        EXPECT_EQ(v.real[3], v.model[3]);
        v.real.back() = v.model.back() = step;
        u.real = v.real;
        u.model = v.model;
      }
      u.update();
      u.real.resize(2 * count);
      u.model.resize(2 * count);
      u.update();
    }
    EXPECT_EQ(u.difference(), -1) << count;
    EXPECT_EQ(v.difference(), -1) << count;
  }
}

TEST(HostSees, AVectorThroughAPointerThatItKept) {
  for (const int count : {100, large / 4}) {
    values model = noise(count);
    ferry::vector<word> vector(model);
    word* const kept = vector.data();
    const words upper(kept + count / 2, count / 2);
    for (int step = 0; step < 3; ++step) {
      parallel::update(kept, count, 1, 1);
      serial::update(model.data(), count, 1, 1);
      EXPECT_EQ(vector.get(7), model[7]);
      ferry::parallel_for(0, count / 2, [&](int i) {
        vector[i] += 2;
        upper[i] += 2;
      });
      for (word& each : model) each += 2;
      EXPECT_EQ(kept[9], model[9]);
      kept[11] = model[11] = step;
    }
    EXPECT_EQ(first_difference(vector.to_host(), model), -1) << count;
  }
}

TEST(AnExpression, IgnoresLaterWritesThroughAKeptPointer) {
  const std::function<void(word*)> ways[] = {[](word* kept) { kept[5] += 1; },
                                             [](word* kept) { parallel::update(kept, 50, 1, 1); },
                                             [](word* kept) {
                                               const ferry::device_scope on_host("host");
                                               parallel::update(kept, 50, 1, 1);
                                             },
                                             [](word* kept) { ferry::fill(std::span(kept, 50), kept[0] + 1); },
                                             [](word* kept) {
                                               int ends[2];
                                               const word sent = kept[0] + 1;
                                               ASSERT_EQ(pipe(ends), 0);
                                               EXPECT_EQ(write(ends[1], &sent, sizeof sent), sizeof sent);
                                               EXPECT_EQ(read(ends[0], kept, sizeof sent), sizeof sent);
                                               for (const int end : ends) close(end);
                                             },
                                             [](word* kept) {
                                               if (fork() == 0) _exit(0);
                                               wait(nullptr);
                                               kept[5] += 1;
                                             }};
  for (const int count : {100, large / 4}) {
    values model = noise(count);
    ferry::vector<word> vector(model);
    word* const kept = vector.data();
    for (const auto& change : ways) {
      const ferry::nd::array copy = ferry::to_array(vector);
      const auto same = vector ^ 0U;
      change(kept);
      EXPECT_EQ(first_difference(copy.to_host<word>(), model), -1) << count << ' ' << &change - ways;
      EXPECT_EQ(first_difference(same.to_host(), model), -1) << count << ' ' << &change - ways;
      change(model.data());
      EXPECT_EQ(first_difference(vector.to_host(), model), -1) << count << ' ' << &change - ways;
    }
  }
}

TEST(NoLostWrites, ThreadsOnInterleavedMembers) {
  for (const int count : {1000, large / 2}) {
    twins data(count);
    const auto member = [&](int first) {
      for (int step = 0; step < 40; ++step) {
        parallel::update(&data.real[first], count / 2, 2, step);
        serial::update(&data.model[first], count / 2, 2, step);
      }
    };
    std::thread other(member, 1);
    member(0);
    other.join();
    EXPECT_EQ(data.difference(), -1) << count;
  }
}

TEST(NoLostWrites, TheHostAndADeviceOnInterleavedElementsOfAVector) {
  constexpr int count = 50'000;
  constexpr int steps = 200;
  ferry::vector<int> counts(2 * count, 0);
  const auto member = [&](int first, const ferry::device& device) {
    for (int step = 0; step < steps; ++step)
      ferry::parallel_for(device, 0, count, [&](int i) { counts[2 * i + first] += 1; });
  };
  std::thread other(member, 1, ferry::device("host"));
  member(0, ferry::device());
  other.join();
  EXPECT_EQ(std::ranges::count(std::as_const(counts), steps), 2 * count);
}

using grid = std::vector<std::vector<int>>;

TEST(NoLostWrites, AGroupWritesARowThroughItsReference) {
  const ferry::device_group group({ferry::device("host"), ferry::device()});
  for (int trial = 0; trial < 10; ++trial) {
    grid rows(30, std::vector<int>(64, trial));
    std::vector<int>& sum = rows[4];
    ferry::parallel_for(group, 0, 64, [&](int column) { sum[column] = rows[2][column] + rows[9][column] + 1; });
    EXPECT_THAT(sum, Each(2 * trial + 1));
  }
}

TEST(NoLostWrites, AGroupWritesRowsThatItReadsUnderAnotherName) {
  const ferry::device_group group({ferry::device("host"), ferry::device()});
  const auto mirror = [&](const grid& in, grid& out) {
    ferry::parallel_for(group, 0, 30, [&](int row) { out[row][0] = in[29 - row][1]; });
  };
  for (int trial = 1; trial < 10; ++trial) {
    grid rows(30, {0, trial});
    mirror(rows, rows);
    EXPECT_THAT(rows, Each(Each(trial)));
  }
}

TEST(NoLostWrites, ARowThroughItsReverseIterator) {
  grid rows(6, std::vector<int>(40, 3));
  const auto backwards = rows[2].rbegin();
  ferry::parallel_for(0, 40, [&](int column) { backwards[column] = column + rows[5][column]; });
  for (int column = 0; column < 40; ++column) EXPECT_EQ(rows[2][column], 42 - column);
}

TEST(NoLostWrites, ShuffledRowsBesideResidentData) {
  grid rows(2000, std::vector<int>(8, 1));
  std::shuffle(rows.begin(), rows.end(), std::mt19937(1));
  values unrelated(8);
  const ferry::resident keep(unrelated);
  ferry::parallel_for(0, rows.size(), [&](int row) {
    for (int& each : rows[row]) each += row;
  });
  for (int row = 0; row < 2000; ++row) ASSERT_THAT(rows[row], Each(1 + row));
}

TEST(NoLostWrites, ACallableThatCapturesItsAlgorithmsRange) {
  struct node {
    int place;
    int children;
  };
  std::vector<node> tree(999);
  ferry::for_each(tree, [&](node& each) {
    each.place = &each - tree.data();
    if (each.place > 0) std::atomic_ref(tree[(each.place - 1) / 2].children) += 1;
  });
  for (int k = 0; k < 999; ++k) {
    ASSERT_EQ(tree[k].place, k);
    ASSERT_EQ(tree[k].children, k < 499 ? 2 : 0);
  }
}

word global_table[500];

TEST(AnyPointer, IndexedByDataOnTheHeapInAGlobalAndOnTheStack) {
  word stack_table[500];
  const auto small_table = std::make_unique<word[]>(500);
  values large_table(large / 4);
  const std::vector<int> keys = support::random_values(300, -100, 399);
  for (word* table : {small_table.get(), large_table.data() + 5000, +global_table, +stack_table}) {
    std::iota(table, table + 500, 1000);
    values out(300);
    parallel::gather(table + 100, keys.data(), out.data(), 300);
    for (int i = 0; i < 300; ++i) ASSERT_EQ(out[i], 1100 + keys[i]);
  }
}

word first_grid[large / 4], second_grid[large / 4];

void expect_gather(const word* table, const std::vector<int>& keys) {
  values wanted(keys.size());
  values out(keys.size());
  parallel::gather(table, keys.data(), out.data(), keys.size());
  serial::gather(table, keys.data(), wanted.data(), keys.size());
  EXPECT_EQ(first_difference(out, wanted), -1);
}

TEST(AnyPointer, JustPastTheEndOrBeforeTheStart) {
  constexpr int count = large / 4;
  const auto map = [](void* hint, std::size_t bytes) {
    return static_cast<word*>(mmap(hint, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  };
  word* const lower = map(nullptr, 2 * sizeof first_grid);
  munmap(lower, 2 * sizeof first_grid);
  for (word* start : {lower, lower + count}) ASSERT_EQ(map(start, sizeof first_grid), start);
  for (word* table : {+first_grid, +second_grid, lower}) {
    std::iota(table, table + count, 7);
    expect_gather(table + count, support::random_values(300, -count, -1));
  }
  munmap(lower, 2 * sizeof first_grid);
  if (sanitized) return;
  for (const word* table : {+first_grid, +second_grid}) expect_gather(table - 1, support::random_values(300, 1, count));
  for (const int size : {10, 200, 5000, count}) {
    const values table = noise(size);
    expect_gather(table.data() - 1, support::random_values(300, 1, size));
  }
}

TEST(AnyPointer, ShiftedIntoAnotherArrayIsRightOrThrows) {
  for (const int size : {20, 200, 3000, large / 4}) {
    const values table = noise(size);
    const values other(size);
    const auto shift = static_cast<std::ptrdiff_t>(std::bit_cast<std::intptr_t>(table.data()) -
                                                   std::bit_cast<std::intptr_t>(&other[9])) /
                       4;
    if (std::abs(shift) > 1 << 30) continue;
    try {
      expect_gather(&other[9], support::random_values<int>(300, shift, shift + size - 1));
    } catch (const ferry::kernel_error& refused) {
      EXPECT_THAT(refused.what(), testing::HasSubstr("shift the index"));
    }
  }
}

TEST(AnyPointer, CompressedRows) {
  constexpr int rows = 200;
  const auto starts = std::make_unique<int[]>(rows + 1);
  for (int row = 0; row < rows; ++row) starts[row + 1] = starts[row] + row % 5;
  const values entries = noise(starts[rows]);
  support::expect_as_serial(rows, [start = starts.get(), entry = entries.data()](int row) {
    word sum = 0;
    for (int k = start[row]; k < start[row + 1]; ++k) sum += entry[k];
    return sum;
  });
}

TEST(AnyPointer, ACountFromDataLeadsNoFurtherThanASmallArray) {
  const int n = 50;
  const std::vector<std::uint16_t> counts(n, 3);
  const std::vector<int> cells(3 * n, 2);
  std::vector<int> sums(n);
  const ferry::statistics moved = stats_of([&] {
    ferry::parallel_for(0, n, [&, p = cells.data()](int i) {
      for (int j = 0; j < counts[i]; ++j) sums[i] += p[j * n + i];
    });
  });
  EXPECT_EQ(sums, std::vector(n, 6));
  if (!sanitized) EXPECT_LT(moved.bytes_to_device, 2000U);
}

TEST(AnyPointer, Bisection) {
  values sorted = noise(777);
  std::ranges::sort(sorted);
  support::expect_as_serial(500, [table = sorted.data(), count = std::ssize(sorted)](int i) {
    return std::lower_bound(table, table + count, word(i) << 21) - table;
  });
}

TEST(AnyPointer, AClampedIndexAndAByte) {
  const values curve = noise(256);
  const values in = noise(100, 2);
  support::expect_as_serial(100, [table = curve.data(), keys = in.data()](int i) {
    return table[std::clamp<word>(keys[i] >> 25, 3, 20)] + table[static_cast<std::uint8_t>(keys[i])];
  });
}

TEST(AnyPointer, AnImageWhosePitchIsBehindAPointer) {
  struct image {
    word* pixels;
    std::size_t own_pitches[2];
    std::size_t* pitches = own_pitches;
  };
  values pixels(25 * 40);
  const image picture{pixels.data(), {40, 1}};
  ferry::parallel_for(ferry::extent{25, 40}, [&](int row, int column) {
    picture.pixels[picture.pitches[0] * row + column] = 100 * row + column;
  });
  for (int k = 0; k < 25 * 40; ++k) ASSERT_EQ(pixels[k], k / 40 * 100 + k % 40);
}

TEST(AnyPointer, TheHaloRoundASpan) {
  const values padded = noise(502);
  const std::span<const word> interior = std::span(padded).subspan(1, 500);
  const std::vector<int> active(500, 1);
  support::expect_as_serial(500, [&](int i) {
    const word* centre = &interior[i];
    return active[i] != 0 ? centre[-1] + centre[1] : 0;
  });
}

TEST(AnyPointer, TilesWithTheLastCutShort) {
  for (const int count : {13, 100'003}) {
    values out(count);
    ferry::parallel_for(0, (count + 7) / 8, [count, to = out.data()](int tile) {
      for (int i = tile * 8; i < std::min(count, (tile + 1) * 8); ++i) to[i] = tile;
    });
    for (int i = 0; i < count; ++i) ASSERT_EQ(out[i], i / 8);
  }
}

}  // namespace
}  // namespace staying
