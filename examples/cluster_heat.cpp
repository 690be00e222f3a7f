// Heat spreading through a plate, on all ranks. Usage: mpirun -n RANKS cluster_heat [SIZE [STEPS]]

#include <cstdio>
#include <ferry/mpi.hpp>
#include <string>

namespace {

void solve(int size, int steps) {
  MPI_Comm world = MPI_COMM_WORLD;
  const ferry::extent plate{size, size};
  ferry::mpi::vector<float> now(world, plate);
  ferry::mpi::vector<float> next(world, plate);
  const long width = size;
  ferry::mpi::parallel_for(world, plate, [&](int row, int column) {
    const bool is_hot = std::abs(row - size / 2) < size / 8 && std::abs(column - size / 3) < size / 8;
    now[row * width + column] = next[row * width + column] = is_hot ? 400 : 20;
  });

  for (int step = 0; step < steps; ++step, swap(now, next)) {
    ferry::mpi::parallel_for(world, ferry::extent{size - 2, size - 2}, [&](int row, int column) {
      const long at = (row + 1) * width + column + 1;
      next[at] = 0.2F * (now[at] + now[at - 1] + now[at + 1] + now[at - width] + now[at + width]);
    });
  }

  const long warm =
      ferry::mpi::parallel_reduce(world, 0, now.size(), 0L, std::plus<>(), [&](long i) { return now[i] > 30; });
  if (now.local_begin() == 0) std::printf("%ld cells are above 30 degrees after %d steps\n", warm, steps);
}

}  // namespace

int main(int count, char** arguments) {
  int thread_support = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &thread_support);
  int status = 0;
  try {
    solve(count > 1 ? std::stoi(arguments[1]) : 512, count > 2 ? std::stoi(arguments[2]) : 500);
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    status = 1;
  }
  MPI_Finalize();
  return status;
}
