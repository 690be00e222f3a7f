#pragma once

// Runs another program, and collects what it writes.

#include <span>
#include <string>
#include <string_view>

namespace ferry::runtime {

/// Unlike a pipe, it cannot fill up or raise SIGPIPE, and another thread's child cannot hold it open.
class memory_file {
 public:
  explicit memory_file(std::string_view contents = {});
  memory_file(const memory_file&) = delete;
  memory_file& operator=(const memory_file&) = delete;
  ~memory_file();

  int descriptor() const { return descriptor_; }
  std::string contents() const;

 private:
  int descriptor_;
};

struct child_result {
  int status = 0;  ///< as waitpid gives it; zero where the caller ignores SIGCHLD
  std::string output;
  std::string log;
};

/// Runs a compiler to its end, with only the named variables of the environment, so that nothing else can change a
/// result that is cached. If it cannot start, the build_error begins with `cure`.
child_result run_child(std::span<const std::string> command, std::string_view input,
                       std::span<const char* const> variables, std::string_view cure);

}  // namespace ferry::runtime
