#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <ferry/detail/storage.hpp>
#include <ferry/detail/vector_iterator.hpp>
#include <ferry/device.hpp>
#include <ferry/dtype.hpp>

namespace ferry {

template <class T>
class expression;

namespace detail {
struct argument_maker;
}

/// An array that stays on a device between loops. It is a value: copies are independent.
///
/// Outside a body, taking a reference or pointer to an element brings the whole vector to the host. It stays valid as
/// one into a std::vector does, and shows what later loops write. get() and set() move one element.
template <class T>
class vector {
  static_assert(std::is_trivially_copyable_v<T>, "ferry::vector moves its elements as bytes: use a plain struct");
  static_assert(alignof(T) <= 256, "ferry::vector aligns its elements to at most 256 bytes");

 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using iterator = detail::vector_iterator<T>;
  using const_iterator = detail::vector_iterator<const T>;

  vector() noexcept = default;
  explicit vector(size_type count, const ferry::device& home = {}) : vector(count, T(), home) {}
  vector(size_type count, const T& value, const ferry::device& home = {})
      : vector(detail::create_storage(home, count, sizeof(T), &value), count) {}
  explicit vector(std::span<const T> values, const ferry::device& home = {})
      : vector(detail::create_storage(home, values.size(), sizeof(T), nullptr), values.size()) {
    detail::write_storage(*storage_, 0, values.size_bytes(), values.data());
  }
  vector(const std::vector<T>& values, const ferry::device& home = {})
    requires(!std::is_same_v<T, bool>)
      : vector(std::span<const T>(values), home) {}
  vector(std::initializer_list<T> values, const ferry::device& home = {})
      : vector(std::span<const T>(values.begin(), values.size()), home) {}
  template <std::forward_iterator Iterator>
  vector(Iterator first, Iterator last, const ferry::device& home = {})
      : vector(detail::create_storage(home, distance(first, last), sizeof(T), nullptr), distance(first, last)) {
    // NOLINTNEXTLINE(bugprone-infinite-loop): it misses `++` on a dependent type
    for (T* next = data(); first != last; ++first) *next++ = static_cast<T>(*first);
  }

  vector(const vector& other) : vector(other.storage_ == nullptr ? vector() : vector(other, other.device())) {}
  vector(const vector& other, const ferry::device& home)
      : vector(detail::create_storage(home, other.size_, sizeof(T), nullptr), other.size_) {
    if (size_ > 0) detail::copy_storage(*other.storage_, *storage_, size_ * sizeof(T));
  }
  vector(vector&& other) noexcept { swap(other); }

  template <class Element>
  vector(expression<Element> value)
      : vector(detail::create_storage(value.device(), value.size(), sizeof(T), nullptr), value.size()) {
    *this = std::move(value);
  }
  /// In place. Only an empty vector takes another size.
  template <class Element>
  vector& operator=(expression<Element> value) {
    if (empty()) return value.size() == 0 ? *this : *this = vector(std::move(value));
    assign_storage(*storage_, dtype_of<T>, std::move(value));  // found by argument, so that this header needs no array
    return *this;
  }

  /// Between vectors of one size the elements are copied in place, so native handles stay good.
  vector& operator=(const vector& other) {
    if (this == &other) return *this;
    if (size_ != other.size_) return *this = vector(other, storage_ == nullptr ? other.device() : device());
    if (size_ > 0) detail::copy_storage(*other.storage_, *storage_, size_ * sizeof(T));
    return *this;
  }
  vector& operator=(vector&& other) noexcept {
    vector(std::move(other)).swap(*this);
    return *this;
  }
  ~vector() { detail::destroy_storage(storage_); }

  size_type size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  ferry::device device() const { return storage_ == nullptr ? ferry::device() : detail::home_of(*storage_); }

  T* data() {
    detail::require_access<T>(storage_);
    return data_;
  }
  const T* data() const {
    detail::require_access<const T>(storage_);
    return data_;
  }
  T& operator[](size_type index) { return data()[index]; }
  const T& operator[](size_type index) const { return data()[index]; }
  T& at(size_type index) { return (*this)[checked(index)]; }
  const T& at(size_type index) const { return (*this)[checked(index)]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }

  iterator begin() noexcept { return {storage_, data_, 0}; }
  iterator end() noexcept { return begin() + static_cast<difference_type>(size_); }
  const_iterator begin() const noexcept { return {storage_, data_, 0}; }
  const_iterator end() const noexcept { return begin() + static_cast<difference_type>(size_); }
  const_iterator cbegin() const noexcept { return begin(); }
  const_iterator cend() const noexcept { return end(); }

  T get(size_type index) const {
    if (!detail::checks_access()) return at(index);
    const size_type offset = checked(index) * sizeof(T);
    std::array<std::byte, sizeof(T)> bytes;
    detail::read_storage(*storage_, offset, sizeof(T), bytes.data());
    return std::bit_cast<T>(bytes);
  }
  void set(size_type index, const T& value) {
    const size_type offset = checked(index) * sizeof(T);
    if (detail::checks_access()) {
      detail::write_storage(*storage_, offset, sizeof(T), &value);
    } else {
      data_[index] = value;
    }
  }

  std::vector<T> to_host() const {
    if constexpr (std::is_same_v<T, bool> || !std::is_default_constructible_v<T>) {
      return std::vector<T>(data(), data() + size_);
    } else {
      std::vector<T> values(size_);
      if (size_ > 0) detail::read_storage(*storage_, 0, size_ * sizeof(T), values.data());
      return values;
    }
  }

  void resize(size_type count, const T& value = T()) {
    if (count == size_) return;
    vector resized(count, value, device());
    const size_type kept = count < size_ ? count : size_;
    if (kept > 0) detail::copy_storage(*storage_, *resized.storage_, kept * sizeof(T));
    swap(resized);
  }
  void swap(vector& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }
  friend void swap(vector& a, vector& b) noexcept { a.swap(b); }

  /// The CUdeviceptr, cl_mem or host pointer, with its contents up to date in the order of device().native_queue().
  void* native_handle() const { return storage_ == nullptr ? nullptr : detail::native_handle_of(*storage_); }

 private:
  friend detail::argument_maker;
  template <class Element>
  friend vector<Element> view(const ferry::device& home, void* handle, std::size_t count);

  template <std::same_as<detail::storage_header> Storage>  // a template, so that a literal 0 is never a storage
  vector(Storage* storage, size_type count) noexcept
      : storage_(storage), data_(static_cast<T*>(storage->host_data)), size_(count) {}

  template <class Iterator>
  static size_type distance(Iterator first, Iterator last) {
    return static_cast<size_type>(std::ranges::distance(first, last));
  }
  size_type checked(size_type index) const {
    if (index >= size_) detail::throw_out_of_range(index, size_);
    return index;
  }

  // The plugin finds the first two by name.
  detail::storage_header* storage_ = nullptr;
  T* data_ = nullptr;
  size_type size_ = 0;
};

/// A vector over memory that other code owns: a CUdeviceptr, a cl_mem of the queue's context, or a host pointer.
template <class T>
vector<T> view(const device& home, void* handle, std::size_t count) {
  return vector<T>(detail::borrow_storage(home, handle, count, sizeof(T)), count);
}

template <class T>
vector<T> view(const device& home, std::uintptr_t address, std::size_t count) {
  return view<T>(home, std::bit_cast<void*>(address), count);
}

}  // namespace ferry
