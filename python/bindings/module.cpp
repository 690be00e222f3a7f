// Devices, totals and errors.
#include <csignal>
#include <ferry/stats.hpp>

#include <ferry/guards.hpp>
#include <ferry/nd/linalg.hpp>
#include "bindings.hpp"
#include "values.hpp"

namespace ferry::python {
namespace {

template <class... Extra>
void raise(const char* maker, const std::exception& thrown, const Extra&... extra) {
  if (PyErr_CheckSignals() != 0) return;  // Ctrl-C is then the cause, and its exception is raised instead
  const nb::object made = nb::module_::import_("ferry.errors").attr(maker)(to_python(thrown.what()), extra...);
  PyErr_SetObject(made.type().ptr(), made.ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const build_error& failed) {
    raise("BuildError", failed, to_python(failed.log()));
  } catch (const index_error& failed) {
    raise("OutOfRangeError", failed);
  } catch (const nd::linalg_error& failed) {
    raise("LinAlgError", failed);
  } catch (const argument_error& failed) {
    raise("ArgumentError", failed);
  } catch (const out_of_memory& failed) {
    raise("OutOfMemoryError", failed);
  } catch (const device_error& failed) {
    raise("DeviceError", failed);
  } catch (const kernel_error& failed) {
    raise("kernel_error", failed);
  }
}

/// They are kept for good, since a destructor may ask while the interpreter shuts down.
nb::handle get_signal_handler;
nb::handle default_sigint_handler;

struct scope {
  std::optional<device_scope> held;
};

void bind_devices(nb::module_& core) {
  nb::class_<device>(core, "Device", "Where arrays lie and kernels run. `ferry.device` selects one.")
      .def(nb::init<>(), without_gil())
      .def(nb::init<std::string_view>(), without_gil())
      .def_prop_ro("id", &device::id)
      .def_prop_ro("name", &device::name)
      .def_prop_ro("vendor", &device::vendor)
      .def_prop_ro("memory", &device::memory)
      .def_prop_ro("has_fp64", &device::has_fp64)
      .def_prop_ro("is_gpu", &device::is_gpu)
      .def_prop_ro("is_automatic", &device::is_automatic)
      .def_prop_ro("native_queue", [](const device& own) { return std::bit_cast<std::uintptr_t>(own.native_queue()); })
      .def(
          "__eq__", [](const device& a, const device& b) { return a == b; }, nb::is_operator())
      .def("__hash__", [](const device& own) { return std::hash<std::string>()(own.id()); })
      .def("__str__", &device::id)
      .def("__repr__", [](const device& own) { return "<ferry.Device " + own.id() + ": " + own.name() + ">"; });
  nb::class_<scope>(core, "Scope")
      .def(nb::init<>())
      .def("enter", [](scope& own, const device& chosen) { own.held.emplace(chosen); })
      .def("leave", [](scope& own) { own.held.reset(); });
  core.def("devices", &devices, without_gil());
  core.def(
      "synchronize", [](const std::optional<device>& target) { target ? synchronize(*target) : synchronize(); },
      nb::arg().none(), without_gil());
  core.def("guards", [] { return nb::make_tuple(guards().check, guards().timeout); });
  core.def("set_guards", [](bool check, double timeout) { set_guards({check, timeout}); });
  core.def("stats", [] {
    const statistics all = stats();
    return std::vector{all.bytes_to_device, all.bytes_to_host, all.bytes_between_devices, all.launches, all.builds};
  });
}

}  // namespace

bool handles_ctrl_c() {
  const nb::error_scope pending;
  return !get_signal_handler(SIGINT).is(default_sigint_handler);
}

}  // namespace ferry::python

NB_MODULE(_core, core) {  // NOLINT(performance-unnecessary-value-param)
  using namespace ferry::python;
  nb::set_leak_warnings(false);  // a daemon thread or a traceback may hold an array at exit
  nb::register_exception_translator(translate_error);
  const nb::module_ signals = nb::module_::import_("_signal");  // `signal` wraps it in slower Python
  get_signal_handler = nb::object(signals.attr("getsignal")).release();
  default_sigint_handler = nb::object(signals.attr("default_int_handler")).release();
  bind_devices(core);
  bind_arrays(core);
  bind_dlpack(core);
  bind_linalg(core);
  bind_loops(core);
  bind_native(core);
  bind_numerics(core);
  bind_programs(core);
  bind_residents(core);
  bind_translation(core);
}
