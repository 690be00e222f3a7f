#pragma once

// The parts of benchmark_bodies. Each runs on the default device, prints its lines, and throws if a result is wrong.
// With `is_small` the sizes are tiny and CUDA is left out, which checks the results on any device.

void compare_path_tracers(bool is_small);
void compare_sparse_rows(bool is_small);
void compare_stencil_rows(bool is_small);
void compare_helper_files(bool is_small);
void time_tree_searches(bool is_small);
