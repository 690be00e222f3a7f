#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <ferry/dtype.hpp>

namespace ferry::transpile::c {

enum class kind : std::uint8_t {
  nothing,  ///< None, and void
  number,
  pointer,  ///< to its one part
  list,     ///< of `length` times its one part
  tuple,
  array,    ///< a loop's `slot`, whose first `length` axes are chosen already
  named,    ///< `spelling`, such as float4 or a struct
  foreign,  ///< which only the target's compiler knows
};

struct type {
  bool is_number() const { return is == kind::number; }
  bool is_bool() const { return is_number() && number == dtype::boolean; }
  /// Or a bool.
  bool is_whole() const { return is_number() && number < dtype::float32; }
  bool is_real() const { return is_number() && ferry::is_real(number); }
  bool is_complex() const { return is_number() && ferry::is_complex(number); }
  bool is_opaque() const { return is == kind::named || is == kind::foreign; }
  bool is_text() const { return is == kind::pointer && parts[0].spelling == "char"; }
  friend bool operator==(const type&, const type&) = default;

  kind is = kind::nothing;
  dtype number = dtype::int64;  ///< as it is stored
  bool is_plain = false;        ///< Python's own, which takes the type of a NumPy number that it meets
  /// The least and the greatest, if it is a plain integer that only literals gave.
  std::optional<std::pair<std::int64_t, std::int64_t>> literals;
  bool is_ratio = false;   ///< a real that only a division of integers gave
  std::string spelling;    ///< as it was declared
  std::string qualifiers;  ///< each with a space after it
  std::vector<type> parts;
  std::int64_t length = 0;
  std::size_t slot = 0;
};

inline type firm(dtype number) { return {.is = kind::number, .number = number}; }
inline type plain(dtype number) { return {.is = kind::number, .number = number, .is_plain = true}; }
inline type pointer_to(type element) { return {.is = kind::pointer, .parts = {std::move(element)}}; }
inline type foreign() { return {.is = kind::foreign}; }

/// NumPy's bool if either is NumPy's. Its `~`, `+` and `*` are logical, where Python's count.
inline type truth_of(const type& a, const type& b) {
  return a.is_plain && b.is_plain ? plain(dtype::boolean) : firm(dtype::boolean);
}

/// `[global:|local:][const:]{ptr_}base`. Nothing if the base is not made of words.
std::optional<type> parse_type(std::string_view text);

/// In which two numbers are added, by NumPy's rules.
type promote(const type& a, const type& b);
/// What holds both, if anything does.
std::optional<type> join(const type& a, const type& b);
/// What a variable that was not declared needs for such a value.
type widened(type given);

/// For a message.
std::string describe(const type& given);

}  // namespace ferry::transpile::c
