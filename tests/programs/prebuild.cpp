// Calls one loop, and then does what its arguments say while the others are built ahead. It is also a library.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ferry/ferry.hpp>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <thread>

namespace {

std::array<int, 6> cells;

long prebuilding_threads() {
  return std::ranges::count_if(std::filesystem::directory_iterator("/proc/self/task"), [](const auto& task) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    return name == "ferry-prebuild";
  });
}

void use_the_others() {
  ferry::parallel_for(ferry::extent{2, 3}, [](int row, int column) { cells[3 * row + column] += 10 * row; });
  std::printf("%d\n", ferry::parallel_reduce(0, 6, 0, std::plus<>{}, [](int i) { return cells[i]; }));
  try {
    ferry::parallel_for(0, 6, [](int i) { cells[i] = static_cast<int>(cells[i] * 0.7); });
  } catch (const ferry::build_error& refused) {
    std::puts(refused.what());
  }
}

}  // namespace

extern "C" void first_loop() {
  ferry::parallel_for(0, 6, [](int i) { cells[i] = i; });
}

int main(int count, char** words) {
  for (const std::string step : std::span(words + 1, count - 1)) {
    if (step == "first") {
      first_loop();
    } else if (step == "wait") {
      while (prebuilding_threads() > 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    } else if (step == "threads") {
      std::printf("%ld\n", prebuilding_threads());
    } else if (step == "others") {
      use_the_others();
    } else if (step == "count") {
      std::printf("builds %d\n", static_cast<int>(ferry::stats().builds));
    } else if (step == "fork") {
      std::fflush(stdout);
      if (fork() == 0) std::exit(7);
      int status = 0;
      wait(&status);
      std::printf("child %d\n", WEXITSTATUS(status));
    } else {
      void* library = dlopen(step.c_str(), RTLD_NOW);
      reinterpret_cast<void (*)()>(dlsym(library, "first_loop"))();
      dlclose(library);
      std::puts(dlopen(step.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr ? "unloaded" : "still loaded");
    }
  }
}
