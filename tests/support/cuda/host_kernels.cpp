#include "support/cuda/host_kernels.hpp"

#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <vector>

namespace fake_cuda {
namespace {

void replace(std::string& text, const std::string& old, const std::string& with) {
  text.replace(text.find(old), old.size(), with);
}

struct thread_view {
  triple thread, block, sides;
  void (*meet)(bool only_warp);
};

/// A fiber runs one thread after another until one has to wait, so a kernel that never waits needs only one.
class grid_run {
 public:
  grid_run(void* library, void* kernel, triple sides, void** parameters)
      : view_(*static_cast<thread_view*>(dlsym(library, "fake_view"))),
        enter_(reinterpret_cast<void (*)(void*, void**)>(dlsym(library, "fake_enter"))),
        kernel_(kernel),
        parameters_(parameters),
        size_(sides[0] * sides[1] * sides[2]) {
    current = this;
    view_.sides = sides;
    view_.meet = [](bool only_warp) { current->meet(only_warp); };
  }

  void run_group(triple group) {
    view_.block = group;
    started_ = 0;
    meetings_.assign(1 + (size_ + 31) / 32, {});
    for (unsigned item = 0; item < size_; ++item) ++meetings_[0].expected, ++meetings_[1 + item / 32].expected;
    for (std::size_t used = 0; started_ < size_; ++used) {
      if (used == fibers.size()) fibers.push_back(std::make_unique_for_overwrite<fiber>());
      fiber& next = *fibers[used];
      getcontext(&next.context);
      next.context.uc_stack = {.ss_sp = next.stack.data(), .ss_size = next.stack.size()};
      next.context.uc_link = &scheduler_;
      makecontext(&next.context, [] { current->run_threads(); }, 0);
      resume(&next.context);
    }
    for (; !ready_.empty(); ready_.pop_front()) resume(ready_.front());
  }

 private:
  struct fiber {
    ucontext_t context;
    std::array<char, 1 << 18> stack;
  };
  struct meeting {
    unsigned expected = 0;
    std::vector<ucontext_t*> waiting;
  };

  void resume(ucontext_t* context) { swapcontext(&scheduler_, running_ = context); }

  void release_if_complete(meeting& all) {
    if (all.waiting.size() < all.expected) return;
    ready_.insert(ready_.end(), all.waiting.begin(), all.waiting.end());
    all.waiting.clear();
  }

  void become(unsigned item) {
    item_ = item;
    view_.thread = {item % view_.sides[0], item / view_.sides[0] % view_.sides[1],
                    item / view_.sides[0] / view_.sides[1]};
  }

  void run_threads() {
    while (started_ < size_) {
      become(started_++);
      enter_(kernel_, parameters_);
      for (meeting* each : {meetings_.data(), &meetings_[1 + item_ / 32]}) --each->expected, release_if_complete(*each);
    }
  }

  void meet(bool only_warp) {
    const unsigned own = item_;
    meeting& all = meetings_[only_warp ? 1 + own / 32 : 0];
    all.waiting.push_back(running_);
    release_if_complete(all);
    swapcontext(running_, &scheduler_);
    become(own);
  }

  static inline grid_run* current = nullptr;
  static inline auto& fibers = *new std::vector<std::unique_ptr<fiber>>;

  thread_view& view_;
  void (*enter_)(void*, void**);
  void* kernel_;
  void** parameters_;
  unsigned size_;
  unsigned started_ = 0;
  unsigned item_ = 0;
  std::vector<meeting> meetings_;  ///< the group's, and then each warp's
  std::deque<ucontext_t*> ready_;
  ucontext_t scheduler_{};
  ucontext_t* running_ = nullptr;
};

}  // namespace

void* build_for_host(const std::string& text) {
  static auto& built = *new std::map<std::string, void*>;
  void*& library = built[text];
  if (library != nullptr) return library;

  std::string source = text;
  replace(source, "#define FERRY_PTX 1", "#define FERRY_PTX 0");
  replace(source, "#define FERRY_HAS_CLOCK 1", "#define FERRY_HAS_CLOCK 0");
  replace(source, "extern __shared__ uint4 name[]", "uint4* name = fake_shared");
  source += R"(
    extern "C" void fake_enter(void* kernel, void** places) {
      fake_call((void (*)(FERRY_KERNEL_PARAMETERS))kernel, places);
    })";
  const std::string file = std::filesystem::temp_directory_path() /
                           ("fake-cuda-" + std::to_string(getpid()) + "-" + std::to_string(built.size()));
  const std::string command = "'" HOST_COMPILER
                              "' -x c++ -std=c++20 -w -O1 -fno-strict-aliasing -ffp-contract=off -shared -fPIC "
                              "-include '" TEST_FOLDER "/support/cuda/on_host.inc' - -o '" +
                              file + "'";
  std::FILE* compiler = popen(command.c_str(), "w");  // NOLINT(bugprone-command-processor): the test's own command
  if (compiler == nullptr) return nullptr;
  std::fputs(source.c_str(), compiler);
  if (pclose(compiler) == 0) library = dlopen(file.c_str(), RTLD_NOW);
  std::filesystem::remove(file);
  return library;
}

void run_kernel(void* library, void* kernel, triple groups, triple sides, void** parameters) {
  grid_run run(library, kernel, sides, parameters);
  for (unsigned z = 0; z < groups[2]; ++z) {
    for (unsigned y = 0; y < groups[1]; ++y) {
      for (unsigned x = 0; x < groups[0]; ++x) run.run_group({x, y, z});
    }
  }
}

}  // namespace fake_cuda
