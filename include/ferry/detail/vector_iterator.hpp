#pragma once

// The iterator of ferry::vector.

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <ferry/detail/storage.hpp>

namespace ferry::detail {

struct sequence;

/// Not a pointer, so that begin() and end() move no data, and a body can capture it.
template <class T>
class vector_iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using iterator_concept = std::contiguous_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  vector_iterator() = default;
  vector_iterator(storage_header* storage, T* data, difference_type index) noexcept
      : storage_(storage), data_(data), index_(index) {}
  operator vector_iterator<const T>() const noexcept
    requires(!std::is_const_v<T>)
  {
    return {storage_, data_, index_};
  }

  T* operator->() const {
    require_access<T>(storage_);
    return data_ + index_;
  }
  T& operator*() const { return *operator->(); }
  T& operator[](difference_type offset) const { return operator->()[offset]; }

  vector_iterator& operator+=(difference_type offset) noexcept {
    index_ += offset;
    return *this;
  }
  vector_iterator& operator-=(difference_type offset) noexcept { return *this += -offset; }
  vector_iterator& operator++() noexcept { return *this += 1; }
  vector_iterator& operator--() noexcept { return *this -= 1; }
  vector_iterator operator++(int) noexcept { return {storage_, data_, index_++}; }
  vector_iterator operator--(int) noexcept { return {storage_, data_, index_--}; }

  friend vector_iterator operator+(vector_iterator at, difference_type offset) noexcept { return at += offset; }
  friend vector_iterator operator+(difference_type offset, vector_iterator at) noexcept { return at += offset; }
  friend vector_iterator operator-(vector_iterator at, difference_type offset) noexcept { return at -= offset; }
  friend difference_type operator-(const vector_iterator& a, const vector_iterator& b) noexcept {
    return a.index_ - b.index_;
  }
  friend bool operator==(const vector_iterator& a, const vector_iterator& b) noexcept { return a.index_ == b.index_; }
  friend auto operator<=>(const vector_iterator& a, const vector_iterator& b) noexcept { return a.index_ <=> b.index_; }

 private:
  template <class Given>
  friend sequence sequence_of(Given& given);

  // The plugin finds the first two by name.
  storage_header* storage_ = nullptr;
  T* data_ = nullptr;
  difference_type index_ = 0;
};

}  // namespace ferry::detail
