#pragma once

// A line that ends in `on device` or `on host` says where tests/test_offload.py expects its loop to run.

#include <cstdio>

inline int failures = 0;

#define EXPECT(...) expect((__VA_ARGS__), __LINE__)

inline void expect(bool holds, int line) {
  if (!holds) std::printf("wrong at line %d\n", line);
  failures += holds ? 0 : 1;
}
