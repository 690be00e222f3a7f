#include "frontend/host/host_library.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <lld/Common/Driver.h>
#include <llvm/Support/FileUtilities.h>

#include "compiler/host_machine.hpp"
#include "frontend/clang/rejection.hpp"
#include "frontend/clang/unit.hpp"

LLD_HAS_DRIVER(elf)

namespace ferry::frontend {
namespace {

/// The file that the loader takes for a library. The short names that `-l` looks for come only with a C compiler.
const char* file_of(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY);
  link_map* image = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&image)) != 0) reject_request(dlerror());
  return image->l_name;
}

void link_library(const std::string& object, const std::string& path) {
  const std::vector<const char*> words{"ld.lld",
                                       "--threads=1",
                                       "-shared",
                                       "-s",
                                       "--eh-frame-hdr",
                                       "-o",
                                       path.c_str(),
                                       object.c_str(),
                                       "--as-needed",
                                       file_of(LIBM_SO),
                                       file_of(LIBGCC_S_SO),
                                       file_of(LIBC_SO),
                                       file_of(LD_SO)};
  std::string log;
  llvm::raw_string_ostream messages(log);
  if (!lld::elf::link(words, messages, messages, false, false)) reject_source("the code does not link", log);
}

}  // namespace

void build_host_library(const std::string& source, std::vector<std::string> flags, const std::string& path) {
  flags.insert(flags.end(), {"--driver-mode=gcc", "-g0", "-x", "c"});
  unit file(flags, {"/<generated code>", source});
  file.start();
  if (!file.parse()) file.reject();
  compiler::host_machine machine(file.generate());
  machine.optimize("default<O3>");
  const std::string object = path + ".o";
  const llvm::FileRemover remover(object);
  machine.write_object(object);
  link_library(object, path);
}

}  // namespace ferry::frontend
