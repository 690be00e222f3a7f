// ferry-compile SECONDS: reads a compile_request from its input, and writes the reply. libferry starts it, so that
// Clang never meets the LLVM inside a driver, and a crash ends only this process.
// ferry-compile --host-library FILE FLAG...: builds the C of its input into a shared library.

#include <clang/Basic/Stack.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "frontend/clang/languages.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/host/host_library.hpp"
#include "module/dump.hpp"

namespace {

using namespace ferry;

void limit(unsigned seconds) {
  alarm(seconds);
  const auto lower = [](auto resource, rlim_t most) {
    rlimit current{};
    getrlimit(resource, &current);
    current.rlim_cur = std::min(current.rlim_cur, most);
    setrlimit(resource, &current);
  };
  lower(RLIMIT_AS, module::most_compiler_memory);
  lower(RLIMIT_CORE, 0);
}

module::compile_reply answer(const module::compile_request& request) {
  module::compile_reply reply;
  module::dump_folder();  // which may be relative to the present folder
  std::error_code gone;   // then a relative include is not found, and says so
  std::filesystem::current_path(request.directory, gone);
  try {
    switch (request.language) {
      case module::source_language::opencl_c: frontend::compile_opencl_c(request, reply); break;
      case module::source_language::llvm_ir: frontend::analyze_llvm_ir(request, reply); break;
      case module::source_language::generated_loop: frontend::compile_generated_loop(request, reply); break;
      default: frontend::compile_cpp(request, reply);
    }
  } catch (const frontend::rejection& rejected) {
    return {.result = rejected.result, .problem = rejected.what(), .log = rejected.log};
  } catch (const module::dump_error& unwritable) {
    return {.result = module::outcome::bad_request, .problem = unwritable.what()};
  }
  return reply;
}

int build_for_host(const std::string& library, const std::vector<std::string>& flags) {
  try {
    const auto input = llvm::MemoryBuffer::getSTDIN();
    if (!input) throw std::system_error(input.getError());
    frontend::build_host_library((*input)->getBuffer().str(), flags, library);
  } catch (const frontend::rejection& rejected) {
    llvm::errs() << rejected.what() << '\n' << rejected.log;
    return 1;
  } catch (const std::exception& fault) {
    llvm::errs() << fault.what() << '\n';
    return 1;
  }
  return 0;
}

}  // namespace

int main(int count, char** arguments) {
  clang::noteBottomOfStack();
  if (count > 2 && llvm::StringRef(arguments[1]) == "--host-library")
    std::_Exit(build_for_host(arguments[2], {arguments + 3, arguments + count}));
  unsigned seconds = 0;
  if (count != 2 || llvm::StringRef(arguments[1]).getAsInteger(10, seconds)) {
    llvm::errs() << "ferry-compile works for libferry; use `ferry analyze` or `ferry translate`\n";
    return 2;
  }
  limit(seconds);
  try {
    const auto input = llvm::MemoryBuffer::getSTDIN();
    if (!input) throw std::system_error(input.getError());
    llvm::outs() << module::encode(answer(module::decode_request((*input)->getBuffer())));
    llvm::outs().flush();
  } catch (const std::exception& fault) {
    llvm::errs() << fault.what() << '\n';
    return 1;
  }
  std::_Exit(0);  // LLVM's destructors only take time
}
