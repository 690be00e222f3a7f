#include "resources.hpp"

#include <algorithm>
#include <tuple>

#include "backends/opencl/loader.hpp"

namespace ferry::ocl {
namespace {

/// Empty where the driver has no answer.
template <class T, class Query, class... Subject>
std::vector<T> ask(Query query, Subject... subject) {
  std::size_t bytes = 0;
  if (query(subject..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::vector<T> answer(bytes / sizeof(T));
  query(subject..., bytes, static_cast<void*>(answer.data()), nullptr);
  return answer;
}

template <class T, class Query, class... Subject>
std::vector<T> list(Query query, Subject... subject) {
  cl_uint count = 0;
  if (query(subject..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<T> all(count);
  query(subject..., count, all.data(), nullptr);
  return all;
}

std::string as_text(const std::vector<char>& letters) { return {letters.begin(), std::ranges::find(letters, '\0')}; }
std::string text(cl_device_id device, cl_device_info what) { return as_text(ask<char>(clGetDeviceInfo, device, what)); }

/// Of any unsigned type, on a little-endian host.
double number(cl_device_id device, cl_device_info what) {
  std::uint64_t value = 0;
  clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  return static_cast<double>(value);
}

octave_value fields(std::initializer_list<std::pair<const char*, octave_value>> all) {
  octave_scalar_map made;
  for (const auto& [name, value] : all) made.assign(name, value);
  return made;
}

template <class Range, class Describe>
Cell column(const Range& all, const Describe& describe) {
  Cell made(std::ssize(all), 1);
  for (int k = 0; k < std::ssize(all); ++k) made(k) = describe(all[k], k);
  return made;
}

std::vector<cl_platform_id> all_platforms() {
  return runtime::has_opencl_loader() ? list<cl_platform_id>(clGetPlatformIDs) : std::vector<cl_platform_id>{};
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  return list<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
}

octave_value describe_device(cl_device_id device, int platform_index, int device_index) {
  const auto n = [&](cl_device_info what) { return number(device, what); };
  const auto t = [&](cl_device_info what) { return text(device, what); };
  const auto precision = [&](cl_device_info what) {
    return fields({{"supported", n(what) != 0 ? 1.0 : 0.0}, {"fp_config", n(what)}});
  };
  const std::vector<std::size_t> sides = ask<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  RowVector largest(std::ssize(sides));
  std::ranges::copy(sides, largest.fortran_vec());
  RowVector widths(6);
  for (int k = 0; k < widths.numel(); ++k) widths(k) = n(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR + k);
  return fields(
      {{"platform_index", platform_index},
       {"device_index", device_index},
       {"name", t(CL_DEVICE_NAME)},
       {"vendor", t(CL_DEVICE_VENDOR)},
       {"type", n(CL_DEVICE_TYPE)},
       {"version", fields({{"driver", t(CL_DRIVER_VERSION)},
                           {"device", t(CL_DEVICE_VERSION)},
                           {"opencl_c", t(CL_DEVICE_OPENCL_C_VERSION)},
                           {"profile", t(CL_DEVICE_PROFILE)},
                           {"vendorid", n(CL_DEVICE_VENDOR_ID)}})},
       {"compute", fields({{"units", n(CL_DEVICE_MAX_COMPUTE_UNITS)},
                           {"max_dimension", n(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)},
                           {"max_workgroup_size", n(CL_DEVICE_MAX_WORK_GROUP_SIZE)},
                           {"max_workitems_size", largest},
                           {"clock_frequency", n(CL_DEVICE_MAX_CLOCK_FREQUENCY)}})},
       {"mem",
        fields({{"global", fields({{"size", n(CL_DEVICE_GLOBAL_MEM_SIZE)},
                                   {"max_alloc", n(CL_DEVICE_MAX_MEM_ALLOC_SIZE)},
                                   {"cache", n(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)}})},
                {"local", fields({{"size", n(CL_DEVICE_LOCAL_MEM_SIZE)}, {"type", n(CL_DEVICE_LOCAL_MEM_TYPE)}})},
                {"const",
                 fields({{"size", n(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)}, {"args", n(CL_DEVICE_MAX_CONSTANT_ARGS)}})},
                {"param", fields({{"arg_size", n(CL_DEVICE_MAX_PARAMETER_SIZE)}})},
                {"address_bits", n(CL_DEVICE_ADDRESS_BITS)},
                {"align", n(CL_DEVICE_MEM_BASE_ADDR_ALIGN)},
                {"little_endian", n(CL_DEVICE_ENDIAN_LITTLE)},
                {"host_unified", n(CL_DEVICE_HOST_UNIFIED_MEMORY)},
                {"vector_width", widths}})},
       {"caps", fields({{"device_available", n(CL_DEVICE_AVAILABLE)},
                        {"compiler_available", n(CL_DEVICE_COMPILER_AVAILABLE)},
                        {"queue_props", n(CL_DEVICE_QUEUE_PROPERTIES)},
                        {"execution", n(CL_DEVICE_EXECUTION_CAPABILITIES)},
                        {"profile_timer_res", n(CL_DEVICE_PROFILING_TIMER_RESOLUTION)},
                        {"error_correction", n(CL_DEVICE_ERROR_CORRECTION_SUPPORT)},
                        {"half", precision(CL_DEVICE_HALF_FP_CONFIG)},
                        {"single", precision(CL_DEVICE_SINGLE_FP_CONFIG)},
                        {"double", precision(CL_DEVICE_DOUBLE_FP_CONFIG)},
                        {"images", n(CL_DEVICE_IMAGE_SUPPORT)},
                        {"extensions", t(CL_DEVICE_EXTENSIONS)}})}});
}

}  // namespace

std::vector<listed_device> list_devices() {
  std::vector<listed_device> all;
  const std::vector<cl_platform_id> platforms = all_platforms();
  for (int platform = 0; platform < std::ssize(platforms); ++platform) {
    int index = 0;
    for (cl_device_id each : devices_of(platforms[platform])) {
      const auto type = static_cast<cl_device_type>(number(each, CL_DEVICE_TYPE));
      const std::string version = text(each, CL_DEVICE_VERSION) + "OpenCL 0.0";  // "OpenCL 3.0 ...", or nothing
      all.push_back({platform, index++,
                     (type & CL_DEVICE_TYPE_GPU) != 0   ? "GPU"
                     : (type & CL_DEVICE_TYPE_CPU) != 0 ? "CPU"
                                                        : "ACC",
                     number(each, CL_DEVICE_DOUBLE_FP_CONFIG) != 0, version[7] - '0' + (version[9] - '0') / 10.0,
                     text(each, CL_DEVICE_NAME), each});
    }
  }
  std::ranges::sort(all, {}, [](const listed_device& each) {
    return std::tuple(each.version < 1.1, !each.has_fp64, each.type != "GPU", each.type != "ACC", each.platform_index,
                      each.device_index);
  });
  return all;
}

octave_scalar_map describe_resources() {
  const std::vector<cl_platform_id> platforms = all_platforms();
  const Cell described = column(platforms, [](cl_platform_id each, int index) {
    const auto t = [&](cl_platform_info what) { return as_text(ask<char>(clGetPlatformInfo, each, what)); };
    return fields({{"platform_index", index},
                   {"name", t(CL_PLATFORM_NAME)},
                   {"version", t(CL_PLATFORM_VERSION)},
                   {"profile", t(CL_PLATFORM_PROFILE)},
                   {"vendor", t(CL_PLATFORM_VENDOR)},
                   {"extensions", t(CL_PLATFORM_EXTENSIONS)}});
  });
  const Cell devices = column(platforms, [](cl_platform_id each, int platform) {
    return octave_value(column(
        devices_of(each), [&](cl_device_id device, int index) { return describe_device(device, platform, index); }));
  });
  const Cell summary = column(list_devices(), [](const listed_device& each, int /*index*/) {
    return fields({{"type", each.type},
                   {"fp64", each.has_fp64 ? 1.0 : 0.0},
                   {"version", each.version},
                   {"platform_index", each.platform_index},
                   {"device_index", each.device_index},
                   {"name", each.name}});
  });
  return fields({{"platforms", described}, {"devices", devices}, {"summary", summary}}).scalar_map_value();
}

void* handle_of(const device& opencl) {
  return ask<cl_device_id>(clGetCommandQueueInfo, static_cast<cl_command_queue>(opencl.native_queue()), CL_QUEUE_DEVICE)
      .at(0);
}

}  // namespace ferry::ocl
