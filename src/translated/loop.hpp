// Joins the translator to the runtime, for each language whose functions it turns into loops.
#pragma once

#include <bit>
#include <cstring>

#include <ferry/nd/array.hpp>

#include "program/generated_loop.hpp"
#include "transpile/transpile.hpp"

namespace ferry::translated {

/// `failures` has a message for each of the translation's checks.
inline std::unique_ptr<source::generated_loop> compile(transpile::loop_translation made,
                                                       const std::vector<transpile::slot>& slots,
                                                       std::vector<std::string> failures, bool has_other_way) {
  module::loop_root root{.words = source::generated_loop::probe_words,
                         .value_size = static_cast<std::int64_t>(made.result_size),
                         .value_alignment = static_cast<int>(made.result_alignment)};
  for (const transpile::slot& each : slots) {
    if (each.is_array) root.arrays.push_back({each.name, root.words, static_cast<std::int64_t>(size_of(each.type))});
    root.words += static_cast<std::int64_t>(each.words());
  }
  return std::make_unique<source::generated_loop>(
      std::move(made.text), root, source::generated_loop::checks{std::move(failures), made.rooms, has_other_way});
}

/// Appends a number's words to a root.
inline void add_number(std::vector<std::uint64_t>& root, const transpile::slot& kind, const void* bytes) {
  root.resize(root.size() + kind.words());
  std::uint64_t* words = &root[root.size() - kind.words()];
  std::memcpy(words, bytes, size_of(kind.type));
  if (kind.is_plain && is_real(kind.type))
    words[1] = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(words[0])));
}

/// Appends an array's words, up to its sizes.
inline void add_stored(std::vector<std::uint64_t>& root, const nd::stored_elements& elements) {
  root.insert(root.end(),
              {std::bit_cast<std::uint64_t>(elements.storage->host_data), 0,
               std::bit_cast<std::uint64_t>(elements.storage), static_cast<std::uint64_t>(elements.layout.offset)});
}

}  // namespace ferry::translated
