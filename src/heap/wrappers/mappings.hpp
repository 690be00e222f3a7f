#pragma once

// libc's calls on pages, for the heap's own use, and what the program's calls of them mean for the heap.

#include <cstddef>

#include "heap/next_function.hpp"

namespace ferry::heap {

/// Private pages that can be read and written. MAP_FAILED if there are none.
void* map_zeros(void* address, std::size_t bytes, int more_flags);
void unmap(void* address, std::size_t bytes);
void advise(void* address, std::size_t bytes, int advice);

/// The caller is about to change these pages in a way that the runtime's closing would undo or be undone by.
void before_changing_pages(word start, std::size_t bytes, const void* caller);

/// The same for madvise, where it depends on the advice.
void before_advising(word start, std::size_t bytes, int advice, const void* caller);

}  // namespace ferry::heap
