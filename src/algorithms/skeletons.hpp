#pragma once

// The skeletons of scans, merges and sorts, and the choice of a skeleton for any module.

#include "loops/skeletons.hpp"
#include "runtime/call/bound_call.hpp"

namespace ferry::algorithms {

using loops::declare_bytes;
using loops::define;
using loops::divide_up;
using loops::has_room_for_tiles;
using loops::usual_group;

runtime::skeleton scan_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);
/// In two passes on any device, which can take a chunk at a time.
runtime::skeleton streamed_scan_skeleton(const module::module& code, std::size_t rank,
                                         const runtime::device_info& device);
runtime::skeleton merge_sort_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);
runtime::skeleton merge_walk_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);
runtime::skeleton radix_sort_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device);

/// The one that suits a module's hooks.
runtime::skeleton_maker skeleton_for(const module::module& code);

/// Has the host's threads do a scan or a sort, if that is what the device and the guards call for. Else returns false.
bool ran_natively(const runtime::bound_call& bound, const runtime::device_state& device, void* result = nullptr);

/// As look_back.cl has them: one for each tile, and two for each batch of tiles.
inline std::uint64_t slots_for_looking_back(std::uint64_t tiles) { return tiles + 2 * divide_up(tiles, 32); }

/// Whether a scan over elements of this size reads each tile before a later one writes.
bool scans_in_one_pass(const runtime::device_info& device, std::int64_t element_size);

}  // namespace ferry::algorithms
