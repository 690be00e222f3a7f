#pragma once

// ferry::vector, the container whose elements live on a device.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <ferry/detail/bytes.hpp>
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
  static_assert(std::is_trivially_copyable_v<T> || detail::copies_as_bytes<T>,
                "ferry::vector moves its elements as bytes: use a plain struct");
  static_assert(alignof(T) <= 256, "ferry::vector aligns its elements to at most 256 bytes");

 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = detail::vector_iterator<T>;
  using const_iterator = detail::vector_iterator<const T>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;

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
    copy_from(other, 0, 0, size_);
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
    copy_from(other, 0, 0, size_);
    return *this;
  }
  vector& operator=(vector&& other) noexcept {
    vector(std::move(other)).swap(*this);
    return *this;
  }
  ~vector() { detail::destroy_storage(storage_); }

  size_type size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  size_type capacity() const noexcept { return storage_ == nullptr ? 0 : detail::capacity_of(*storage_) / sizeof(T); }
  size_type max_size() const noexcept { return std::numeric_limits<difference_type>::max() / sizeof(T); }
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
  reverse_iterator rbegin() noexcept { return reverse_iterator(end()); }
  reverse_iterator rend() noexcept { return reverse_iterator(begin()); }
  const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(end()); }
  const_reverse_iterator rend() const noexcept { return const_reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const noexcept { return rbegin(); }
  const_reverse_iterator crend() const noexcept { return rend(); }

  T get(size_type index) const {
    if (!detail::checks_access()) return at(index);
    const size_type offset = checked(index) * sizeof(T);
    std::array<std::byte, sizeof(T)> bytes;
    detail::read_storage(*storage_, offset, sizeof(T), bytes.data());
    return detail::from_bytes<T>(bytes);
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

  // The methods that follow change the size or the capacity. The elements stay on their device, and only new ones
  // travel.

  void reserve(size_type count) {
    if (count > capacity()) move_to_storage_for(count);
  }
  void shrink_to_fit() {
    if (size_ < capacity()) move_to_storage_for(size_);
  }
  void resize(size_type count, const T& value = T()) {
    if (count <= size_) return set_size(count);
    if (count <= capacity()) return static_cast<void>(insert(end(), count - size_, value));
    vector resized(count, value, device());
    resized.copy_from(*this, 0, 0, size_);
    swap(resized);
  }
  void clear() { set_size(0); }

  void assign(size_type count, const T& value) { assign_from(vector(count, value, device())); }
  void assign(std::initializer_list<T> values) { assign_from(vector(values, device())); }
  template <std::input_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    assign_from(beside(first, last));
  }

  iterator insert(const_iterator place, const T& value) { return emplace(place, value); }
  iterator insert(const_iterator place, size_type count, const T& value) {
    return insert_from(place, vector(count, value, device()));
  }
  iterator insert(const_iterator place, std::initializer_list<T> values) {
    return insert_from(place, vector(values, device()));
  }
  template <std::input_iterator Iterator>
  iterator insert(const_iterator place, Iterator first, Iterator last) {
    return insert_from(place, beside(first, last));
  }
  template <class... Argument>
  iterator emplace(const_iterator place, Argument&&... arguments) {
    const T value = T(std::forward<Argument>(arguments)...);  // first, since an argument may be an element
    const size_type index = checked("insert", place, place);
    splice(index, 0, 1);
    detail::write_storage(*storage_, index * sizeof(T), sizeof(T), &value);
    return begin() + static_cast<difference_type>(index);
  }
  void push_back(const T& value) { emplace(end(), value); }
  /// It returns no reference, since one would bring the whole vector to the host.
  template <class... Argument>
  void emplace_back(Argument&&... arguments) {
    emplace(end(), std::forward<Argument>(arguments)...);
  }

  iterator erase(const_iterator place) { return erase(place, place + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    const size_type index = checked("erase", first, last);
    splice(index, last - first, 0);
    return begin() + static_cast<difference_type>(index);
  }
  void pop_back() { set_size(checked("pop_back", cend() - 1, cend())); }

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
  /// Returns the index of `first`.
  size_type checked(const char* method, const_iterator first, const_iterator last) const {
    if (first < begin() || last < first || end() < last)
      detail::throw_bad_positions(method, first - begin(), last - begin(), size_);
    return first - begin();
  }

  /// Returns a new vector of these elements, on this one's device.
  template <class Iterator>
  vector beside(Iterator first, Iterator last) const {
    if constexpr (std::forward_iterator<Iterator>) {
      return vector(first, last, device());
    } else {
      const std::vector<T> all(first, last);
      return vector(all.begin(), all.end(), device());
    }
  }
  vector with_room_for(size_type count) const {
    return vector(detail::create_storage(device(), count, sizeof(T), nullptr), count);
  }
  void copy_from(const vector& other, size_type from, size_type to, size_type count) {
    if (count > 0)
      detail::copy_storage(*other.storage_, from * sizeof(T), *storage_, to * sizeof(T), count * sizeof(T));
  }
  void set_size(size_type count) {
    if (count == size_) return;
    detail::set_used_bytes(*storage_, count * sizeof(T));
    size_ = count;
  }
  void move_to_storage_for(size_type count) {
    vector moved = with_room_for(count);
    moved.copy_from(*this, 0, 0, size_);
    moved.set_size(size_);
    swap(moved);
  }

  /// Puts `added` elements, which the caller must write, in the place of `removed` ones.
  void splice(size_type index, size_type removed, size_type added) {
    if (removed == added) return;
    const size_type count = size_ - removed + added;
    const size_type after = size_ - removed - index;
    // Growing by half keeps a run of insertions linear, and leaves less of a device's memory idle than doubling.
    if (count > capacity()) move_to_storage_for(count < size_ + size_ / 2 ? size_ + size_ / 2 : count);
    if (after > 0) {
      vector tail = with_room_for(after);  // a device cannot copy between ranges that overlap
      tail.copy_from(*this, index + removed, 0, after);
      copy_from(tail, 0, index + added, after);
    }
    set_size(count);
  }
  iterator insert_from(const_iterator place, const vector& values) {
    const size_type index = checked("insert", place, place);
    splice(index, 0, values.size_);
    copy_from(values, 0, index, values.size_);
    return begin() + static_cast<difference_type>(index);
  }
  void assign_from(vector values) {
    if (values.size_ > capacity()) return swap(values);
    copy_from(values, 0, 0, values.size_);
    set_size(values.size_);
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
