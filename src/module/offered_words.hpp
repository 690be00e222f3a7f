#pragma once

// A program that offers its loops knows nothing of Ferry's names, so a cure must be in its own terms.

#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace ferry::module {

/// Ends the refusals that this would cure.
inline constexpr std::string_view or_host_only = ", or wrap the body in ferry::host_only";

inline std::string in_offered_words(std::string message) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> changes{
      {{or_host_only, ""}, {"ferry::parallel_reduce", "a reduction"}, {"std::atomic_ref", "an atomic update"}}};
  for (const auto& [own, theirs] : changes) {
    if (const std::size_t at = message.find(own); at != std::string::npos) message.replace(at, own.size(), theirs);
  }
  return message;
}

}  // namespace ferry::module
