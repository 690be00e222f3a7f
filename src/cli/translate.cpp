#include <fmt/format.h>
#include <fmt/os.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "program/compile.hpp"

namespace ferry::cli {

void translate(const module::compile_request& request, const std::string& output) {
  std::error_code missing;
  if (std::filesystem::equivalent(request.path, output, missing))
    throw usage_error(output + " is the source itself; write to another file");
  const module::compile_reply reply = source::compile(request);
  fmt::print(stderr, "{}", reply.log);
  if (output.empty()) {
    fmt::print("{}", reply.text);
    return;
  }
  fmt::ostream file = fmt::output_file(output);
  file.print("{}", reply.text);
  file.close();
}

}  // namespace ferry::cli
