#pragma once

// Follows a module's links through the host's memory, as a garbage collector's marking does.
//
// The walk takes every step that the body might, and so some that it never would: a word that is a pointer for one
// class of object may be a number for another. A word counts only if it points into memory that can be read. That
// makes a dangling pointer harmless. What the walk misses, the kernel finds missing, so no mistake here gives a wrong
// result.

#include "runtime/call/linked_data.hpp"

namespace ferry::runtime {

/// Null if there are more pointers than the limit. It reads the program's memory, so the caller holds no block's lock.
link_cache::answer walk_links(const module::module& code, const walk_request& request, link_cache::limits allowed);

}  // namespace ferry::runtime
