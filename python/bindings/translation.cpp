// What `ocl` needs: source text, and native libraries.
#include <dlfcn.h>

#include <ferry/error.hpp>

#include "backends/host/c_compiler.hpp"
#include "definitions.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/kernels/build.hpp"
#include "values.hpp"

namespace ferry::python {
namespace {

/// (text, [(source, symbol, code, parameters, result)], checks)
nb::tuple translate(const nb::list& sources, std::string_view target, bool with_prototypes, bool is_checked) {
  definitions all;
  std::vector<const transpile::definition*> functions;
  for (const nb::handle each : sources) functions.push_back(&all.of(each));
  const transpile::translation made = all.translating([&] {
    return target == "javascript" ? transpile::to_javascript(functions)
                                  : transpile::to_c(functions, {target == "opencl", with_prototypes, is_checked});
  });
  nb::list exported;
  for (const transpile::exported_function& each : made.functions) {
    nb::list parameters;
    for (const transpile::passed_type& parameter : each.parameters) parameters.append(describe(parameter));
    exported.append(nb::make_tuple(all.source_of(each.source), each.symbol, to_python(each.code), parameters,
                                   describe(each.result)));
  }
  nb::list checks;
  for (const std::string& each : describe(made.checks)) checks.append(to_python(each));
  return nb::make_tuple(to_python(made.text), exported, checks);
}

class native_library {
 public:
  native_library(const std::string& source, bool is_cached)
      : handle_(runtime::load_library(
            is_cached ? runtime::load_or_build(runtime::host_device(), source, {}, {"ocl"})->binary()
                      : runtime::compile_c(source))) {
    if (handle_ == nullptr) throw build_error("what the C compiler made cannot be loaded", dlerror());
  }

  std::uintptr_t address_of(const std::string& symbol) const {
    return std::bit_cast<std::uintptr_t>(dlsym(handle_.get(), symbol.c_str()));
  }

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace

void bind_translation(nb::module_& core) {
  core.def("translate", translate);
  nb::class_<native_library>(core, "NativeLibrary")
      .def(nb::init<const std::string&, bool>(), without_gil())
      .def("address_of", &native_library::address_of);
}

}  // namespace ferry::python
