#pragma once

// A vector that is spread over MPI's ranks.

#include <ferry/detail/each_and_fold.hpp>
#include <ferry/detail/mpi_cluster.hpp>
#include <ferry/extent.hpp>
#include <utility>

namespace ferry::mpi {

/// Each rank has one block of the elements, on its own device. Earlier ranks have the longer blocks.
template <class T>
class vector {
  static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> &&
                    !std::is_same_v<T, bool>,
                "ferry: elements travel as bytes; use a plain struct, and char for bool");

 public:
  using value_type = T;

  vector() = default;
  vector(MPI_Comm comm, std::size_t count, const T& value = T()) : vector(comm, extent{count}, value) {}
  /// A grid, with the last index fastest. A rank has whole slices of the first.
  template <std::size_t Rank>
  vector(MPI_Comm comm, const extent<Rank>& sides, const T& value = T()) {
    detail::index_box box{Rank};
    for (std::size_t k = 0; k < Rank; ++k) box.count[k] = sides[k];
    storage_ = detail::create_distributed(detail::mpi_cluster::of(comm), box, sizeof(T), &value);
    data_ = static_cast<T*>(storage_->host_data);
    size_ = box.size();
  }
  vector(vector&& other) noexcept { swap(other); }
  vector& operator=(vector other) noexcept {
    swap(other);
    return *this;
  }
  ~vector() { detail::destroy_distributed(storage_); }

  /// All elements, on every rank.
  std::vector<T> gather() const { return gather(detail::every_rank); }
  /// All elements on `root`, and none elsewhere.
  std::vector<T> gather(int root) const {
    std::vector<T> all;
    detail::gather_distributed(storage_, root, [&] {
      all = std::vector<T>(size_, detail::blank<T>());
      return all.data();
    });
    return all;
  }
  /// Only the root's `all` is read.
  void scatter(std::span<const T> all, int root = 0) {
    detail::scatter_distributed(storage_, root, all.data(), all.size());
  }

  // The rest is not collective.

  /// By global index. Outside a body, the element must be this rank's.
  T& operator[](std::size_t index) {
    if (detail::checks_access()) detail::bring_element_to_host(storage_, index, true);
    return data_[index];
  }
  const T& operator[](std::size_t index) const {
    if (detail::checks_access()) detail::bring_element_to_host(storage_, index, false);
    return data_[index];
  }

  std::size_t size() const noexcept { return size_; }
  /// The global index at which local() starts.
  std::size_t local_begin() const { return share().first; }
  std::size_t local_size() const { return share().count; }
  /// This rank's share, on the host. It lasts until the next Ferry call on the vector.
  std::span<T> local() {
    detail::bring_share_to_host(storage_, true);
    return {data_ + local_begin(), local_size()};
  }
  std::span<const T> local() const {
    detail::bring_share_to_host(storage_, false);
    return {data_ + local_begin(), local_size()};
  }
  ferry::device device() const { return detail::device_of_share(storage_); }

  void swap(vector& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
  }
  friend void swap(vector& a, vector& b) noexcept { a.swap(b); }
  friend detail::storage_header* storage_behind(const vector& own) noexcept { return own.storage_; }

 private:
  detail::element_range share() const { return detail::share_of(storage_, detail::cluster_of(storage_).rank); }

  // The plugin finds the first two by name.
  T* data_ = nullptr;
  detail::storage_header* storage_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace ferry::mpi
