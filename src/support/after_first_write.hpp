#pragma once

// Keeps an error from promising that the user's data is unchanged once it has changed.

#include <ferry/error.hpp>

namespace ferry::runtime {

/// For work that follows a change to the user's data, since out_of_memory promises that nothing has changed.
template <class Work>
auto after_first_write(const Work& work) {
  try {
    return work();
  } catch (const out_of_memory& late) {
    throw device_error(late.what());
  }
}

}  // namespace ferry::runtime
