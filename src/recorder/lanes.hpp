#pragma once

// The arithmetic of the interpreter. It gives the bits that the printed code gives on the host.

#include <cstdint>

#include "recorder/tape.hpp"

namespace ferry::recorder {

/// One work-item's value of a term. An integer is extended to 64 bits as its type says, and a float is the low half.
using lane = std::uint64_t;

/// Computes a term for `count` work-items. It is safe for any operands, so it need not skip the idle ones.
using lane_function = void (*)(lane* result, const lane* a, const lane* b, const lane* c, int count);

/// Null for a computation that the interpreter lacks.
lane_function function_for(const step& computation, const tape& steps);

/// Takes the low bytes of a word, as a conversion to that type does. A real's bits stay as they are.
lane narrowed(dtype type, std::uint64_t word);

}  // namespace ferry::recorder
