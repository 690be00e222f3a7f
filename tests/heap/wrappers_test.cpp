#include <aio.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "heap/mock_runtime.hpp"

extern "C" ssize_t checked_read(int, void*, std::size_t, std::size_t) __asm__("__read_chk");
extern "C" std::size_t checked_fread(void*, std::size_t, std::size_t, std::size_t, std::FILE*) __asm__("__fread_chk");

namespace {

using mock::closed_block;

constexpr std::size_t sent_bytes = 40'000;

/// Moves `sent_bytes` to or from a file or a socket, and returns how many it moved.
using transfer = std::function<long(int file, char* data)>;

std::vector<iovec> rows_of(char* data) {
  std::vector<iovec> rows(200);
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = {data + k * 200, 200};
  return rows;
}

template <class Call>
transfer with_message(Call call) {
  return [call](int file, char* data) {
    auto rows = rows_of(data);
    mmsghdr message{{.msg_iov = rows.data(), .msg_iovlen = rows.size()}, 0};
    return call(file, message);
  };
}

template <class Call>
transfer with_stream(const char* mode, Call call) {
  return [=](int file, char* data) {
    std::FILE* stream = fdopen(dup(file), mode);
    const long moved = call(stream, data);
    std::fclose(stream);
    return moved;
  };
}

void check_transfer(const transfer& out, const transfer& in, bool needs_socket) {
  std::FILE* file = std::tmpfile();
  int ends[2] = {fileno(file), fileno(file)};
  ASSERT_TRUE(!needs_socket || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
  const closed_block from('a'), to('b');
  ASSERT_EQ(out(ends[0], from.data), sent_bytes);
  lseek(ends[1], 0, SEEK_SET);
  ASSERT_EQ(in(ends[1], to.data), sent_bytes);
  EXPECT_EQ(std::string(to.data, sent_bytes + 1), std::string(sent_bytes, 'a') + 'b');
  EXPECT_EQ(mock::seen.open_holds + from.record->holds + to.record->holds, 0);
  EXPECT_FALSE(from.record->has_escaped || to.record->has_escaped);
  std::fclose(file);
  if (needs_socket) std::ranges::for_each(ends, close);
}

TEST(Wrappers, FilesTakeClosedPages) {
  constexpr std::size_t n = sent_bytes;
  const std::pair<transfer, transfer> pairs[] = {
      {[](int f, char* p) { return write(f, p, n); }, [](int f, char* p) { return read(f, p, SSIZE_MAX >> 32); }},
      {[](int f, char* p) { return pwrite(f, p, n, 0); }, [](int f, char* p) { return pread64(f, p, n, 0); }},
      {[](int f, char* p) { return writev(f, rows_of(p).data(), 200); },
       [](int f, char* p) { return preadv2(f, rows_of(p).data(), 200, 0, 0); }},
      {[](int f, char* p) { return syscall(SYS_write, f, p, n); },
       [](int f, char* p) { return checked_read(f, p, n, n); }},
      {with_stream("w", [](std::FILE* s, char* p) { return std::fwrite(p, 4, n / 4, s) * 4; }),
       with_stream("r", [](std::FILE* s, char* p) { return checked_fread(p, n, 4, n / 4, s) * 4; })},
      {with_stream("w", [](std::FILE* s, char* p) { return std::fprintf(s, "%.40000s", p); }),
       with_stream("r", [](std::FILE* s, char* p) { return fread_unlocked(p, 1, n, s); })},
      {[](int f, char* p) { return std::ofstream("/proc/self/fd/" + std::to_string(f)).write(p, n).tellp(); },
       [](int f, char* p) { return std::ifstream("/proc/self/fd/" + std::to_string(f)).read(p, n).gcount(); }}};
  for (const auto& each : pairs) {
    SCOPED_TRACE(&each - pairs);
    check_transfer(each.first, each.second, false);
  }
}

TEST(Wrappers, SocketsTakeClosedPages) {
  check_transfer([](int f, char* p) { return send(f, p, sent_bytes, 0); },
                 [](int f, char* p) { return recvfrom(f, p, sent_bytes, 0, nullptr, nullptr); }, true);
  check_transfer(with_message([](int f, mmsghdr& m) { return sendmsg(f, &m.msg_hdr, 0); }),
                 with_message([](int f, mmsghdr& m) { return recvmmsg(f, &m, 1, 0, nullptr) == 1 ? m.msg_len : 0; }),
                 true);
}

TEST(Wrappers, PathsAndStructsMayLieInClosedPages) {
  const closed_block path('/'), result;
  path.data[1] = '\0';
  mock::close(path.data);
  auto* status = reinterpret_cast<struct stat*>(result.data);
  ASSERT_EQ(stat(path.data, status), 0);
  EXPECT_TRUE(S_ISDIR(status->st_mode));

  int* ends = reinterpret_cast<int*>(result.data);
  mock::close(ends);
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], "abc", 3), 3);
  const int readable = ends[0];
  mock::close(ends);
  ASSERT_EQ(ioctl(readable, FIONREAD, ends + 2), 0);
  EXPECT_EQ(ends[2], 3);
  std::for_each(ends, ends + 2, close);

  auto* users = reinterpret_cast<uid_t*>(result.data);
  mock::close(users);
  ASSERT_EQ(getresuid(users, users + 1, users + 2), 0);
  EXPECT_EQ(users[0], getuid());
}

TEST(Wrappers, KeepErrors) {
  const closed_block block;
  EXPECT_EQ(read(-1, block.data, 10), -1);
  EXPECT_EQ(errno, EBADF);
  EXPECT_EQ(syscall(SYS_writev, STDOUT_FILENO, nullptr, 1), -1);
  EXPECT_EQ(errno, EFAULT);
  mock::close(block.data);
  block.data[0] = 1;
  EXPECT_EQ(errno, EFAULT);
}

TEST(Wrappers, ACancelledCallLetsGo) {
  const closed_block block;
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  std::thread reader([&] { ADD_FAILURE() << read(ends[0], block.data, 10); });
  while (mock::seen.open_holds == 0) std::this_thread::yield();
  EXPECT_EQ(block.record->holds, 1);
  pthread_cancel(reader.native_handle());
  reader.join();
  EXPECT_EQ(block.record->holds + mock::seen.open_holds, 0);
  std::ranges::for_each(ends, close);
}

TEST(Wrappers, WhatIsKeptEscapes) {
  const std::map<std::string, void (*)(char*)> uses = {
      {"plugin", [](char* p) { ferry_note_escape(p + 5); }},
      {"indirect", [](char* p) { ferry_note_escape_to(dlsym(RTLD_DEFAULT, "driver_allocate"), p); }},
      {"MPI", [](char* p) { EXPECT_EQ(MPI_Sendrecv(p, 0, 0, 0, 0, nullptr, 0, 0, 0, 0, 0, 2), 'z'); }},
      {"setvbuf",
       [](char* p) {
         std::FILE* file = std::tmpfile();
         std::setvbuf(file, p, _IOFBF, 1000);
         std::fclose(file);
       }},
      {"mprotect", [](char* p) { mprotect(p + 8192 - reinterpret_cast<std::uintptr_t>(p) % 4096, 1, PROT_READ); }},
      {"mutex",
       [](char* p) {
         auto* mutex = new (p) pthread_mutex_t();
         pthread_mutex_lock(mutex);
         pthread_mutex_unlock(mutex);
       }},
      {"makecontext", [](char* p) {
         static int sum = 0;
         ucontext_t caller, callee;
         getcontext(&callee);
         callee.uc_stack = {p, 0, closed_block::bytes};
         callee.uc_link = &caller;
         void (*add)(int, int) = [](int a, int b) { sum = a + b; };
         makecontext(&callee, reinterpret_cast<void (*)()>(add), 2, 3, 4);
         swapcontext(&caller, &callee);
         EXPECT_EQ(sum, 7);
       }}};
  for (const auto& [name, use] : uses) {
    const closed_block block;
    const int escapes = mock::seen.escapes;
    ferry_note_escape_to(reinterpret_cast<void*>(use), block.data);
    EXPECT_FALSE(block.record->has_escaped) << name;
    use(block.data);
    ferry_note_escape_to(reinterpret_cast<void*>(use), block.data);
    EXPECT_TRUE(block.record->has_escaped) << name;
    EXPECT_EQ(mock::seen.escapes, escapes + 1) << name;
  }
}

TEST(Wrappers, DoNotPretendThatALibraryIsLoaded) {
  for (const char* name : {"MPI_Send", "MPI_Wtime", "cudaMemcpy", "ibv_reg_mr", "omp_get_wtime"}) {
    EXPECT_EQ(dlsym(RTLD_DEFAULT, name), nullptr) << name;
  }
}

TEST(Wrappers, OnlyTheProgramsClocksWait) {
  mock::heap();
  const int before = mock::seen.clock_reads;
  EXPECT_NE(driver_read_clocks(), 0);
  EXPECT_EQ(mock::seen.clock_reads, before);
  const auto now = std::chrono::system_clock::now();
  EXPECT_NEAR(std::chrono::system_clock::to_time_t(now), std::time(nullptr), 100);
  EXPECT_GT(std::chrono::steady_clock::now().time_since_epoch().count(), 0);
  EXPECT_GT(std::clock(), 0);
  EXPECT_EQ(mock::seen.clock_reads, before + 4);
}

TEST(Wrappers, AChangeOfTheEnvironmentWaitsWhileItIsHeld) {
  ASSERT_TRUE(mock::heap().hold_environment());
  std::thread program([] { setenv("FERRY_TEST_HELD", "1", 1); });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(std::getenv("FERRY_TEST_HELD"), nullptr);
  mock::heap().release_environment();
  program.join();
  EXPECT_STREQ(std::getenv("FERRY_TEST_HELD"), "1");
  EXPECT_EQ(unsetenv("FERRY_TEST_HELD"), 0);
  EXPECT_EQ(std::getenv("FERRY_TEST_HELD"), nullptr);
}

TEST(WrappersDeathTest, AsynchronousUseOpensAll) {
  const auto exit_with_verdict = [was_used = mock::heap().has_asynchronous_io()] {
    _exit(!was_used && mock::heap().has_asynchronous_io() && mock::seen.escapes_of_all == 1 ? 0 : 1);
  };
  aiocb request{.aio_fildes = -1};
  sigevent event{.sigev_notify = SIGEV_THREAD};
  timer_t timer{};
  EXPECT_EXIT((aio_read(&request), exit_with_verdict()), testing::ExitedWithCode(0), "");
  EXPECT_EXIT((syscall(SYS_io_setup, 0, nullptr), exit_with_verdict()), testing::ExitedWithCode(0), "");
  EXPECT_EXIT((timer_create(CLOCK_MONOTONIC, &event, &timer), exit_with_verdict()), testing::ExitedWithCode(0), "");
}

}  // namespace
