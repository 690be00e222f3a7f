// ocl_context, ocl_lib and ocl_constant. Ferry never closes a device, so a context is a choice of one, and a number.
#include "context.hpp"

#include <dlfcn.h>
#include <ferry/guards.hpp>

#include <cstdlib>
#include <utility>

#include "backends/opencl/loader.hpp"
#include "functions.hpp"
#include "ocl_matrix.hpp"
#include "resources.hpp"

namespace ferry::ocl {
namespace {

constexpr const char* usual_library = "libOpenCL.so.1";

std::optional<device> active;
int contexts_so_far = 0;
std::string selection = "auto";
bool is_loaded = false;
std::string library_folder;
std::string library_name = usual_library;

void load_library() {
  if (is_loaded) return;
  const std::string path = library_folder + library_name;
  void* asked = runtime::has_opencl_loader() ? dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  // The other devices need no loader, so the usual one may be missing.
  if (path != usual_library && (asked == nullptr || asked != dlopen(usual_library, RTLD_LAZY | RTLD_NOLOAD))) {
    ::error(
        R"(ocl_lib: %s is not the system's OpenCL loader; set the path to "default", and choose a driver with OCL_ICD_VENDORS)",
        path.c_str());
  }
  is_loaded = true;
}

/// FERRY_DEVICE's. It is first asked for before a context can hide it.
const device& named_device() {
  static const device named;
  return named;
}

std::optional<listed_device> selected() {
  const std::string kind = selection.substr(0, 3);
  long skipped = selection == "auto" ? 0 : std::strtol(selection.c_str() + 3, nullptr, 10);
  const device& named = named_device();
  for (const listed_device& each : list_devices()) {
    const bool is_asked_for = selection != "auto" || named.is_automatic() ||
                              (named.id().starts_with("opencl") && handle_of(named) == each.handle);
    if (is_asked_for && (selection == "auto" || kind == "dev" || kind == each.type) && skipped-- == 0) return each;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_selection() {
  ::error(R"(ocl_context: no OpenCL device matches "%s"; ocl_context ("get_resources") lists them)", selection.c_str());
}

device open_selected() {
  const std::optional<listed_device> wanted = selected();
  for (const device& each : devices()) {
    if (wanted && each.id().starts_with("opencl") && wanted->name.find(each.name()) != std::string::npos &&
        handle_of(each) == wanted->handle)
      return each;
  }
  throw device_error("no OpenCL device that Ferry can use matches \"" + selection +
                     R"("; ocl_context ("get_resources") lists them)");
}

device choose_device() {
  if (selection != "auto") return open_selected();
  if (const device& named = named_device(); !named.is_automatic()) {
    named.native_queue();  // opens it, so that a failure comes now
    return named;
  }
  try {
    return open_selected();
  } catch (const device_error&) {
    return device("host");
  }
}

void destroy_context() {
  ocl_matrix::drop_all();
  active.reset();
}

std::string command_of(const call& given) {
  given.expect(1, 3);
  std::string command = given[0].xstring_value("%s: the first argument must be a command; see `help %s`",
                                               given.name.c_str(), given.name.c_str());
  const bool is_setting = command == "device_selection" || command == "check" || command == "timeout";
  given.expect(1, command == "lib_path_filename" ? 3 : is_setting ? 2 : 1);
  return command;
}

[[noreturn]] void refuse_command(const call& given) {
  ::error(R"(%s: there is no command "%s"; see `help %s`)", given.name.c_str(), given[0].string_value().c_str(),
          given.name.c_str());
}

octave_value select(const call& given) {
  if (given.count() == 1) return selection;
  const std::string wanted = given[1].xstring_value("ocl_context: the selection must be a string");
  if (wanted == "selected") {
    load_library();
    const std::optional<listed_device> found = selected();
    if (!found) refuse_selection();
    ColumnVector place(2, found->platform_index);
    place(1) = found->device_index;
    return place;
  }
  const std::string kind = wanted.substr(0, 3);
  const bool is_kind = kind == "GPU" || kind == "ACC" || kind == "CPU" || kind == "dev";
  if (wanted != "auto" && (!is_kind || wanted.find_first_not_of("0123456789", 3) != std::string::npos)) {
    ::error(R"(ocl_context: "%s" is no selection; give auto, or GPU, ACC, CPU or dev with an optional number)",
            wanted.c_str());
  }
  if (active && wanted != selection) ::error(R"(ocl_context: a context is active; call ocl_context ("destroy") first)");
  return std::exchange(selection, wanted);
}

/// Gives the old value.
octave_value guard(const call& given, const std::string& name) {
  const guard_settings old = guards();
  if (given.count() > 1) {
    if (!given[1].is_scalar_type() || given[1].iscomplex())
      ::error(R"(ocl_context: "%s" takes one real number)", name.c_str());
    set_guards(name == "check" ? guard_settings{given[1].bool_value(), old.timeout}
                               : guard_settings{old.check, given[1].double_value()});
  }
  return name == "check" ? octave_value(old.check) : octave_value(old.timeout);
}

octave_value_list context(const call& given) {
  const std::string command = command_of(given);
  const double has_fp64 = active && active->has_fp64() ? 1 : 0;
  if (command == "active") return ovl(active ? 1.0 : 0.0, has_fp64);
  if (command == "active_id") return ovl(static_cast<double>(context_id()), has_fp64);
  if (command == "device_selection") return select(given);
  if (command == "check" || command == "timeout") return guard(given, command);
  if (command == "get_resources") {
    load_library();
    return ovl(describe_resources());
  }
  if (command != "assure" && command != "destroy") refuse_command(given);
  command == "assure" ? void(context_device()) : destroy_context();
  return {};
}

octave_value_list library(const call& given) {
  const std::string command = command_of(given);
  if (command == "loaded") return ovl(is_loaded ? 1.0 : 0.0);
  if (command == "assure") {
    load_library();
    return {};
  }
  if (command == "unload") {
    destroy_context();
    is_loaded = false;
    return {};
  }
  if (command != "lib_path_filename") refuse_command(given);
  if (given.count() > 1 && is_loaded) ::error(R"(ocl_lib: the library is loaded; call ocl_lib ("unload") first)");
  const auto setting = [&](int position, const std::string& old, const char* usual) {
    const std::string text =
        position < given.count() ? given[position].xstring_value("ocl_lib: a path must be a string") : old;
    return text == "default" ? usual : text;
  };
  const std::string folder = setting(1, library_folder, "");
  const std::string name = setting(2, library_name, usual_library);
  return ovl(std::exchange(library_folder, folder), std::exchange(library_name, name));
}

octave_value constant(const call& given) {
  static const std::vector<std::pair<std::string, double>> all{
#include "constants.inc"
  };
  given.expect(1, 1);
  const bool by_name = given[0].is_string();
  const double code = by_name ? 1 : given[0].xdouble_value("ocl_constant: give a name or an error code");
  for (const auto& [name, value] : all) {
    if (by_name ? name == given[0].string_value() : value == code && code <= 0)
      return by_name ? octave_value(value) : octave_value(name);
  }
  ::error("ocl_constant: OpenCL has no such %s",
          by_name ? "constant; give a name such as CL_SUCCESS" : "error code; give a number from 0 down");
}

}  // namespace

const device& context_device() {
  if (active) return *active;
  load_library();
  const device chosen = choose_device();
  ++contexts_so_far;
  return active.emplace(chosen);
}

int context_id() { return active ? contexts_so_far : 0; }

void add_context_functions(function_table& all) {
  all["ocl_context"] = context;
  all["ocl_lib"] = library;
  all["ocl_constant"] = constant;
}

}  // namespace ferry::ocl
