// Each test runs in a child, since it changes the process's handlers. What a child prints shows what ran.

#include <gtest/gtest.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <functional>
#include <thread>
#include <vector>

#include "heap/mock_runtime.hpp"

namespace {

const testing::KilledBySignal by_fault(SIGSEGV);
const testing::ExitedWithCode cleanly(0);

void say(const char* text) { [[maybe_unused]] const auto written = write(STDERR_FILENO, text, std::strlen(text)); }

volatile char* const nowhere = reinterpret_cast<char*>(8);

void crash() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  *nowhere = 1;
}

void touch_closed_page() { say(mock::closed_block('x').data[500] == 'x' ? "touched " : "wrong "); }

void install(int number, void (*handler)(int, siginfo_t*, void*), unsigned flags = 0) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = static_cast<int>(SA_SIGINFO | flags);
  sigfillset(&action.sa_mask);
  sigaction(number, &action, nullptr);
}

void change_all(int how) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(how, &all, nullptr);
}

bool is_blocked(int number) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, number) == 1;
}

void expect_end(void (*program)(), const std::function<bool(int)>& end, const std::string& output) {
  EXPECT_EXIT((program(), _exit(0)), end, "^" + output + "$");
}

TEST(SignalsDeathTest, ACrashIsStillACrash) {
  expect_end([] { touch_closed_page(), crash(); }, by_fault, "touched ");
  expect_end([] { touch_closed_page(), raise(SIGSEGV); }, by_fault, "touched ");
  expect_end([] { signal(SIGSEGV, SIG_IGN), touch_closed_page(), raise(SIGSEGV), say("on "), crash(); }, by_fault,
             "touched on ");
}

TEST(SignalsDeathTest, TheProgramsHandlerGetsOnlyItsOwnFaults) {
  static constexpr auto handler = [](int, siginfo_t* info, void*) {
    touch_closed_page();
    say(info->si_addr == nowhere && is_blocked(SIGSEGV) && is_blocked(SIGUSR1) ? "caught " : "wrong ");
  };
  expect_end([] { install(SIGSEGV, handler, SA_RESETHAND), touch_closed_page(), crash(); }, by_fault,
             "touched touched caught ");
  expect_end([] { touch_closed_page(), install(SIGSEGV, handler, SA_RESETHAND), crash(); }, by_fault,
             "touched touched caught ");
}

TEST(SignalsDeathTest, AFaultWhileBlockedKills) {
  expect_end([] { install(SIGSEGV, [](int, siginfo_t*, void*) { say("caught "), crash(); }), crash(); }, by_fault,
             "caught ");
  expect_end([] { signal(SIGSEGV, [](int) { say("caught "); }), change_all(SIG_BLOCK), crash(); }, by_fault, "");
}

TEST(SignalsDeathTest, ASentSignalWaitsWhileBlocked) {
  const auto program = [] {
    signal(SIGSEGV, [](int) { say("caught "); });
    change_all(SIG_BLOCK);
    raise(SIGSEGV);
    say("waiting ");
    change_all(SIG_UNBLOCK);
  };
  expect_end(program, cleanly, "waiting caught ");
}

TEST(SignalsDeathTest, AHandlerMayJumpOut) {
  const auto program = [] {
    static sigjmp_buf back;
    signal(SIGSEGV, [](int) { siglongjmp(back, 1); });
    for (int round = 0; round < 2; ++round) {
      if (sigsetjmp(back, 1) == 0) crash();
      touch_closed_page();
    }
  };
  expect_end(program, cleanly, "touched touched ");
}

int overflow(int depth) {
  volatile char frame[4000] = {};
  return depth < 0 ? 0 : overflow(depth + 1) + frame[0];
}

TEST(SignalsDeathTest, AnOverflowReachesAHandlerWithItsOwnStack) {
  const auto program = [] {
    std::vector<char> memory(100'000);
    const stack_t stack{memory.data(), 0, memory.size()};
    sigaltstack(&stack, nullptr);
    install(SIGSEGV, [](int, siginfo_t*, void*) { say("caught "), _exit(0); }, SA_ONSTACK);
    touch_closed_page();
    overflow(0);
  };
  EXPECT_EXIT(std::thread(program).join(), cleanly, "^touched caught $");
}

TEST(SignalsDeathTest, BlockingDoesNotStopTheRuntime) {
  const auto in_thread = [] {
    change_all(SIG_BLOCK);
    std::thread([] { touch_closed_page(), say(is_blocked(SIGSEGV) ? "blocked " : "open "); }).join();
    change_all(SIG_UNBLOCK);
    say(is_blocked(SIGSEGV) ? "blocked " : "open ");
  };
  expect_end(in_thread, cleanly, "touched blocked open ");
  expect_end([] { install(SIGUSR1, [](int, siginfo_t*, void*) { touch_closed_page(); }), raise(SIGUSR1); }, cleanly,
             "touched ");
}

TEST(SignalsDeathTest, TheProgramSeesItsOwnSettings) {
  const auto program = [] {
    constexpr auto handler = [](int, siginfo_t*, void*) {};
    touch_closed_page();
    struct sigaction old{};
    sigaction(SIGSEGV, nullptr, &old);
    say(old.sa_handler == SIG_DFL ? "default " : "wrong ");
    for (const int number : {SIGSEGV, SIGUSR2}) {
      install(number, handler);
      sigaction(number, nullptr, &old);
      say(old.sa_sigaction == +handler && sigismember(&old.sa_mask, SIGSEGV) == 1 ? "own " : "wrong ");
    }
    say(mock::heap().handled_signals() == 1U << (SIGUSR2 - 1) ? "listed " : "wrong ");
    signal(SIGUSR2, SIG_IGN);
    say(mock::heap().handled_signals() == 0 ? "unlisted " : "wrong ");
  };
  expect_end(program, cleanly, "touched default own own listed unlisted ");
}

}  // namespace
