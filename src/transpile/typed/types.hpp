// The types of the typed tree. They know no target language.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ferry/dtype.hpp>

#include "transpile/syntax.hpp"

namespace ferry::transpile::typed {

__extension__ using wide = __int128;

/// All integers from `low` to `high`.
struct interval {
  bool is_single() const { return low == high; }
  bool holds(const interval& other) const { return low <= other.low && other.high <= high; }
  bool holds(wide number) const { return low <= number && number <= high; }
  wide magnitude() const { return high > -low ? high : -low; }
  friend bool operator==(const interval&, const interval&) = default;

  wide low = 0;
  wide high = 0;
};

/// A counter that starts below half of this, and moves by at most `small_step`, needs 2^50 steps in a row to pass it.
/// No program lives so long, so a range that ends here stays there under such steps.
inline constexpr wide out_of_reach = (wide{1} << 61) + 1;
inline constexpr wide small_step = 1024;

enum class kind : std::uint8_t {
  nothing,  ///< None, and void
  number,
  large,    ///< the `constant`, which is an integer that 64 bits cannot hold
  mixed,    ///< a number with the type of one of its parts; only the run tells which
  pointer,  ///< to its one part
  list,     ///< of `length` times its one part
  tuple,
  buffer,   ///< the address of an array's elements, which are of `number`
  named,    ///< `spelling`, such as float4 or a struct
  foreign,  ///< which only the target's compiler knows
};

struct type {
  bool is_number() const { return is == kind::number; }
  /// Whether it is a number, which here includes large and mixed ones.
  bool is_numeric() const { return is_number() || is == kind::large || is == kind::mixed; }
  bool is_bool() const { return is_number() && number == dtype::boolean; }
  /// Whether it is an integer or a bool.
  bool is_whole() const { return is_number() && number < dtype::float32; }
  /// An int or a bool of Python's own, which never wraps.
  bool is_plain_whole() const { return is == kind::large || (is_whole() && is_plain); }
  bool is_real() const { return is_number() && ferry::is_real(number); }
  bool is_complex() const { return is_number() && ferry::is_complex(number); }
  bool is_opaque() const { return is == kind::named || is == kind::foreign; }
  bool is_text() const { return is == kind::pointer && parts[0].spelling == "char"; }
  const large_integer* large() const { return constant ? std::get_if<large_integer>(&*constant) : nullptr; }
  const double* known_real() const { return constant ? std::get_if<double>(&*constant) : nullptr; }
  friend bool operator==(const type&, const type&) = default;

  kind is = kind::nothing;
  dtype number = dtype::int64;      ///< as it is stored
  bool is_plain = false;            ///< Python's own, which takes the type of a NumPy number that it meets
  std::optional<interval> range;    ///< of a plain integer, if it is narrower than that of `number`
  std::optional<literal> constant;  ///< of a large integer, or of a plain real that has only one value
  std::vector<double> choices;      ///< of a plain real that has only a few values, which float32 can tell apart
  bool is_ratio = false;            ///< a real that only a division of integers gave
  bool shares_rows = false;         ///< a list that holds one list several times
  std::string spelling;             ///< as it was declared
  std::string qualifiers;           ///< each with a space after it
  std::vector<type> parts;
  std::int64_t length = 0;
  std::set<std::size_t> slots;  ///< the captured arrays that a buffer may belong to
};

inline type firm(dtype number) { return {.is = kind::number, .number = number}; }
inline type plain(dtype number) { return {.is = kind::number, .number = number, .is_plain = true}; }
inline type pointer_to(type element) { return {.is = kind::pointer, .parts = {std::move(element)}}; }
inline type buffer_of(dtype number) { return {.is = kind::buffer, .number = number}; }
inline type foreign() { return {.is = kind::foreign}; }
/// It is unsigned only if int64 cannot hold the range.
type plain_integer(const interval& range);

/// NumPy's bool if either is NumPy's. Its `~`, `+` and `*` are logical, where Python's count.
inline type truth_of(const type& a, const type& b) {
  return a.is_plain && b.is_plain ? plain(dtype::boolean) : firm(dtype::boolean);
}

/// `[global:|local:][const:]{ptr_}base`. Nothing if the base is not made of words.
std::optional<type> parse_type(std::string_view text);

/// Whether it is an integer, whichever type it turns out to have.
bool holds_integers(const type& given);
/// Whether it is foreign, or has a foreign element.
bool holds_foreign(const type& given);
/// How deeply its tuples, lists and pointers nest. A number has 1.
int depth_of(const type& given);

inline double rounded_to(dtype real, double given) {
  return real == dtype::float32 ? static_cast<float>(given) : given;
}
/// The number must fit int64 or uint64.
literal as_literal(wide number);
interval limits_of(dtype whole);
interval range_of(const type& whole);
/// All that a plain number can be, if they are few; else none.
std::vector<double> values_of(const type& given);
/// Whether `number` has each value of the type.
bool fits_exactly(const type& given, dtype number);
/// The parts of a mixed type; else the type itself.
std::vector<type> alternatives_of(const type& given);
/// Drops what is known of its values, such as their range.
type bare(type given);
/// Gives the type in which two numbers are added, by NumPy's rules.
type promote(const type& a, const type& b);
/// What a variable that was not declared needs for such a value.
type widened(type given);

/// Names the type for a message.
std::string describe(const type& given);

}  // namespace ferry::transpile::typed
