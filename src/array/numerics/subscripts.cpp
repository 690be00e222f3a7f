#include "array/numerics/subscripts.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "array/checks.hpp"

namespace ferry::nd {
namespace {

struct subscript_term {
  explicit subscript_term(std::string_view text) {
    for (std::size_t k = 0; k < text.size(); ++k) {
      const char next = text[k];
      if ((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z')) {
        letters.push_back(next);
      } else if (!ellipsis && text.substr(k).starts_with("...")) {
        ellipsis = letters.size();
        k += 2;
      } else if (next != ' ') {
        refuse("einsum", "'{}' is no term; give letters, and at most one '...'", text);
      }
    }
  }

  axis_labels with_ellipsis_of(int rank) const {
    axis_labels all = letters;
    for (int k = 1; k <= rank; ++k) all.insert(all.begin() + ellipsis.value_or(0), -k);
    return all;
  }

  axis_labels letters;
  std::optional<std::size_t> ellipsis;  ///< how many letters come before it
};

}  // namespace

einsum_labels parse_subscripts(std::string_view text, const std::vector<int>& ranks) {
  const std::size_t arrow = text.find("->");
  std::string_view inputs = text.substr(0, arrow);
  if (const auto terms = std::ranges::count(inputs, ',') + 1; terms != std::ssize(ranks))
    refuse("einsum", "'{}' has {} terms for {} operands; give one for each", text, terms, ranks.size());
  einsum_labels found;
  std::map<int, int> uses;
  int most_unnamed = 0;
  for (const int rank : ranks) {
    const std::string_view spelling = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(spelling.size() + 1, inputs.size()));
    const subscript_term term(spelling);
    const int unnamed = rank - static_cast<int>(term.letters.size());
    if (unnamed < 0 || (unnamed > 0 && !term.ellipsis))
      refuse("einsum", "'{}' does not suit an operand of {} axes; give a letter for each, or '...'", spelling, rank);
    most_unnamed = std::max(most_unnamed, unnamed);
    for (const int letter : term.letters) ++uses[letter];
    found.operands.push_back(term.with_ellipsis_of(unnamed));
  }

  subscript_term result(arrow == std::string_view::npos ? "..." : text.substr(arrow + 2));
  for (const auto& [letter, count] : uses) {
    if (arrow == std::string_view::npos && count == 1) result.letters.push_back(letter);
  }
  if (most_unnamed > 0 && !result.ellipsis)
    refuse("einsum", "the result of '{}' has no place for the axes of '...'; put '...' there too", text);
  for (const int letter : result.letters) {
    if (!uses.contains(letter) || std::ranges::count(result.letters, letter) > 1) {
      refuse("einsum", "the result of '{}' cannot have '{}' so; give letters of the operands, each once", text,
             static_cast<char>(letter));
    }
  }
  found.result = result.with_ellipsis_of(most_unnamed);
  return found;
}

}  // namespace ferry::nd
