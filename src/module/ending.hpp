#pragma once

// How a body asks for the end of the process, in a `failure::ending` and in the word that a kernel reports.

namespace ferry::module {

/// Each is named for the function of libc that the host calls. `_exit` and `_Exit` are `immediate_exit`.
enum class ending : int { exit, quick_exit, immediate_exit, abort };

/// The low 8 bits of the status, which are all that a parent process sees, lie this far above the failure's code.
inline constexpr int exit_status_shift = 24;

}  // namespace ferry::module
