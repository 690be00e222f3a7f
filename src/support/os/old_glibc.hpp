#pragma once

// Supplies what glibc 2.28 lacks. A release is built against that version, and reads this before each file.

#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
static inline pid_t gettid() { return static_cast<pid_t>(syscall(SYS_gettid)); }
#endif
