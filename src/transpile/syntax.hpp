// CPython's syntax tree, with the kinds and fields that its `ast` module documents. A lowered tree, which has no arrays
// but flat buffers, may also have these:
//
//   Block(body, label), Leave(label)   Leave goes to the end of the Block round it that has its label.
//   Unchecked(left, op, right)         A BinOp on sizes or offsets, which cannot overflow.
//   Primitive(name, args)              One of c/primitives.hpp.
//   For(..., is_simd, sum)             Its trips are independent, except that they add to the Name `sum` in any order.
//   AugAssign(..., is_reordered)       That addition.
//   AugAssign(..., overflow)           If a signed element cannot hold the result: "raises", "wraps", or
//                                      "raises_later", after the store, which lets the update be atomic.
//
// A name there may end in `#` and more, which messages leave out. One with `#g` is the lowering's own, and no
// read of it is checked.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace ferry::transpile {

struct imaginary {
  friend bool operator==(const imaginary&, const imaginary&) = default;

  double real, imag;
};

/// One that neither int64 nor uint64 holds.
struct large_integer {
  static constexpr std::int64_t most_high = std::int64_t{1} << 32;

  friend bool operator==(const large_integer&, const large_integer&) = default;

  std::string hexadecimal;
  std::uint64_t low = 0;  ///< its bits, in two's complement
  std::int64_t high = 0;  ///< those above them, but no further from zero than `most_high`
  double nearest = 0;     ///< infinite if no double is near
};

/// Bytes and the like.
struct unsupported {
  friend bool operator==(const unsupported&, const unsupported&) = default;

  std::string description;
};

/// std::monostate is None. Only an integer that int64 cannot hold is a uint64.
using literal = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, large_integer, double, imaginary,
                             std::string, unsupported>;

struct syntax {
  /// A field that is missing or None gives a node that is false.
  const syntax& operator[](std::string_view field) const;
  const std::vector<syntax>& list(std::string_view field) const;
  explicit operator bool() const { return !kind.empty(); }
  bool is(std::string_view wanted) const { return kind == wanted; }
  const std::string& text() const;
  /// Of a Name; empty for any other node.
  const std::string& id() const { return (*this)["id"].text(); }

  std::string kind;  ///< "value" for what is no node in Python
  literal value;
  std::vector<std::pair<std::string, std::vector<syntax>>> fields;
  int number = 0;  ///< unique in its function; the caller's hooks and the typed tree know a node by it
  int line = 0;
  int column = 0;
  int end_column = 0;  ///< zero if it ends on another line
  std::string file;    ///< if it is not its function's, as in one that was inlined
};

/// Visits a node, and its children if `visit` returns true.
void walk(const syntax& root, const std::function<bool(const syntax&)>& visit);

/// The names that are bound under a node, but not inside a function or a comprehension there, in order.
std::vector<std::string> bound_names(const syntax& root);
std::vector<std::string> bound_names(const std::vector<syntax>& statements);
/// Those that take their values by position or by name.
std::vector<const syntax*> parameters_of(const syntax& function);
/// {"a", "b"} for `a.b`. Empty for anything but names and attributes.
std::vector<std::string> path_of(const syntax& node);
/// Whether they are written alike, wherever they stand and whether they are read or stored to.
bool are_alike(const syntax& a, const syntax& b);
/// Whether the statements may run to their end.
bool falls_through(const std::vector<syntax>& statements);
bool is_always_true(const syntax& test);
/// Whether a `break` leaves this loop.
bool breaks_out_of(const syntax& loop);
/// Whether a `for` of C's will do. Python's counter keeps its last value, and the body may change it without effect.
bool has_plain_counter(const syntax& function, const syntax& loop);
/// A variable's name as the user wrote it.
inline std::string_view shown(std::string_view name) { return name.substr(0, name.find('#')); }
/// As a user would name the construct.
std::string describe(const syntax& node);

}  // namespace ferry::transpile
