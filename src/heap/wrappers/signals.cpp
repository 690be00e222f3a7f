#include "heap/wrappers/signals.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "heap/activation.hpp"
#include "heap/hooks.hpp"

namespace ferry::heap {

/// Takes a real-time signal out of the range from SIGRTMIN to SIGRTMAX. Zero asks for the last.
int reserve_real_time_signal(int wants_first) noexcept __asm__("__libc_allocate_rtsig");

namespace {

FERRY_NEXT(sigaction);
FERRY_NEXT(signal);
FERRY_NEXT(sysv_signal);
FERRY_NEXT(pthread_sigmask);
FERRY_NEXT(sigprocmask);
FERRY_NEXT(sigsuspend);

using signal_action = struct sigaction;
using mask_function = int(int, const sigset_t*, sigset_t*);

int set_kernel_action(int number, const signal_action* action, signal_action* old) {
  return next_sigaction.as<int(int, const signal_action*, signal_action*)>()(number, action, old);
}

void set_kernel_mask(int how, const sigset_t* mask, sigset_t* old = nullptr) {
  next_pthread_sigmask.as<mask_function>()(how, mask, old);
}

int stand_in() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  static constinit int number = 0;
  pthread_once(&once, [] { number = reserve_real_time_signal(0); });
  return number;
}

void move_bit(sigset_t& mask, int from, int to) { (sigismember(&mask, from) == 1 ? sigaddset : sigdelset)(&mask, to); }

void to_kernel(sigset_t& mask) {
  move_bit(mask, SIGSEGV, stand_in());
  sigdelset(&mask, SIGSEGV);
}

void from_kernel(sigset_t& mask) {
  if (sigismember(&mask, stand_in()) == 1) sigaddset(&mask, SIGSEGV);
}

bool is_function(sighandler_t handler) { return handler != SIG_DFL && handler != SIG_IGN; }

constinit std::atomic<std::uint64_t> signals_with_handlers = 0;

void note_handler(int number, sighandler_t handler) {
  for (const int caused_by_fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
    if (number == caused_by_fault) return;
  }
  const std::uint64_t bit = std::uint64_t{1} << (number - 1);
  is_function(handler) ? signals_with_handlers |= bit : signals_with_handlers &= ~bit;
}

/// What the program believes SIGSEGV does. It counts once the heap's handler is installed.
struct fault_settings {
  signal_action programs{};
  bool is_installed = false;
  pid_t process = 0;  ///< whose memory this is, which a child of vfork shares
};

constinit fault_settings guarded_settings;
constinit std::atomic_flag are_settings_locked;

/// All signals are blocked while the lock is held, so a handler may take it too. Its holder must not fault.
class locked_settings {
 public:
  locked_settings() {
    sigset_t all;
    sigfillset(&all);
    set_kernel_mask(SIG_SETMASK, &all, &mask_);
    while (are_settings_locked.test_and_set()) sched_yield();
  }
  locked_settings(const locked_settings&) = delete;
  locked_settings& operator=(const locked_settings&) = delete;
  ~locked_settings() {
    are_settings_locked.clear();
    set_kernel_mask(SIG_SETMASK, &mask_);
  }

  fault_settings* operator->() const { return &guarded_settings; }

 private:
  sigset_t mask_;
};

void on_fault(int, siginfo_t* info, void* context);

/// SA_NODEFER, since the program's handler may touch closed pages too.
void install_handler(const locked_settings& settings) {
  signal_action own{};
  own.sa_sigaction = on_fault;
  const bool has_handler = is_function(settings->programs.sa_handler);
  own.sa_flags =
      SA_SIGINFO | SA_NODEFER | (has_handler ? settings->programs.sa_flags & (SA_ONSTACK | SA_RESTART) : SA_RESTART);
  set_kernel_action(SIGSEGV, &own, nullptr);
  settings->is_installed = true;
}

void read_programs_action(const locked_settings& settings) {
  if (!settings->is_installed) set_kernel_action(SIGSEGV, nullptr, &settings->programs);
}

/// The same signal arrives again as the handler returns, so a core file shows the faulting instruction and address.
void die_by_fault(siginfo_t* info) {
  sigset_t all;
  sigfillset(&all);
  set_kernel_mask(SIG_SETMASK, &all);
  const signal_action by_default{};
  set_kernel_action(SIGSEGV, &by_default, nullptr);
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, info) != 0) raise(SIGSEGV);
}

/// A SIGSEGV that was sent while the program blocks it waits as the stand-in.
void leave_pending() {
  signal_action resend{};
  resend.sa_handler = [](int) { raise(SIGSEGV); };
  resend.sa_flags = SA_NODEFER | SA_RESTART;
  set_kernel_action(stand_in(), &resend, nullptr);
  raise(stand_in());
}

signal_action take_programs_action() {
  const locked_settings settings;
  const signal_action action = settings->programs;
  if (is_function(action.sa_handler) && (action.sa_flags & SA_RESETHAND) != 0) settings->programs.sa_handler = SIG_DFL;
  return action;
}

void on_fault(int, siginfo_t* info, void* context) {
  const bool was_sent = info->si_code <= 0;
  if (!was_sent && attached_hooks.load() != nullptr && call_hook(&runtime_hooks::resolve_fault, info, context)) return;

  sigset_t blocked;
  set_kernel_mask(SIG_BLOCK, nullptr, &blocked);
  if (sigismember(&blocked, stand_in()) == 1) return was_sent ? leave_pending() : die_by_fault(info);

  signal_action action = take_programs_action();
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (!is_function(action.sa_handler)) return die_by_fault(info);

  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&action.sa_mask, SIGSEGV);
  to_kernel(action.sa_mask);
  set_kernel_mask(SIG_BLOCK, &action.sa_mask);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(SIGSEGV, info, context) : action.sa_handler(SIGSEGV);
}

/// The action is a copy, since the program's may be in a closed page.
signal_action exchange_fault_action(const signal_action* action) {
  const locked_settings settings;
  read_programs_action(settings);
  const signal_action old = settings->programs;
  if (action == nullptr) return old;

  // A child of vfork resets handlers before it calls exec, and must leave its parent's alone.
  const bool is_other_process = settings->process != getpid();
  if (!is_function(action->sa_handler) && (!settings->is_installed || is_other_process)) {
    set_kernel_action(SIGSEGV, action, nullptr);
  } else {
    settings->programs = *action;
    install_handler(settings);
  }
  return old;
}

int set_action(int number, const signal_action* action, signal_action* old) {
  if (!is_active()) return set_kernel_action(number, action, old);
  signal_action wanted = action != nullptr ? *action : signal_action{};
  signal_action before{};
  if (number == SIGSEGV) {
    before = exchange_fault_action(action != nullptr ? &wanted : nullptr);
  } else {
    to_kernel(wanted.sa_mask);
    if (set_kernel_action(number, action != nullptr ? &wanted : nullptr, &before) != 0) return -1;
    if (action != nullptr) note_handler(number, wanted.sa_handler);
    from_kernel(before.sa_mask);
  }
  if (old != nullptr) *old = before;
  return 0;
}

sighandler_t set_handler(next_function& next, int number, sighandler_t handler, unsigned flags) {
  if (!is_active() || number != SIGSEGV || handler == SIG_ERR) {
    const sighandler_t old = next.as<sighandler_t(int, sighandler_t)>()(number, handler);
    if (old != SIG_ERR) note_handler(number, handler);
    return old;
  }
  signal_action action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return exchange_fault_action(&action).sa_handler;
}

int set_mask(next_function& next, int how, const sigset_t* mask, sigset_t* old) {
  if (!is_active()) return next.as<mask_function>()(how, mask, old);
  sigset_t storage, before{};
  const int result = next.as<mask_function>()(how, kernel_mask(mask, storage), &before);
  from_kernel(before);
  if (result == 0 && old != nullptr) *old = before;
  return result;
}

int change_one(int how, int number, sigset_t* old = nullptr) {
  sigset_t mask;
  sigemptyset(&mask);
  return sigaddset(&mask, number) != 0 ? -1 : set_mask(next_sigprocmask, how, &mask, old);
}

/// The oldest calls take the first 32 signals as the bits of a number.
int set_mask_from_bits(int how, unsigned bits) {
  sigset_t mask, old;
  sigemptyset(&mask);
  for (int number = 1; number < 32; ++number) {
    if ((bits >> (number - 1) & 1) != 0) sigaddset(&mask, number);
  }
  if (set_mask(next_sigprocmask, how, &mask, &old) != 0) return -1;
  int old_bits = 0;
  for (int number = 1; number < 32; ++number) old_bits |= sigismember(&old, number) << (number - 1);
  return old_bits;
}

[[gnu::constructor]] void prepare_signals() {
  if (activation_now() != activation::active) return;
  guarded_settings.process = getpid();
  pthread_atfork(nullptr, nullptr, [] {
    are_settings_locked.clear();
    guarded_settings.process = getpid();
  });
  unblock_faults();  // The mask is inherited from whoever started the program.
}

}  // namespace

void watch_faults() noexcept {
  const locked_settings settings;
  read_programs_action(settings);
  settings->process = getpid();
  install_handler(settings);
}

std::uint64_t handled_signals() noexcept { return signals_with_handlers; }

const sigset_t* kernel_mask(const sigset_t* mask, sigset_t& storage) {
  if (mask == nullptr || !is_active()) return mask;
  storage = *mask;
  to_kernel(storage);
  return &storage;
}

void unblock_faults() {
  sigset_t mask{};
  set_kernel_mask(SIG_BLOCK, nullptr, &mask);
  from_kernel(mask);
  to_kernel(mask);
  set_kernel_mask(SIG_SETMASK, &mask);
}

FERRY_WRAPPER(int, sigaction, int number, const signal_action* action, signal_action* old) {
  return set_action(number, action, old);
}

#define FERRY_WRAP_SIGNAL(name, next, flags)                            \
  FERRY_WRAPPER(sighandler_t, name, int number, sighandler_t handler) { \
    return set_handler(next, number, handler, flags);                   \
  }

FERRY_WRAP_SIGNAL(signal, next_signal, SA_RESTART)
FERRY_WRAP_SIGNAL(bsd_signal, next_signal, SA_RESTART)
FERRY_WRAP_SIGNAL(ssignal, next_signal, SA_RESTART)
FERRY_WRAP_SIGNAL(sysv_signal, next_sysv_signal, SA_RESETHAND | SA_NODEFER)
FERRY_WRAP_SIGNAL(__sysv_signal, next_sysv_signal, SA_RESETHAND | SA_NODEFER)

FERRY_WRAPPER(int, sigignore, int number) { return set_handler(next_signal, number, SIG_IGN, 0) == SIG_ERR ? -1 : 0; }

FERRY_WRAPPER(sighandler_t, sigset, int number, sighandler_t handler) {
  signal_action action{}, old{};
  action.sa_handler = handler;
  sigset_t blocked;
  if (set_action(number, handler == SIG_HOLD ? nullptr : &action, &old) != 0 ||
      change_one(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, number, &blocked) != 0) {
    return SIG_ERR;
  }
  return sigismember(&blocked, number) == 1 ? SIG_HOLD : old.sa_handler;
}

FERRY_WRAPPER(int, pthread_sigmask, int how, const sigset_t* mask, sigset_t* old) {
  return set_mask(next_pthread_sigmask, how, mask, old);
}
FERRY_WRAPPER(int, sigprocmask, int how, const sigset_t* mask, sigset_t* old) {
  return set_mask(next_sigprocmask, how, mask, old);
}
FERRY_WRAPPER(int, sighold, int number) { return change_one(SIG_BLOCK, number); }
FERRY_WRAPPER(int, sigrelse, int number) { return change_one(SIG_UNBLOCK, number); }
FERRY_WRAPPER(int, sigblock, unsigned bits) { return set_mask_from_bits(SIG_BLOCK, bits); }
FERRY_WRAPPER(int, sigsetmask, unsigned bits) { return set_mask_from_bits(SIG_SETMASK, bits); }

FERRY_WRAPPER(int, sigsuspend, const sigset_t* mask) {
  sigset_t storage;
  return next_sigsuspend.as<int(const sigset_t*)>()(kernel_mask(mask, storage));
}

}  // namespace ferry::heap
