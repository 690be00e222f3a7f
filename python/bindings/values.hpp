// Python's numbers, strings and buffers, as the core takes them.
#pragma once

#include <optional>
#include <string>

#include <ferry/nd/array.hpp>

#include "bindings.hpp"

namespace ferry::python {

/// Nothing unless it is exactly a bool, an int, a float or a complex. An int of over 64 bits becomes a float.
std::optional<nd::scalar> to_scalar(nb::handle value);
nb::object to_python(const nd::scalar& value);

/// These two convert to and from UTF-8. Bytes that are not valid there, as in some paths, survive both ways.
std::string to_text(nb::handle value);
nb::str to_python(std::string_view text);

/// An array or a plain number. It is made with the GIL, and used without.
class array_or_number {
 public:
  explicit array_or_number(nb::handle value);
  nd::operand get() const { return array_ != nullptr ? nd::operand(*array_) : nd::operand(number_); }
  /// The float that stands for an int of over 64 bits.
  std::optional<double> huge_int() const { return is_huge_int_ ? std::optional(number_.as<double>()) : std::nullopt; }

 private:
  bool is_huge_int_ = false;
  const nd::array* array_ = nullptr;
  nd::scalar number_ = false;
};

/// The memory of a NumPy array, or of anything else with a buffer. It is made and destroyed with the GIL.
class buffer {
 public:
  explicit buffer(nb::handle owner);
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer() { PyBuffer_Release(&view_); }

  const Py_buffer* operator->() const { return &view_; }
  /// Nothing for a struct, a half, or another byte order.
  std::optional<dtype> type() const;
  bool is_aligned() const;
  /// From its first element. Throws argument_error if the elements are not aligned.
  nd::layout layout() const;

 private:
  Py_buffer view_;
};

}  // namespace ferry::python
