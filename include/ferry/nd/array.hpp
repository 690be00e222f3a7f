#pragma once

// The N-dimensional array itself, and the operands that its functions take.

#include <cstdint>
#include <memory>
#include <vector>

#include <ferry/detail/storage.hpp>
#include <ferry/device.hpp>
#include <ferry/error.hpp>
#include <ferry/nd/layout.hpp>
#include <ferry/nd/scalar.hpp>

namespace ferry::nd {

class array;
struct node;
struct variable;

/// What a function takes: an array's contents as they are now, or a plain number. A plain number takes the type of the
/// array that it meets, unless it is of a higher kind (bool, integer, real, complex).
class operand {
 public:
  operand(const array& value);
  operand(array&& value);
  operand(const scalar& value);
  template <number T>
  operand(const T& value) : operand(scalar(value)) {}
  /// The elements of a ferry::vector, whose storage may be null.
  operand(detail::storage_header* storage, dtype type, std::int64_t count);
  explicit operand(std::shared_ptr<node> contents) noexcept : contents_(std::move(contents)) {}

  dtype type() const noexcept;
  const nd::shape& shape() const noexcept;
  std::shared_ptr<node> take();

 private:
  std::shared_ptr<node> contents_;
};

/// An array's elements in a storage, for a kernel of the caller's.
struct stored_elements {
  detail::storage_header* storage;
  nd::layout layout;
  std::shared_ptr<void> owner;
};

/// Elements on a device, computed when they are first needed. A copy is independent, and costs nothing until one of
/// the two is written. A view shares its elements with the array that it came from.
class array {
 public:
  /// A plain number goes to the default device.
  explicit array(operand contents);
  array(const array& other) : array(operand(other)) {}
  array(array&&) noexcept = default;
  /// These name other elements. assign() writes to the present ones.
  array& operator=(const array& other) & { return *this = array(other); }
  array& operator=(array&&) & noexcept = default;
  array& operator=(const array&) && = delete;  // `a.slice(...) = b` would write nothing: use assign()
  ~array() = default;

  static array from_host(const void* data, dtype type, const nd::layout& where, const ferry::device& home = {});
  template <number T>
  static array from_host(const std::vector<T>& values, nd::shape sizes, const ferry::device& home = {}) {
    check_count(values.size(), sizes);
    return from_host(values.data(), dtype_of<T>, row_major(std::move(sizes)), home);
  }
  /// Over other code's memory, as ferry::view is. `owner` is kept as long as the memory is used.
  static array borrow(const ferry::device& home, void* handle, dtype type, const nd::layout& where,
                      std::shared_ptr<void> owner = nullptr);

  dtype type() const noexcept;
  const nd::shape& shape() const noexcept { return view_.shape; }
  const nd::layout& layout() const noexcept { return view_; }
  int rank() const noexcept { return static_cast<int>(view_.shape.size()); }
  std::int64_t size() const { return count_of(view_.shape); }
  ferry::device device() const noexcept;

  // Views. A negative axis counts from the last.
  array alias() const { return {variable_, view_}; }
  array slice(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
  /// Without that axis. A negative index counts from the end.
  array at(int axis, std::int64_t index) const;
  array flip(int axis) const;
  array permute(const std::vector<int>& axes) const;
  /// Reverses the axes.
  array transpose() const;
  array broadcast_to(const nd::shape& sizes) const;
  /// In row-major order; one size may be -1. It is a copy where no strides can describe the result.
  array reshape(nd::shape sizes) const;
  /// Any other view of the same elements, with places like those of layout(). It must lie between their ends.
  array with_layout(nd::layout places) const;
  bool shares_elements_with(const array& other) const noexcept { return variable_ == other.variable_; }

  /// Casts and broadcasts the value, which is read in full before anything is written.
  void assign(operand value);

  /// In row-major order.
  void to_host(void* to) const;
  template <number T>
  std::vector<T> to_host() const {
    std::vector<T> values(size());
    if constexpr (std::is_same_v<T, bool>) {
      std::vector<std::uint8_t> bytes(values.size());
      to_host_as(dtype::boolean, bytes.data());
      values.assign(bytes.begin(), bytes.end());
    } else {
      to_host_as(dtype_of<T>, values.data());
    }
    return values;
  }
  /// The only element.
  scalar item() const;

  /// Queues the work that is pending.
  void evaluate() const;
  /// With `will_write`, no other array's contents depend on the storage.
  stored_elements in_memory(bool will_write) const;

 private:
  friend operand;
  friend void evaluate(const std::vector<const array*>& arrays);

  array(std::shared_ptr<variable> elements, nd::layout view) noexcept
      : variable_(std::move(elements)), view_(std::move(view)) {}
  static void check_count(std::size_t count, const nd::shape& sizes);
  void to_host_as(dtype type, void* to) const;

  std::shared_ptr<variable> variable_;
  nd::layout view_;
};

/// Those of one shape and device share a kernel, which computes what they have in common once.
void evaluate(const std::vector<const array*>& arrays);

array full(shape sizes, const scalar& value, const device& home = {});
/// 0, 1, 2, ... as int64, in row-major order.
array iota(shape sizes, const device& home = {});
array to_device(operand value, const device& home);

}  // namespace ferry::nd

namespace ferry::detail {

/// Writes the value to a ferry::vector of its size.
void assign_storage(storage_header& to, dtype type, nd::operand value);

}  // namespace ferry::detail
