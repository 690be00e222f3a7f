#include "mpi/distributed.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ferry/error.hpp>

#include "mpi/agreement.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::mpi {

byte_range distribution::share(int rank) const {
  const auto start = [&](std::int64_t of) { return (of * (rows / ranks) + std::min(of, rows % ranks)) * row_bytes; };
  return {start(rank), start(rank + 1)};
}

distributed::distributed(std::shared_ptr<detail::cluster> ranks, const distribution& layout, const void* fill)
    : storage(ferry::device(runtime::host_device()), layout.rows * layout.row_bytes, nullptr),
      ranks_(std::move(ranks)),
      layout_(layout),
      device_(runtime::device_for_rank(ranks_->rank_on_node)) {
  is_distributed_ = true;
  const byte_range own = share();
  if (own.empty()) return;
  if (static_cast<std::uint64_t>(own.size()) > device_.info().memory) {
    throw out_of_memory(
        fmt::format("a share of {} bytes is too large for {}; use more ranks", own.size(), device_.id()));
  }
  // Room for the usual halo, since widening takes a trip through the host.
  const std::int64_t margin = std::max(layout.row_bytes, 64 * layout.element_size);
  widen_to({own.begin - margin, own.end + margin});
  const std::span element(static_cast<const std::byte*>(fill), layout.element_size);
  if (std::ranges::count(element, std::byte{0}) == layout.element_size) return;
  for (std::int64_t offset = own.begin; offset < own.end; offset += layout.element_size)
    std::ranges::copy(element, at(offset));
}

distributed& distributed::of(detail::storage_header* vector) {
  if (vector == nullptr)
    throw argument_error("this ferry::mpi::vector has no communicator; assign one that was made with it");
  return static_cast<distributed&>(*vector);
}

void distributed::widen_to(byte_range needed) {
  if (needed.empty() || runtime::contains(covered_, needed)) return;
  if (window_) window_->grant(detail::may_read, {"ferry::mpi::vector"}, true);
  constexpr std::int64_t aligned_elements = 64;
  needed.begin -= std::max<std::int64_t>(needed.begin, 0) % (aligned_elements * layout_.element_size);
  const byte_range wider =
      runtime::intersection(runtime::hull(covered_, needed), {0, static_cast<std::int64_t>(bytes())});
  window_ = std::make_unique<storage>(ferry::device(device_), std::span(at(wider.begin), wider.size()));
  covered_ = wider;
}

void distributed::download(byte_range bytes) {
  window_->read(bytes.begin - covered_.begin, bytes.size(), at(bytes.begin));
}
void distributed::upload(byte_range bytes) {
  // A large one is quicker through pinned memory; and a device that works in place has to be told.
  constexpr std::int64_t most_queued = std::int64_t{1} << 20;
  if (bytes.size() > most_queued || device_.is_zero_copy())
    return window_->write(bytes.begin - covered_.begin, bytes.size(), at(bytes.begin));
  window_->queue_from_host(bytes.begin - covered_.begin, bytes.size());
}

}  // namespace ferry::mpi

namespace ferry::detail {

using mpi::distributed;

storage_header* create_distributed(std::shared_ptr<cluster> ranks, const index_box& sides, std::size_t element_size,
                                   const void* fill) {
  std::unique_ptr<distributed> made;
  const auto make = [&] {
    std::int64_t row_bytes = 0;
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(sides.count[1], sides.count[2], &row_bytes) ||
        __builtin_mul_overflow(row_bytes, element_size, &row_bytes) ||
        __builtin_mul_overflow(row_bytes, sides.count[0], &bytes)) {
      throw out_of_memory("a ferry::mpi::vector must have under 2^63 bytes; use a smaller one");
    }
    made = std::make_unique<distributed>(ranks,
                                         mpi::distribution{static_cast<std::int64_t>(sides.count[0]), row_bytes,
                                                           static_cast<std::int64_t>(element_size), ranks->size},
                                         fill);
    return mpi::proposal{0, {sides.count[0], sides.count[1], sides.count[2], element_size}};
  };
  mpi::agree(*ranks, make,
             [] { return "the ranks gave a ferry::mpi::vector different sizes; give each the size of the whole"; });
  return made.release();
}

void destroy_distributed(storage_header* vector) noexcept { delete static_cast<distributed*>(vector); }
cluster& cluster_of(storage_header* vector) { return distributed::of(vector).ranks(); }
device device_of_share(storage_header* vector) { return device(distributed::of(vector).device()); }

element_range share_of(storage_header* vector, int rank) {
  const mpi::distribution& layout = distributed::of(vector).layout();
  return {layout.share(rank).begin / layout.element_size, layout.share(rank).size() / layout.element_size};
}

void bring_share_to_host(storage_header* vector, bool writes) {
  distributed& own = distributed::of(vector);
  const host_access wanted = writes ? may_write : may_read;
  runtime::storage* window = own.window();
  if (window != nullptr && std::atomic_ref(window->access).load() < wanted)
    window->grant(wanted, {"ferry::mpi::vector"}, false);
  if (writes && !own.has_unannounced_writes) own.has_unannounced_writes = true;
}

void bring_element_to_host(storage_header* vector, std::size_t index, bool writes) {
  if (distributed::of(vector).is_in_loop) return;
  const int rank = cluster_of(vector).rank;
  const auto [first, count] = share_of(vector, rank);
  if (index - first >= static_cast<std::size_t>(count)) {
    throw index_error(
        fmt::format("element {} of a ferry::mpi::vector is not among the {} from {} on that rank {} has; use gather(), "
                    "or ferry::mpi::parallel_for",
                    index, count, first, rank));
  }
  bring_share_to_host(vector, writes);
}

sequence share_in_storage(storage_header* vector, bool writes) {
  distributed& own = distributed::of(vector);
  if (own.share().empty()) return {};
  if (writes) own.has_unannounced_writes = true;
  const std::int64_t size = own.layout().element_size;
  return {.data = own.window()->host_data,
          .storage = own.window(),
          .first = (own.at(own.share().begin) - static_cast<std::byte*>(own.window()->host_data)) / size,
          .size = own.share().size() / size};
}

void require_same_distribution(storage_header* first, storage_header* second) {
  bool is_same = &cluster_of(first) == &cluster_of(second);
  for (int rank = 0; is_same && rank < cluster_of(first).size; ++rank)
    is_same = share_of(first, rank).count == share_of(second, rank).count;
  if (!is_same)
    throw argument_error(
        "two ferry::mpi::vectors are distributed differently; make both with one communicator and one size");
}

}  // namespace ferry::detail
