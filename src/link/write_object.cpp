#include "link/write_object.hpp"

#include <llvm/IR/Verifier.h>

#include <stdexcept>

#include "compiler/host_machine.hpp"
#include "plugin/host_passes.hpp"

namespace ferry::link {

void write_object(llvm::Module& code, const std::string& path) {
  compiler::host_machine machine(code);
  compiler::drop_type_tests(code);
  machine.optimize("globaldce");
  std::string faults;
  if (llvm::raw_string_ostream out(faults); llvm::verifyModule(code, &out))
    throw std::logic_error("the finished loops' code is invalid: " + faults);
  machine.optimize("default<O2>");
  compiler::describe_host_code(code);
  machine.write_object(path);
}

}  // namespace ferry::link
