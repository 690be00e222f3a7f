#include "backends/opencl/opencl_devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>
#include <map>
#include <sstream>

#include "backends/opencl/device_rank.hpp"
#include "backends/opencl/installed_drivers.hpp"
#include "backends/opencl/opencl_backend.hpp"
#include "backends/opencl/status.hpp"
#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

template <class Item, class Query, class... Argument>
std::vector<Item> list(Query query, Argument... arguments) {
  cl_uint count = 0;
  if (query(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};  // "none" is an error status
  std::vector<Item> items(count);
  check(query(arguments..., count, items.data(), nullptr), "listing devices");
  return items;
}

/// The optional parts of OpenCL C 3.0. An older driver does not know the question.
std::vector<std::string> features_of(cl_device_id device) {
  constexpr cl_device_info opencl_c_features = 0x106f;
  struct name_and_version {
    cl_uint version;
    std::array<char, 64> name;
  };
  std::size_t bytes = 0;
  if (clGetDeviceInfo(device, opencl_c_features, 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0) return {};
  std::vector<name_and_version> listed(bytes / sizeof(name_and_version));
  check(clGetDeviceInfo(device, opencl_c_features, std::span(listed).size_bytes(), listed.data(), nullptr),
        "reading a property");
  std::vector<std::string> names;
  names.reserve(listed.size());
  for (const name_and_version& each : listed) names.emplace_back(each.name.data());
  return names;
}

bool has_fp64(cl_device_id device) {
  return property<cl_device_fp_config>(clGetDeviceInfo, device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
}

std::vector<std::string> macros_of(cl_device_id device) {
  const std::string version = text_property(clGetDeviceInfo, device, CL_DEVICE_VERSION);  // "OpenCL 3.0 ..."
  const std::size_t point = version.find('.');
  std::vector<std::string> macros;
  if (point != std::string::npos && point > 0)
    macros.push_back(fmt::format("__OPENCL_VERSION__={}{}0", version[point - 1], version[point + 1]));
  if (property<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_IMAGE_SUPPORT) != 0)
    macros.emplace_back("__IMAGE_SUPPORT__=1");
  std::istringstream extensions(text_property(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS));
  for (std::string name; extensions >> name;) {
    if (name != "cl_khr_fp64" || has_fp64(device)) macros.push_back(name + "=1");
  }
  for (const std::string& feature : features_of(device)) macros.push_back(feature + "=1");
  return macros;
}

bool is_nvidia(cl_device_id device) { return has_extension(device, "cl_nv_compiler_options"); }

capabilities capabilities_of(cl_device_id device) {
  if (!is_nvidia(device)) return {};
  capabilities features = nvidia_capabilities;
  features.understates_groups = true;  // The driver gives 256 as the largest group of every kernel.
  return features;
}

std::string name_of(cl_platform_id platform) { return text_property(clGetPlatformInfo, platform, CL_PLATFORM_NAME); }

/// A driver may keep its own copy of CL_MEM_USE_HOST_PTR memory, and miss what the host writes without a map. These
/// are known not to.
bool works_in_place(cl_device_id device) {
  const std::string platform = name_of(property<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM));
  return platform == "Portable Computing Language" || platform == "Intel(R) OpenCL";
}

device_info describe(cl_device_id device) {
  const auto type = property<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE);
  const bool is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0 && !is_gpu;
  const bool is_unified = has_unified_memory(device);
  return {.speaks = language::opencl,
          .name = text_property(clGetDeviceInfo, device, CL_DEVICE_NAME),
          .vendor = text_property(clGetDeviceInfo, device, CL_DEVICE_VENDOR),
          .memory = property<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .largest_allocation = property<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .has_fp64 = has_fp64(device),
          .has_wide_atomics = has_extension(device, "cl_khr_int64_base_atomics"),
          .is_gpu = is_gpu,
          .runs_on_host_cores = (type & CL_DEVICE_TYPE_CPU) != 0,
          .shares_host_memory = is_cpu && is_unified && works_in_place(device),
          .sees_host_writes = is_unified,
          .features = capabilities_of(device),
          .compute_units = property<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS),
          .largest_group =
              static_cast<unsigned>(property<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          .largest_sides = property<std::array<std::size_t, 3>>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES),
          .local_memory = property<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE),
          .most_parameter_bytes = property<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_MAX_PARAMETER_SIZE),
          .macros = macros_of(device)};
}

std::string why_unusable(cl_device_id device, const device_info& info) {
  const auto has = [&](cl_device_info flag) { return property<cl_bool>(clGetDeviceInfo, device, flag) != 0; };
  if (!has(CL_DEVICE_AVAILABLE)) return "it is not available; check that no other program holds it";
  if (!has(CL_DEVICE_COMPILER_AVAILABLE)) return "its driver has no compiler; install the vendor's full driver";
  if (!has(CL_DEVICE_ENDIAN_LITTLE)) return "it is big-endian, unlike the host; use another device";
  if (text_property(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_VERSION) < "OpenCL C 1.2")
    return "its driver lacks OpenCL C 1.2; install a later one, such as Mesa's Rusticl in place of Clover";
  if (info.name.starts_with("llvmpipe") && !environment().allows_llvmpipe) {
    return "it silently ends a kernel's loops after 65,535 trips; install pocl-opencl-icd for the CPU, or accept wrong "
           "results with FERRY_LLVMPIPE=1";
  }
  return {};
}

auto rank_of_device(cl_device_id device, const device_info& info) {
  return rank_of({.is_gpu = info.is_gpu,
                  .has_own_memory = !has_unified_memory(device),
                  .vendor = property<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID),
                  .compute_units = info.compute_units,
                  .megahertz = property<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_CLOCK_FREQUENCY)});
}

std::string why_no_device(const std::string& platform) {
  return fmt::format("the driver '{}' sees no device, so {}", platform,
                     platform == "rusticl" ? "name your GPU's driver in RUSTICL_ENABLE, as in radeonsi or iris"
                                           : "if you have one, check your access to its files in /dev");
}

}  // namespace

discovery discover_opencl() {
  environment();  // A bad setting throws here. Below, it would be caught and blamed on a driver.
  if (!has_opencl_loader()) return {.advice = no_opencl_loader};
  std::multimap<decltype(rank_of({})), found_device, std::greater<>> ranked;
  std::vector<found_device> unusable;
  const std::vector<cl_platform_id> platforms = list<cl_platform_id>(clGetPlatformIDs);
  std::vector<std::string> advice = problems_of_registered_drivers();
  bool has_nvidia = false;
  const auto with_care = [&](const auto& step) {
    try {
      step();
    } catch (const error& broken) {
      advice.emplace_back(broken.what());  // one bad driver must not hide the others
    }
  };
  for (cl_platform_id platform : platforms) {
    const std::vector<cl_device_id> devices = list<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    if (devices.empty()) with_care([&] { advice.push_back(why_no_device(name_of(platform))); });
    for (cl_device_id device : devices) {
      with_care([&] {
        found_device each{describe(device), [device] { return open_opencl(device); }};
        has_nvidia |= is_nvidia(device);
        each.problem = why_unusable(device, each.info);
        if (!each.problem.empty()) return unusable.push_back(each);
        ranked.emplace(rank_of_device(device, each.info), each);
      });
    }
  }
  if (!has_nvidia && has_nvidia_opencl_library()) {
    advice.emplace_back(
        "NVIDIA's OpenCL library is installed but not registered; as root, run "
        "`echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd`");
  } else if (ranked.empty() && unusable.empty()) {
    advice.emplace_back("no OpenCL driver offers a device; install your GPU's, or pocl-opencl-icd for the CPU");
  }
  discovery found{.advice = fmt::to_string(fmt::join(advice, "; "))};
  for (auto& [rank, device] : ranked) found.devices.push_back(std::move(device));
  found.devices.insert(found.devices.end(), unusable.begin(), unusable.end());
  return found;
}

}  // namespace ferry::runtime
