#pragma once

// What ferry::mpi's templates hand to the runtime. The runtime knows no MPI, so a program may use any build of it.

#include <ferry/detail/job.hpp>
#include <functional>
#include <memory>
#include <span>

namespace ferry::detail {

/// The ranks of one communicator.
class cluster {
 public:
  virtual ~cluster() = default;

  /// Each word becomes the bitwise or of all ranks'.
  virtual void merge_bits(std::span<std::uint64_t> words) = 0;
  virtual void all_gather(const void* own, std::size_t bytes, void* all) = 0;
  virtual void broadcast(void* data, std::size_t bytes, int root) = 0;
  // Messages between two ranks arrive in order.
  virtual void start_send(const void* data, std::size_t bytes, int to) = 0;
  virtual void start_receive(void* data, std::size_t bytes, int from) = 0;
  virtual void wait_for_messages() = 0;

  int rank = 0;
  int size = 1;
  int rank_on_node = 0;
  std::shared_ptr<void> plans;  ///< the runtime's
};

/// Runs `work`, which must not communicate. If it throws on any rank, this throws on all.
void together(cluster& ranks, const std::function<void()>& work);

/// Rank r gets the next `sent[r]` elements of `from`, and gives the next `received[r]` of `to`.
void redistribute(cluster& ranks, std::size_t element_size, const void* from, std::span<const std::int64_t> sent,
                  void* to, std::span<const std::int64_t> received);

struct element_range {
  std::int64_t first, count;
};

// A distributed vector. Its host_data has addresses for all elements, and pages only for those that this rank holds.
storage_header* create_distributed(std::shared_ptr<cluster> ranks, const index_box& sides, std::size_t element_size,
                                   const void* fill);
void destroy_distributed(storage_header* vector) noexcept;
cluster& cluster_of(storage_header* vector);
device device_of_share(storage_header* vector);
element_range share_of(storage_header* vector, int rank);
void bring_share_to_host(storage_header* vector, bool writes);
/// Outside a loop, throws index_error unless the element is this rank's.
void bring_element_to_host(storage_header* vector, std::size_t index, bool writes);
/// For algorithms, which find it where it is.
sequence share_in_storage(storage_header* vector, bool writes);
void require_same_distribution(storage_header* first, storage_header* second);

inline constexpr int every_rank = -1;
/// `make_room` is called on the ranks that get the elements.
void gather_distributed(storage_header* vector, int root, const std::function<void*()>& make_room);
void scatter_distributed(storage_header* vector, int root, const void* elements, std::size_t count);

/// A reduction's hooks, as native code.
struct native_fold {
  void (*combine)(const void* root, void* left, const void* right);
  void (*finish)(const void* root, void* total);
  void* result;  ///< left alone if the loop is empty
};

/// `make_call` may throw.
void run_on_cluster(cluster& ranks, const std::function<loop_call()>& make_call, const native_fold* reduction);

}  // namespace ferry::detail
