// Bodies that print to the standard streams and end the process. Usage: endings LOOP ENDING [DISTANCE]
//
// Each iteration whose index is 7 more than a multiple of DISTANCE fails.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ferry/ferry.hpp>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int count = 100'000;

enum class ending { none, exit, constant_exit, quick_exit, immediate_exit, abort };
ending wanted_ending = ending::none;
int distance = count;

// Its destructor unmaps it, which would crash an iteration that was still running.
std::vector<int> values(count);
ferry::vector<int> on_device;

int checked(int value) {
  if (value % distance != 7 || wanted_ending == ending::none) return value;
  std::fprintf(stderr, "bad value %d\n", value);
  switch (wanted_ending) {
    case ending::exit: std::exit(10 + value % 100);
    case ending::constant_exit: std::exit(-1);
    case ending::quick_exit: std::quick_exit(4);
    case ending::immediate_exit: std::_Exit(5);
    default: std::abort();
  }
}

void each() {
  ferry::parallel_for(0, count, [](int i) { values[i] = checked(values[i]); });
}

void queued() {
  on_device = ferry::vector<int>(values);
  ferry::parallel_for(0, count, [](int i) { on_device[i] = checked(on_device[i]); });
}

void reduction() {
  static_cast<void>(
      ferry::parallel_reduce(0, count, 0L, std::plus<>(), [](int i) -> long { return checked(values[i]); }));
}

void algorithm() {
  std::vector<int> kept(count);
  ferry::copy_if(values, kept, [](int value) { return checked(value) % 2 == 0; });
}

void group() {
  const ferry::device_group both{ferry::device(), ferry::device("host")};
  ferry::parallel_for(both, 0, count, [](int i) { values[i] = checked(values[i]); });
}

/// An inner loop gives the scheduler something to do.
void nest() {
  std::vector<int> sums(100);
  ferry::parallel_for(0, 100, [&](int row) {
    for (int k = 0; k < 1000; ++k) {
      if (values[row * 1000 + k] == 7) std::exit(6);
      sums[row] += values[row * 1000 + k];
    }
  });
}

void chatty() {
  ferry::parallel_for(0, count, [](int i) {
    std::printf("line %d\n", i);
    if (i == count - 1) checked(7);
  });
}

/// The iterations that are left wait for a lock that is never released.
void locked() {
  std::mutex turn;
  ferry::parallel_for(0, count, ferry::host_only([&](int i) {
                        const std::scoped_lock lock(turn);
                        checked(values[i]);
                      }));
}

void say(std::FILE* stream, int number) { std::fprintf(stream, "helper %d\n", number); }

void streams() {
  const std::string name = "captured text";
  std::vector<std::size_t> results(3);
  ferry::parallel_for(0, 2, [&](int i) {
    say(i == 0 ? stdout : stderr, i);
    if (i == 0) return;
    std::fprintf(stderr, "%s: %5.2f%%\n", name.c_str(), 0.5F * static_cast<float>(i));
    std::fprintf(stderr, "plain\n");
    std::fprintf(stderr, "%s", name.c_str());
    results[0] = std::fputc('!', stderr);
    results[1] = std::putc('\n', stderr);
    std::fputs("100%\n", stderr);
    results[2] = std::fwrite("a\0bc\nrest", 1, 5, stderr);
    std::fwrite(name.data(), 4, 2, stderr);
    std::fflush(stderr);
    std::fflush(nullptr);
  });
  std::printf("%zu %zu %zu\n", results[0], results[1], results[2]);
}

/// It is slow, so that a second exit would cut it short. It also needs Ferry, and the data of the loop that failed.
void at_exit() {
  usleep(20'000);
  wanted_ending = ending::none;
  each();
  std::puts("exit handler");
}

void at_quick_exit() {
  std::puts("quick handler");
  std::fflush(stdout);
}

}  // namespace

int main(int given, char** arguments) {
  const std::map<std::string_view, void (*)()> loops{
      {"each", each}, {"queued", queued}, {"reduction", reduction}, {"algorithm", algorithm}, {"group", group},
      {"nest", nest}, {"chatty", chatty}, {"locked", locked},       {"streams", streams}};
  const std::map<std::string_view, ending> endings{{"none", ending::none},
                                                   {"exit", ending::exit},
                                                   {"exit(-1)", ending::constant_exit},
                                                   {"quick_exit", ending::quick_exit},
                                                   {"_Exit", ending::immediate_exit},
                                                   {"abort", ending::abort}};
  std::iota(values.begin(), values.end(), 0);
  each();  // A handler can use only a device that was opened before it was registered.
  std::atexit(at_exit);
  std::at_quick_exit(at_quick_exit);
  wanted_ending = endings.at(arguments[2]);
  if (given > 3) distance = std::stoi(arguments[3]);
  loops.at(arguments[1])();
  std::puts("the loop returned");
  std::fflush(stdout);
}
