#pragma once

// Keeps the program from changing its environment while one of the runtime's threads reads it.

namespace ferry::heap {

// These two are described in heap_functions.
bool hold_environment() noexcept;
void release_environment() noexcept;

}  // namespace ferry::heap
