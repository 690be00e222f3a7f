#include "program/compiler_process.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <ferry/error.hpp>
#include <vector>

#include "module/compile_request.hpp"
#include "support/installation.hpp"
#include "support/os/child_process.hpp"
#include "support/settings.hpp"

namespace ferry::source {

std::string run_compiler(std::string_view input, const std::string& subject) {
  const std::array<std::string, 2> command{runtime::compiler_path(),
                                           std::to_string(runtime::environment().compile_seconds)};
  const auto [status, output, log] =
      runtime::run_child(command, input, std::array{"LD_LIBRARY_PATH", "FERRY_DUMP", "FERRY_VERIFY"},
                         "install ferry-compile, or set FERRY_COMPILER to it");
  if (status == 0 && !output.empty()) return output;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw build_error(
        fmt::format("{} took longer to compile than the limit of {} s; simplify it, or raise FERRY_COMPILE_TIMEOUT",
                    subject, runtime::environment().compile_seconds));
  }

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
