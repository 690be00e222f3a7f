#pragma once

#include <string>

#include "render.hpp"

namespace tracer {

/// Writes 8 bits a channel, uncompressed. Throws std::runtime_error if it cannot.
void write_png(const picture& image, const std::string& path);

}  // namespace tracer
