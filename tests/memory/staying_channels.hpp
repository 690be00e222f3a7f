#pragma once

// Ways to copy words that hand the buffers to the kernel, which does not fault on a closed page as a load would.

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <memory>
#include <string>
#include <thread>

#include "memory/staying_loops.hpp"

namespace staying {

inline auto temporary_file() { return std::unique_ptr<std::FILE, int (*)(std::FILE*)>(std::tmpfile(), std::fclose); }

inline void through_write_and_pread(words from, words to) {
  const auto file = temporary_file();
  ASSERT_EQ(write(fileno(file.get()), from.data(), from.size_bytes()), from.size_bytes());
  ASSERT_EQ(pread(fileno(file.get()), to.data(), to.size_bytes(), 0), to.size_bytes());
}

inline void through_pwrite_and_read(words from, words to) {
  const auto file = temporary_file();
  ASSERT_EQ(pwrite(fileno(file.get()), from.data(), from.size_bytes(), 0), from.size_bytes());
  ASSERT_EQ(read(fileno(file.get()), to.data(), to.size_bytes()), to.size_bytes());
}

inline void through_writev_and_preadv(words from, words to) {
  const auto halves = [](words all) {
    const words first = all.first(all.size() / 2);
    const words second = all.subspan(first.size());
    return std::array{iovec{first.data(), first.size_bytes()}, iovec{second.data(), second.size_bytes()}};
  };
  const auto file = temporary_file();
  ASSERT_EQ(writev(fileno(file.get()), halves(from).data(), 2), from.size_bytes());
  ASSERT_EQ(preadv(fileno(file.get()), halves(to).data(), 2, 0), to.size_bytes());
}

inline void through_stdio(words from, words to) {
  const auto file = temporary_file();
  ASSERT_EQ(std::fwrite(from.data(), sizeof(word), from.size(), file.get()), from.size());
  ASSERT_EQ(std::fseek(file.get(), 0, SEEK_SET), 0);
  ASSERT_EQ(std::fread(to.data(), sizeof(word), to.size(), file.get()), to.size());
}

inline void through_fstream(words from, words to) {
  const auto file = temporary_file();
  std::fstream stream("/proc/self/fd/" + std::to_string(fileno(file.get())));
  ASSERT_TRUE(stream.write(reinterpret_cast<const char*>(from.data()), from.size_bytes()).seekp(0));
  ASSERT_TRUE(stream.read(reinterpret_cast<char*>(to.data()), to.size_bytes()));
}

/// The sender has its own thread, since the words may not fit the pipe. It closes its end, so a failure is no hang.
inline void between_ends(std::array<int, 2> ends, words from, words to, const auto& put, const auto& get) {
  std::thread sender([&] {
    EXPECT_EQ(put(ends[1], from.data(), from.size_bytes()), from.size_bytes());
    close(ends[1]);
  });
  std::span<std::byte> rest = std::as_writable_bytes(to);
  for (ssize_t got = 0; !rest.empty() && (got = get(ends[0], rest.data(), rest.size())) > 0;) rest = rest.subspan(got);
  EXPECT_EQ(rest.size(), 0);
  close(ends[0]);
  sender.join();
}

inline void through_a_pipe(words from, words to) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  between_ends(ends, from, to, write, read);
}

inline void through_a_socket_pair(words from, words to) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  between_ends(
      ends, from, to, [](int end, const void* data, std::size_t bytes) { return send(end, data, bytes, MSG_NOSIGNAL); },
      [](int end, void* data, std::size_t bytes) { return recv(end, data, bytes, 0); });
}

struct channel {
  const char* name;
  void (*copy)(words from, words to);
};

inline constexpr std::array channels{channel{"write and pread", through_write_and_pread},
                                     channel{"pwrite and read", through_pwrite_and_read},
                                     channel{"writev and preadv", through_writev_and_preadv},
                                     channel{"fwrite and fread", through_stdio},
                                     channel{"fstream", through_fstream},
                                     channel{"a pipe", through_a_pipe},
                                     channel{"a socket pair", through_a_socket_pair}};

}  // namespace staying
