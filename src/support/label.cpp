#include "support/label.hpp"

#include <fmt/format.h>

namespace ferry::runtime {

std::string prefix(const label& where) {
  return where.file.empty() ? std::string() : fmt::format("{}:{}: ", where.file, where.line);
}

std::string prefix(const module::site& where) {
  return prefix(label{{}, where.file, static_cast<unsigned>(where.line)});
}

}  // namespace ferry::runtime
