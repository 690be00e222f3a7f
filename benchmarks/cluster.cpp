// A heat solver on ferry::mpi beside one with hand-written messages. Usage: mpirun -n RANKS benchmark_cluster [SIZE]

#include <sys/resource.h>

#include <ferry/mpi.hpp>

#include "harness.hpp"

namespace {

constexpr int steps = 100;

float start_at(long row, long column) { return static_cast<float>((row * 7 + column * 13) % 101); }

auto heat(const auto& in, auto& out, long width) {
  return [&in, &out, width](int row, int column) {
    const long at = (row + 1) * width + column + 1;
    out[at] = 0.2F * (in[at] + in[at - 1] + in[at + 1] + in[at - width] + in[at + width]);
  };
}

/// The same kernel on this rank's rows, which have a row of halo wherever they have a neighbour.
class by_hand {
 public:
  by_hand(int rank, int ranks, long width, long first_row, long rows)
      : width_(width),
        above_(rank > 0 ? rank - 1 : MPI_PROC_NULL),
        below_(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
        top_(rank > 0 ? 1 : 0),
        rows_(rows + top_ + (rank + 1 < ranks ? 1 : 0)),
        now_(rows_ * width),
        next_(rows_ * width),
        edges_(4 * width) {
    ferry::parallel_for(ferry::extent{rows_, width}, [&](int row, int column) {
      now_[row * width + column] = next_[row * width + column] = start_at(first_row - top_ + row, column);
    });
  }

  void step() {
    const int count = static_cast<int>(width_) - 2;
    std::array<MPI_Request, 4> requests{};
    const std::array neighbours{above_, below_};
    const std::array halos{1L, (rows_ - 1) * width_ + 1};
    for (int side = 0; side < 2; ++side) {
      float* out = &edges_[2 * side * width_];
      const auto edge = std::as_const(now_).begin() + halos[side] + (side == 0 ? width_ : -width_);
      MPI_Irecv(out + width_, count, MPI_FLOAT, neighbours[side], 0, MPI_COMM_WORLD, &requests[2 * side]);
      if (neighbours[side] != MPI_PROC_NULL) ferry::copy(edge, edge + count, out);
      MPI_Isend(out, count, MPI_FLOAT, neighbours[side], 0, MPI_COMM_WORLD, &requests[2 * side + 1]);
    }
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
    for (int side = 0; side < 2; ++side) {
      if (neighbours[side] == MPI_PROC_NULL) continue;
      ferry::copy(std::span(edges_).subspan((2 * side + 1) * width_, count), now_.begin() + halos[side]);
      received += count * sizeof(float);
    }
    ferry::parallel_for(ferry::extent{rows_ - 2, width_ - 2}, heat(now_, next_, width_));
    std::swap(now_, next_);
  }

  std::span<const float> share(std::size_t size) const { return {&now_[top_ * width_], size}; }

  std::uint64_t received = 0;

 private:
  long width_;
  int above_, below_;
  long top_, rows_;
  ferry::vector<float> now_, next_;
  std::vector<float> edges_;
};

double peak_mebibytes() {
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  return static_cast<double>(used.ru_maxrss) / 1024;
}

/// Half of a round trip between ranks 0 and 1, in microseconds.
double message_time(int rank, int bytes) {
  constexpr int trips = 200;
  std::vector<char> message(bytes);
  return 1000 / (2.0 * trips) * harness::milliseconds_for([&] {
           for (int turn = 0; turn < 2 * trips && rank < 2; ++turn) {
             turn % 2 == rank
                 ? MPI_Send(message.data(), bytes, MPI_CHAR, 1 - rank, 1, MPI_COMM_WORLD)
                 : MPI_Recv(message.data(), bytes, MPI_CHAR, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
           }
         });
}

void compare(int rank, int ranks, long size) {
  ferry::mpi::vector<float> now(MPI_COMM_WORLD, ferry::extent{size, size});
  ferry::mpi::vector<float> next(MPI_COMM_WORLD, ferry::extent{size, size});
  const ferry::device_scope on(now.device());
  ferry::mpi::parallel_for(MPI_COMM_WORLD, ferry::extent{size, size}, [&](int row, int column) {
    now[row * size + column] = next[row * size + column] = start_at(row, column);
  });
  const auto step = [&] {
    ferry::mpi::parallel_for(MPI_COMM_WORLD, ferry::extent{size - 2, size - 2}, heat(now, next, size));
    swap(now, next);
  };
  step();
  const double peak = peak_mebibytes();
  by_hand peer(rank, ranks, size, now.local_begin() / size, now.local_size() / size);
  peer.step();

  const auto time = [](const harness::work& one_step) {
    return harness::milliseconds_for([&] {
      for (int k = 0; k < steps; ++k) one_step();
      ferry::synchronize();
      MPI_Barrier(MPI_COMM_WORLD);
    });
  };
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int batch = 0; batch < 5; ++batch) {
    ours.push_back(time(step));
    theirs.push_back(time([&] { peer.step(); }));
  }
  harness::require_close(now.local(), peer.share(now.local_size()));
  if (rank != 0) return;
  harness::report(std::to_string(steps) + " heat steps on " + std::to_string(ranks) + " ranks (by hand)",
                  harness::median(ours), harness::median(theirs));
  std::printf("halo bytes %lu, peer %lu; rank 0's shares have %zu MiB, and its peak on the host was %.0f MiB\n",
              ferry::stats().bytes_between_devices, peer.received, 2 * now.local_size() * sizeof(float) >> 20, peak);
}

}  // namespace

int main(int count, char** arguments) {
  int thread_support = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &thread_support);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  compare(rank, ranks, count > 1 ? std::stol(arguments[1]) : 8000);
  for (const int bytes : {8, 32768, 1 << 20}) {
    const double time = ranks > 1 ? message_time(rank, bytes) : 0;
    if (rank == 0 && ranks > 1) std::printf("a message of %d bytes takes %.1f us\n", bytes, time);
  }
  MPI_Finalize();
}
