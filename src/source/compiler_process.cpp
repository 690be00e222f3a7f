#include "source/compiler_process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ferry/error.hpp>
#include <utility>
#include <vector>

#include "module/compile_request.hpp"
#include "runtime/settings.hpp"

namespace ferry::source {
namespace {

[[noreturn]] void throw_system(const std::string& action, int code = errno) {
  throw build_error(fmt::format("{}: {}", action, std::generic_category().message(code)));
}

/// Unlike a pipe, it cannot fill up or raise SIGPIPE, and another thread's child cannot hold it open.
class memory_file {
 public:
  explicit memory_file(std::string_view contents = {}) {
    // Above the standard streams, which the caller may have closed.
    const int made = memfd_create("ferry-compile", MFD_CLOEXEC);
    descriptor_ = made < 0 ? made : fcntl(made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int problem = errno;
    if (made >= 0) close(made);
    if (descriptor_ < 0) throw_system("cannot make a file for ferry-compile", problem);
    if (std::cmp_not_equal(pwrite(descriptor_, contents.data(), contents.size(), 0), contents.size())) {
      close(descriptor_);
      throw_system("cannot hand the source to ferry-compile", ENOSPC);
    }
  }
  memory_file(const memory_file&) = delete;
  memory_file& operator=(const memory_file&) = delete;
  ~memory_file() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::string contents() const {
    std::string bytes(lseek(descriptor_, 0, SEEK_END), '\0');
    bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

 private:
  int descriptor_;
};

pid_t spawn(const std::array<memory_file, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int k = 0; k < 3; ++k) posix_spawn_file_actions_adddup2(&actions, streams[k].descriptor(), k);

  // Its time limit is a signal, which the caller may have blocked or ignored.
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  // Neither a preloaded library nor CPATH may change a result that is cached without them.
  std::string libraries = fmt::format("LD_LIBRARY_PATH={}",
                                      std::getenv("LD_LIBRARY_PATH") != nullptr ? std::getenv("LD_LIBRARY_PATH") : "");
  std::string path = compiler_path();
  std::string seconds = std::to_string(runtime::environment().compile_seconds);
  const std::array<char*, 3> arguments{path.data(), seconds.data()};
  const std::array<char*, 2> variables{libraries.data()};

  pid_t child = 0;
  const int problem = posix_spawn(&child, path.c_str(), &actions, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0)
    throw_system(fmt::format("install ferry-compile, or set FERRY_COMPILER to it; cannot run {}", path), problem);
  return child;
}

}  // namespace

std::filesystem::path compiler_path() {
  if (!runtime::environment().compiler.empty()) return runtime::environment().compiler;
  static const std::filesystem::path beside = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&compiler_path), &library);
    return std::filesystem::weakly_canonical(library.dli_fname).parent_path().parent_path() / "bin" / "ferry-compile";
  }();
  return beside;
}

std::string run_compiler(std::string_view input, const std::string& subject) {
  const std::array<memory_file, 3> streams{memory_file(input), memory_file(), memory_file()};
  const pid_t child = spawn(streams);
  int status = 0;  // stays so where the caller ignores SIGCHLD; the output then tells
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }

  std::string output = streams[STDOUT_FILENO].contents();
  if (status == 0 && !output.empty()) return output;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw build_error(
        fmt::format("{} took longer to compile than the limit of {} s; simplify it, or raise FERRY_COMPILE_TIMEOUT",
                    subject, runtime::environment().compile_seconds));
  }
  const std::string log = streams[STDERR_FILENO].contents();
  if (log.find("out of memory") != std::string::npos || log.find("bad_alloc") != std::string::npos) {
    throw build_error(fmt::format("{} takes more memory to compile than the limit of {} GiB; simplify it", subject,
                                  module::most_compiler_memory >> 30),
                      log);
  }
  throw build_error(
      fmt::format("the compiler crashed on {}{}; if the source is not nested very deeply, please report it\n{}",
                  subject, WIFSIGNALED(status) ? fmt::format(" ({})", strsignal(WTERMSIG(status))) : "", log),
      log);
}

}  // namespace ferry::source
