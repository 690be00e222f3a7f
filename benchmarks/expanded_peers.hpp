#pragma once

namespace peers {

// These queue a kernel of expanded.cl on a CUDA stream, in groups of 256.
void expanded_rsqrt(void* stream, int items, void* in, void* out);
void expanded_sort(void* stream, int items, void* keys, void* values);

}  // namespace peers
