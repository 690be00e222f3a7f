#include "frontend/opencl_c/extensions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ferry::frontend {
namespace {

/// Clang declares none of their functions, so no kernel that calls one can be analysed.
constexpr std::array of_vendors{"cl_amd_media_ops",
                                "cl_amd_media_ops2",
                                "cl_intel_device_side_avc_motion_estimation",
                                "cl_intel_media_block_io",
                                "cl_intel_subgroup_local_block_io",
                                "cl_intel_subgroups",
                                "cl_intel_subgroups_char",
                                "cl_intel_subgroups_long",
                                "cl_intel_subgroups_short"};

/// Clang's header defines these whatever -cl-ext says.
constexpr std::array of_header{"cl_ext_float_atomics",
                               "cl_khr_extended_bit_ops",
                               "cl_khr_integer_dot_product",
                               "cl_khr_kernel_clock",
                               "cl_khr_subgroup_ballot",
                               "cl_khr_subgroup_clustered_reduce",
                               "cl_khr_subgroup_extended_types",
                               "cl_khr_subgroup_non_uniform_arithmetic",
                               "cl_khr_subgroup_non_uniform_vote",
                               "cl_khr_subgroup_rotate",
                               "cl_khr_subgroup_shuffle",
                               "cl_khr_subgroup_shuffle_relative"};

/// So it does these, each after `__opencl_c_`. Before version 3.0 some of them are not optional.
constexpr std::array optional_features{"atomic_order_seq_cst",
                                       "atomic_scope_all_devices",
                                       "atomic_scope_device",
                                       "ext_fp16_global_atomic_add",
                                       "ext_fp16_global_atomic_load_store",
                                       "ext_fp16_global_atomic_min_max",
                                       "ext_fp16_local_atomic_add",
                                       "ext_fp16_local_atomic_load_store",
                                       "ext_fp16_local_atomic_min_max",
                                       "ext_fp32_global_atomic_add",
                                       "ext_fp32_global_atomic_min_max",
                                       "ext_fp32_local_atomic_add",
                                       "ext_fp32_local_atomic_min_max",
                                       "ext_fp64_global_atomic_add",
                                       "ext_fp64_global_atomic_min_max",
                                       "ext_fp64_local_atomic_add",
                                       "ext_fp64_local_atomic_min_max",
                                       "ext_image_raw10_raw12",
                                       "integer_dot_product_input_4x8bit",
                                       "integer_dot_product_input_4x8bit_packed",
                                       "kernel_clock_scope_device",
                                       "kernel_clock_scope_sub_group",
                                       "kernel_clock_scope_work_group",
                                       "read_write_images",
                                       "work_group_collective_functions"};

}  // namespace

std::string hide_extensions(const std::vector<std::string>& device_macros, const std::string& standard) {
  std::string lines;
  for (const char* name : of_vendors) lines += fmt::format("#undef {}\n", name);
  if (device_macros.empty()) return lines;
  const auto hide_if_lacked = [&](const std::string& name) {
    if (std::ranges::count(device_macros, name + "=1") == 0) lines += fmt::format("#undef {}\n", name);
  };
  for (const char* name : of_header) hide_if_lacked(name);
  if (!standard.ends_with("3.0")) return lines;
  for (const char* feature : optional_features) hide_if_lacked(fmt::format("__opencl_c_{}", feature));
  return lines;
}

}  // namespace ferry::frontend
