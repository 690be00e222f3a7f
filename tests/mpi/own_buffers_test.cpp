// Ranks step over plain vectors with Ferry's ordinary loops, and hand their own buffers to MPI.

#include <mpi.h>

#include <numeric>

#include "support/support.hpp"

namespace {

using cells = std::vector<unsigned>;

/// A row is larger than what Open MPI copies itself, so on one node the kernel reads it from the sender's pages.
constexpr int columns = 20'000;
constexpr int own_rows = 4;
constexpr int steps = 6;

int own_rank() {
  int own = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  return own;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

unsigned blend(unsigned above, unsigned here, unsigned below) { return 3 * above + 5 * here + 7 * below + 1; }

cells whole_ring() { return support::random_values<unsigned>(rank_count() * own_rows * columns, 0, 1 << 30); }

void step_serially(cells& ring) {
  const cells old = ring;
  const std::size_t size = old.size();
  for (std::size_t i = 0; i < size; ++i) {
    ring[i] = blend(old[(i + size - columns) % size], old[i], old[(i + columns) % size]);
  }
}

/// This rank's rows of a grid that is closed into a ring, with a halo row on each side.
struct strip {
  explicit strip(const cells& ring) {
    std::copy_n(ring.begin() + own_rank() * own_rows * columns, own_rows * columns, row(1));
  }

  unsigned* row(int index) { return now.data() + index * columns; }

  void step() {
    ferry::parallel_for(columns, (own_rows + 1) * columns,
                        [this](int i) { next[i] = blend(now[i - columns], now[i], now[i + columns]); });
    now.swap(next);
  }

  void exchange_by_sendrecv() {
    MPI_Sendrecv(row(1), columns, MPI_UNSIGNED, above, 0, row(own_rows + 1), columns, MPI_UNSIGNED, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(row(own_rows), columns, MPI_UNSIGNED, below, 1, row(0), columns, MPI_UNSIGNED, above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  void exchange_around(const auto& work) {
    MPI_Request requests[4];
    MPI_Irecv(row(own_rows + 1), columns, MPI_UNSIGNED, below, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(row(0), columns, MPI_UNSIGNED, above, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(row(1), columns, MPI_UNSIGNED, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(row(own_rows), columns, MPI_UNSIGNED, below, 1, MPI_COMM_WORLD, &requests[3]);
    work();
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  }

  bool agrees_with(const cells& ring) {
    return std::equal(row(1), row(own_rows + 1), ring.begin() + own_rank() * own_rows * columns);
  }

  int above = (own_rank() + rank_count() - 1) % rank_count();
  int below = (own_rank() + 1) % rank_count();
  cells now = cells((own_rows + 2) * columns);
  cells next = now;
};

TEST(OwnBuffers, HalosGoBySendrecv) {
  cells ring = whole_ring();
  strip own(ring);
  for (int step = 0; step < steps; ++step) {
    own.exchange_by_sendrecv();
    own.step();
    step_serially(ring);
  }
  EXPECT_TRUE(own.agrees_with(ring));
}

TEST(OwnBuffers, ALoopRunsWhileMessagesArePending) {
  cells ring = whole_ring();
  strip own(ring);
  for (int step = 0; step < steps; ++step) {
    own.exchange_around([&] {
      const unsigned* rows = own.row(1);
      const auto first = ring.begin() + own_rank() * own_rows * columns;
      EXPECT_EQ(ferry::parallel_reduce(0, own_rows * columns, 0U, std::plus<>(), [=](int i) { return rows[i]; }),
                std::accumulate(first, first + own_rows * columns, 0U));
    });
    own.step();
    step_serially(ring);
  }
  EXPECT_TRUE(own.agrees_with(ring));
}

TEST(OwnBuffers, AllreduceReadsAndWritesWhatLoopsWrote) {
  const unsigned own = own_rank();
  const unsigned ranks = rank_count();
  cells mine(4 * columns);
  cells sums(mine.size());
  cells wanted(mine.size());
  for (int step = 0; step < steps; ++step) {
    ferry::parallel_for(0, mine.size(), [&](int i) { sums[i] = mine[i] = 3 * sums[i] + own + i; });
    const void* from = step % 2 == 0 ? mine.data() : MPI_IN_PLACE;
    MPI_Allreduce(from, sums.data(), sums.size(), MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
    for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = ranks * (3 * wanted[i] + i) + ranks * (ranks - 1) / 2;
  }
  EXPECT_TRUE(sums == wanted);
}

}  // namespace
