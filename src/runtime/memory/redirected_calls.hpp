#pragma once

// Lets files, sockets and signal handlers live with closed pages in a process that has no heap to wrap libc, such as
// Python.

namespace ferry::runtime {

/// Covers the libraries that are loaded by now. The caller must hold no lock.
void redirect_libc_calls();
/// The same for `free` and `realloc`, which only a program with resident containers needs.
void redirect_frees();

}  // namespace ferry::runtime
