#pragma once

// What a call must do for the ferry::resident scopes that are open.

namespace ferry::runtime {

/// Opens the old storage of this thread's resident containers that have been resized or assigned. Without the heap
/// nothing says that it was freed, and a driver that was given its closed pages would wait for itself.
void let_go_of_old_storage();

}  // namespace ferry::runtime
