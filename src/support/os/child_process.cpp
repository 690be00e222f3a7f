#include "support/os/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ferry/error.hpp>
#include <system_error>
#include <utility>
#include <vector>

namespace ferry::runtime {
namespace {

[[noreturn]] void throw_system(const std::string& action, int code) {
  throw build_error(fmt::format("{}: {}", action, std::generic_category().message(code)));
}

std::vector<char*> null_terminated(std::span<const std::string> words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

memory_file::memory_file(std::string_view contents) {
  // Above the standard streams, which the caller may have closed.
  const int made = memfd_create("ferry", MFD_CLOEXEC);
  descriptor_ = made < 0 ? made : fcntl(made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int problem = errno;
  if (made >= 0) close(made);
  if (descriptor_ < 0) throw_system("cannot make a file for the compiler", problem);
  if (std::cmp_not_equal(pwrite(descriptor_, contents.data(), contents.size(), 0), contents.size())) {
    close(descriptor_);
    throw_system("cannot write a file for the compiler", ENOSPC);
  }
}

memory_file::~memory_file() { close(descriptor_); }

std::string memory_file::contents() const {
  std::string bytes(lseek(descriptor_, 0, SEEK_END), '\0');
  bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

child_result run_child(std::span<const std::string> command, std::string_view input,
                       std::span<const char* const> variables, std::string_view cure) {
  const std::array<memory_file, 3> streams{memory_file(input), memory_file(), memory_file()};
  std::vector<std::string> environment;
  for (const char* name : variables) {
    if (const char* value = std::getenv(name)) environment.push_back(fmt::format("{}={}", name, value));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int k = 0; k < 3; ++k) posix_spawn_file_actions_adddup2(&actions, streams[k].descriptor(), k);
  // A time limit is a signal, which the caller may have blocked or ignored.
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int problem = posix_spawnp(&child, command[0].c_str(), &actions, &attributes, null_terminated(command).data(),
                                   null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) throw_system(fmt::format("{}; cannot run {}", cure, command[0]), problem);

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {status, streams[STDOUT_FILENO].contents(), streams[STDERR_FILENO].contents()};
}

}  // namespace ferry::runtime
