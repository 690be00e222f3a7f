#pragma once

// Under FERRY_CHECK, watches the accesses that the dependence test could not settle.

#include <memory>

#include "runtime/call/dependence_test.hpp"
#include "support/os/host_memory.hpp"

namespace ferry::runtime {

/// Defines the text's watch points for the doubtful buffers. The module gains a last source and buffer, its table, and
/// a failure for each pair of lines that may race.
void add_race_watch(module::module& code, const dependence_verdict& verdict);

/// An empty table that suits these footprints. Points the last source of `bound` at it.
std::unique_ptr<host_memory> bind_race_table(const module::module& code, binding& bound,
                                             std::span<const buffer_footprint> footprints, const linked_data* linked,
                                             const dependence_verdict& verdict);

}  // namespace ferry::runtime
