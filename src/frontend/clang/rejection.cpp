#include "frontend/clang/rejection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ferry::frontend {

std::string prefix(const module::site& place) {
  return place.line == 0 ? "" : fmt::format("{}:{}: ", place.file, place.line);
}

void reject_unknown_kernel(const module::compile_request& request, const std::string& name,
                           const std::vector<std::string>& known) {
  if (known.empty()) reject_request(fmt::format("{} has no kernel '{}', nor any other", request.path, name));
  reject_request(fmt::format("{} has no kernel '{}'; it has {}", request.path, name, fmt::join(known, ", ")));
}

}  // namespace ferry::frontend
