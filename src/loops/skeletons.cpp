#include "loops/skeletons.hpp"

#include <fmt/format.h>

namespace ferry::loops {

std::string declare_bytes(std::string_view name, std::int64_t size, std::int64_t alignment) {
  const std::int64_t word = std::min<std::int64_t>(alignment, 8);
  const char* type = word == 8 ? "ulong" : word == 4 ? "uint" : word == 2 ? "ushort" : "uchar";
  return fmt::format("typedef struct {{ {} word[{}]; }} {};\n", type, std::max<std::int64_t>(size / word, 1), name);
}

std::string define(const std::map<std::string, std::int64_t>& settings) {
  std::string text;
  for (const auto& [name, value] : settings) {
    text += "#define ";
    for (const char letter : name) text += letter >= 'a' ? static_cast<char>(letter - 'a' + 'A') : letter;
    text += fmt::format(" {}\n", value);
  }
  return text;
}

}  // namespace ferry::loops
