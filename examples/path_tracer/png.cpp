#include "png.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <stdexcept>

namespace tracer {
namespace {

std::string big_endian(std::uint32_t value) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string chunk(const std::string& type, const std::string& data) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : type + data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 == 0 ? 0 : 0xedb88320U);
  }
  return big_endian(data.size()) + type + data + big_endian(~crc);
}

/// A zlib stream of stored blocks, which ends in Adler's checksum.
std::string zlib_stream(const std::string& data) {
  constexpr std::size_t longest_block = 0xffff;
  std::string stream = "\x78\x01";
  for (std::size_t start = 0; start < data.size(); start += longest_block) {
    const std::size_t size = std::min(longest_block, data.size() - start);
    stream += static_cast<char>(start + size == data.size());
    for (const std::size_t byte : {size, size >> 8, ~size, ~size >> 8}) stream += static_cast<char>(byte);
    stream.append(data, start, size);
  }
  std::uint32_t sum = 1;
  std::uint32_t sum_of_sums = 0;
  for (const unsigned char byte : data) {
    sum = (sum + byte) % 65521;
    sum_of_sums = (sum_of_sums + sum) % 65521;
  }
  return stream + big_endian(sum_of_sums << 16 | sum);
}

/// Bright light levels off as it does on film, and a screen expects a gamma of 2.2.
char level_of(float light) {
  return static_cast<char>(std::lround(255 * std::pow(1 - std::exp(-1.3F * light), 1 / 2.2F)));
}

}  // namespace

void write_png(const picture& image, const std::string& path) {
  std::string rows;
  for (std::size_t k = 0; k < image.pixels.size(); ++k) {
    if (k % image.width == 0) rows += '\0';  // A row starts with its filter, which is none.
    for (int channel = 0; channel < 3; ++channel) rows += level_of(image.pixels[k].along(channel));
  }
  const std::string eight_bit_rgb{8, 2, 0, 0, 0};
  std::ofstream file(path, std::ios::binary);
  file << "\x89PNG\r\n\x1a\n"
       << chunk("IHDR", big_endian(image.width) + big_endian(image.height) + eight_bit_rgb)
       << chunk("IDAT", zlib_stream(rows)) << chunk("IEND", "");
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace tracer
