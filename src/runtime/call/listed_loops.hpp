#pragma once

// The loops that the plugin lists in each executable and library, so that one call can have the others built ahead.

#include <span>

#include "runtime/call/loaded_module.hpp"

namespace ferry::runtime {

using loop_list = std::span<detail::embedded_module* const>;
using skeleton_chooser = skeleton_maker (*)(const module::module& code);

void add_listed_loops(loop_list loops, skeleton_chooser choose);
/// After this nothing reads the list or its modules, so their library may be unloaded.
void remove_listed_loops(const void* begin);

/// Starts to build the loops that `device` has not been offered yet, from `current` on. Their variant is the usual one:
/// buffers apart, no checks, and the present timeout.
void prebuild_listed_loops(device_state& device, const detail::embedded_module* current);

}  // namespace ferry::runtime
