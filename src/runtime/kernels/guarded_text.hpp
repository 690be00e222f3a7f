#pragma once

// Adds index checks and timeouts to a module's text.

#include <string>

#include "module/module.hpp"

namespace ferry::runtime {

bool has_loops(const module::module& code);
/// Whether it has an index into a local array or a table that is not proved to stay inside.
bool may_leave_own_arrays(const module::module& code);

/// Whether an item that leaves a loop early could leave its group waiting.
bool needs_meeting_point(const module::module& code);

/// The text, changed so that each barrier and each return goes to one meeting point, and on from there. An item that
/// gives up can go there too, from anywhere, and tell its group to stop. Back edges go through the same switch as what
/// follows a barrier, since PoCL crashes on a jump into a loop.
std::string with_meeting_point(const std::string& text);

}  // namespace ferry::runtime
