#pragma once

// The stacks of running threads, and the mappings that the program has made for itself.

#include "heap/range_table.hpp"

namespace ferry::heap {

extern range_table<1024> thread_stacks;

/// Each is readable throughout. One that the program changes in any way is dropped.
extern range_table<256> program_mappings;

/// Empty if neither has the address.
address_range segment_at(word address);

}  // namespace ferry::heap
