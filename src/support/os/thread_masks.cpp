// Only a thread can change its own mask, so each is sent a signal whose handler edits the mask to which it returns.
// That signal is the one by which glibc takes `setuid` to all threads, since glibc lets no thread block it.

#include "support/os/thread_masks.hpp"

#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>

namespace ferry::runtime {
namespace {

namespace fs = std::filesystem;

constexpr int setxid_signal = __SIGRTMIN + 1;
using signal_handler = void (*)(int, siginfo_t*, void*);

/// The kernel's own form, since glibc's `sigaction` refuses that signal.
struct kernel_action {
  signal_handler handler;
  unsigned long flags;
  void (*restorer)();
  std::uint64_t mask;
};

/// Its address also marks Ferry's signals.
std::atomic<signal_handler> glibcs_handler = nullptr;

void unblock_on_return(int number, siginfo_t* info, void* context) {
  if (info->si_code != SI_QUEUE || info->si_value.sival_ptr != &glibcs_handler)
    return glibcs_handler.load()(number, info, context);
  sigdelset(&static_cast<ucontext_t*>(context)->uc_sigmask, SIGSEGV);
}

/// False if glibc has no handler yet, which it has once a second thread has started.
bool share_signal_with_glibc() {
  kernel_action action{};
  if (syscall(SYS_rt_sigaction, setxid_signal, nullptr, &action, sizeof action.mask) != 0 ||
      (action.flags & SA_SIGINFO) == 0)
    return false;
  // The handler of another copy of Ferry may be in front by now, and passes the signal on.
  if (signal_handler none = nullptr; !glibcs_handler.compare_exchange_strong(none, action.handler)) return true;
  action.handler = unblock_on_return;
  return syscall(SYS_rt_sigaction, setxid_signal, &action, nullptr, sizeof action.mask) == 0;
}

bool shows_faults_blocked(const fs::path& thread) {
  std::ifstream status(thread / "status");
  std::uint64_t mask = 0;
  for (std::string word; status >> word;) {
    if (word == "SigBlk:") return status >> std::hex >> mask && (mask >> (SIGSEGV - 1) & 1) != 0;
  }
  return false;
}

/// Whether it is in a call that has put its mask aside until it returns.
bool hides_its_mask(const fs::path& thread) {
  std::ifstream call(thread / "syscall");
  long number = -1;
  std::array<std::uint64_t, 6> arguments{};
  call >> number >> std::hex;
  for (std::uint64_t& each : arguments) call >> each;
  switch (number) {
    case SYS_rt_sigtimedwait:
    case SYS_rt_sigsuspend: return true;
    case SYS_ppoll: return arguments[3] != 0;
    case SYS_epoll_pwait: return arguments[4] != 0;
    case SYS_pselect6: return arguments[5] != 0;
    default: return false;
  }
}

void ask_to_unblock(pid_t thread) {
  siginfo_t info{};
  info.si_signo = setxid_signal;
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = &glibcs_handler;
  syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, setxid_signal, &info);
}

}  // namespace

void unblock_faults_in_all_threads() {
  std::set<pid_t> seen;
  // A thread may have handed its mask on to a new one before it was asked. The limit is for a program that never stops
  // starting threads.
  constexpr int most_rounds = 8;
  bool has_asked = true;
  for (int round = 0; has_asked && round < most_rounds; ++round) {
    has_asked = false;
    std::error_code error;
    for (fs::directory_iterator each("/proc/self/task", error), end; !error && each != end; each.increment(error)) {
      const fs::path& folder = each->path();
      const pid_t thread = std::stoi(folder.filename());
      // The second look is for a thread that has just left such a call.
      const bool may_block = seen.insert(thread).second &&
                             (shows_faults_blocked(folder) || hides_its_mask(folder) || shows_faults_blocked(folder));
      if (!may_block || !share_signal_with_glibc()) continue;
      ask_to_unblock(thread);
      has_asked = true;
    }
  }
}

}  // namespace ferry::runtime
