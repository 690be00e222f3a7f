#include "native_function.hpp"

#include <dlfcn.h>

#include "backends/host/c_compiler.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/kernels/build.hpp"

namespace ferry::python {
namespace {

void require_same_total(const launch_site& site, const transpile::passed_type& total) {
  if (site.described.functions.combine != nullptr && total != site.described.total)
    throw build_error("a reduction's type changes as its parts are folded; start it from a number of its final type");
}

}  // namespace

native_code::native_code(const transpile::native_translation& made)
    : library(runtime::load_library(
          runtime::load_or_build(runtime::host_device(), made.text, {}, {"ferry.jit"})->binary())),
      failures(describe(made.checks)) {
  if (library == nullptr) throw build_error("what the C compiler made cannot be loaded", dlerror());
  run = reinterpret_cast<entry>(dlsym(library.get(), "ferry_run"));
  combine = reinterpret_cast<entry>(dlsym(library.get(), "ferry_combine"));
}

native_function::native_function(nb::handle assumed, const nb::list& values, nb::handle source, nb::handle library,
                                 bool is_fast)
    : signature(assumed, values), library(nb::borrow(library)) {
  transpile::native_translation made =
      all_.translating([&] { return transpile::to_native(all_.of(source), signature.slots, is_fast); });
  signature.is_written = made.is_written;
  for (transpile::launch_site& each : made.sites) sites.emplace_back(std::move(each));
  code = released([&] { return std::make_unique<native_code>(made); });
}

source::generated_loop& native_function::kernel_of(launch_site& site) {
  const std::scoped_lock lock(site.compiling);
  if (site.kernel != nullptr) return *site.kernel;
  std::vector<transpile::slot> slots = signature.slots;
  slots.insert(slots.end(), site.described.further.begin(), site.described.further.end());
  transpile::loop_translation made = [&] {
    const nb::gil_scoped_acquire locked;
    return all_.translating([&] { return transpile::to_loop(site.described.functions, slots); });
  }();
  require_same_total(site, made.result);
  site.kernel = compile_loop(std::move(made), slots, true);
  return *site.kernel;
}

const native_code& native_function::part_of(launch_site& site) {
  const std::scoped_lock lock(site.compiling);
  if (site.part) return *site.part;
  std::vector<transpile::slot> slots = signature.slots;
  slots.insert(slots.end(), 2,
               {.type = dtype::int64, .is_plain = true, .is_small = site.described.functions.has_small_indices});
  slots.insert(slots.end(), site.described.further.begin(), site.described.further.end());
  const transpile::native_translation made = [&] {
    const nb::gil_scoped_acquire locked;
    return all_.translating([&] { return transpile::to_native_part(site.described, slots); });
  }();
  require_same_total(site, made.total);
  return site.part.emplace(made);
}

}  // namespace ferry::python
