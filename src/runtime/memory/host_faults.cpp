#include "runtime/memory/host_faults.hpp"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <map>
#include <system_error>
#include <thread>

#include "runtime/memory/block_map.hpp"
#include "runtime/memory/laziness.hpp"
#include "support/os/allocations.hpp"
#include "support/os/process.hpp"
#include "support/report.hpp"

namespace ferry::runtime {
namespace {

/// It lies on the stack of the thread that faulted.
struct fault {
  enum answer_kind : std::uint32_t { pending, try_again, not_ours };

  std::int64_t address;
  bool writes;
  pid_t thread;
  std::int64_t bytes = 0;  ///< that a system call is about to use; zero for a real fault
  std::uintptr_t instruction = 0;
  fault* next = nullptr;
  std::atomic<std::uint32_t> answer = pending;
};

std::atomic<fault*> waiting_faults = nullptr;
std::atomic<std::uint32_t> faults_sent = 0;
std::atomic<pid_t> service_thread = 0;

class fault_service {
 public:
  [[noreturn]] void run() {
    const runtime_scope scope;
    while (true) {
      const std::uint32_t seen = faults_sent;
      for (fault* next = waiting_faults.exchange(nullptr); next != nullptr;) {
        fault& each = *std::exchange(next, next->next);
        each.answer = resolve(each) ? fault::try_again : fault::not_ours;
        wake_waiter(&each.answer);
      }
      wait_while_equal(&faults_sent, seen);
    }
  }

 private:
  /// A fault for which there was nothing to do. Another thread may just have opened the page, or the processor may
  /// have called a write a read. It is the program's own only if it repeats while no protection changes.
  struct idle_fault {
    std::int64_t address = 0;
    std::uint64_t changes = 0;
    bool operator==(const idle_fault&) const = default;
  };

  bool resolve(const fault& given) {
    if (given.bytes > 0) {
      const byte_range wanted{given.address, given.address + given.bytes};
      or_abort([&] { const host_hold taken(wanted, given.writes, {}, host_hold::user::program); });
      return true;
    }
    const fault_origin origin(given.instruction);
    const idle_fault now{given.address, protection_changes()};
    const auto earlier = idle_.extract(given.thread);
    const bool repeats = earlier && earlier.mapped() == now;
    for (const block_ptr& each : blocks_overlapping({given.address, given.address + 1})) {
      const std::scoped_lock lock(*each);
      if (or_abort([&] { return each->resolve_fault(given.address, given.writes || repeats); })) return true;
    }
    if (repeats && protection_changes() == now.changes) return false;
    std::erase_if(idle_, [&](const auto& each) { return each.second.changes != now.changes; });
    idle_[given.thread] = now;
    return true;
  }

  std::map<pid_t, idle_fault> idle_;
};

bool start_fault_service() {
  const signals_blocked quiet;
  try {
    std::thread([] {
      service_thread = gettid();
      service_thread.notify_all();
      fault_service().run();
    }).detach();
    service_thread.wait(0);
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

bool ask_service(fault own) noexcept {
  if (service_thread == 0 || service_thread == own.thread || is_forked()) return false;
  const int callers_errno = errno;
  const runtime_scope scope;  // a handler that jumped out would leave `own` in the list
  own.next = waiting_faults;
  while (!waiting_faults.compare_exchange_weak(own.next, &own)) {
  }
  ++faults_sent;
  wake_waiter(&faults_sent);
  while (own.answer == fault::pending) wait_while_equal(&own.answer, fault::pending);
  errno = callers_errno;
  return own.answer == fault::try_again;
}

/// Where the heap is not there to keep Ferry's handler first, this has the one that it displaced last.
std::atomic<const struct sigaction*> displaced_action = nullptr;
/// The process whose action that is. A child of vfork shares this memory, and resets its handlers before it calls exec.
std::atomic<pid_t> displacing_process = 0;

/// Handlers both read and replace the action, so its copies take turns in a ring that needs no lock or allocation.
const struct sigaction* lasting_copy(const struct sigaction& action) {
  static std::array<struct sigaction, 64> ring{};
  static std::atomic<std::size_t> used = 0;
  return &(ring[used++ % ring.size()] = action);
}

void pass_on(int number, siginfo_t* info, void* context) {
  // A later handler may have saved this one, and call it in turn. The fault then ends the process.
  static std::atomic<const siginfo_t*> being_passed = nullptr;
  const struct sigaction action = *displaced_action;
  if (action.sa_handler == SIG_IGN && info->si_code <= 0) return;
  const bool has_come_back = being_passed.exchange(info) == info && info->si_errno == ELOOP;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || has_come_back) {
    static_cast<void>(signal(number, SIG_DFL));
    if (info->si_code <= 0) static_cast<void>(raise(number));  // a real fault repeats by itself
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) displaced_action = lasting_copy({});
  sigset_t mask = static_cast<const ucontext_t*>(context)->uc_sigmask;
  sigorset(&mask, &mask, &action.sa_mask);
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, number);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  info->si_errno = ELOOP;
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(number, info, context) : action.sa_handler(number);
}

void handle_fault(int number, siginfo_t* info, void* context) {
  if (!resolve_fault(info, context)) pass_on(number, info, context);
}

struct sigaction present_action() {
  struct sigaction present{};
  sigaction(SIGSEGV, nullptr, &present);
  return present;
}

/// A driver or the program may have installed another handler since the last time.
void put_handler_first() {
  static std::mutex& mutex = *new std::mutex;
  const std::scoped_lock lock(mutex);
  const struct sigaction present = present_action();
  if (present.sa_sigaction == handle_fault) return;
  displaced_action = lasting_copy(present);
  displacing_process = getpid();
  struct sigaction own{};
  own.sa_sigaction = handle_fault;
  own.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(SIGSEGV, &own, nullptr);
}

std::uintptr_t instruction_of(const void* context) {
  const mcontext_t& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  return registers.gregs[REG_RIP];
#else
  return registers.pc;
#endif
}

bool is_write([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
  return false;
#endif
}

}  // namespace

bool serve_faults() {
  static const bool has_thread = [] {
    bring_home_at_fork_and_exit();
    if (has_lazy_heap()) ferry_heap()->watch_faults();
    return start_fault_service();
  }();
  if (!has_thread || has_lazy_heap()) return has_thread;
  put_handler_first();
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, SIGSEGV) == 0;
}

bool resolve_fault(const siginfo_t* info, const void* context) noexcept {
  return info->si_code > 0 &&
         ask_service({address_of(info->si_addr), is_write(context), gettid(), 0, instruction_of(context)});
}

int sigaction_behind_ferry(int number, const struct sigaction* action, struct sigaction* old) noexcept {
  if (number != SIGSEGV || displacing_process != getpid() || present_action().sa_sigaction != handle_fault)
    return sigaction(number, action, old);
  const struct sigaction* before = displaced_action;
  if (action != nullptr && action->sa_sigaction != handle_fault) displaced_action = lasting_copy(*action);
  if (old != nullptr) *old = *before;
  return 0;
}

sighandler_t signal_behind_ferry(int number, sighandler_t handler) noexcept {
  if (number != SIGSEGV || handler == SIG_ERR) return signal(number, handler);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  struct sigaction old{};
  return sigaction_behind_ferry(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

int change_mask_behind_ferry(int how, const sigset_t* given, sigset_t* old) noexcept {
  if (given == nullptr || how == SIG_UNBLOCK) return pthread_sigmask(how, given, old);
  sigset_t mask = *given;
  sigdelset(&mask, SIGSEGV);
  return pthread_sigmask(how, &mask, old);
}

void open_on_service_thread(byte_range addresses, bool writes) noexcept {
  ask_service({addresses.begin, writes, gettid(), addresses.size()});
}

}  // namespace ferry::runtime
