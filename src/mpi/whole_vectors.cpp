// Moves whole shares between ranks.

#include <fmt/format.h>

#include <cstring>
#include <ferry/error.hpp>

#include "mpi/agreement.hpp"
#include "mpi/distributed.hpp"

namespace ferry::detail {
namespace {

void agree_on_root(cluster& ranks, int root, int least, const std::function<void()>& work) {
  const auto propose = [&] {
    if (root < least || root >= ranks.size)
      throw argument_error(fmt::format("the root is {}, and there are {} ranks; name one of them", root, ranks.size));
    work();
    return mpi::proposal{0, {static_cast<std::uint64_t>(root)}};
  };
  mpi::agree(ranks, propose, [] { return "the ranks name different roots; give all the same"; });
}

/// The counts of a gather or a scatter: all shares on the root's side, and one's own on the other.
std::pair<std::vector<std::int64_t>, std::vector<std::int64_t>> counts_round(storage_header* vector, int root) {
  const cluster& ranks = cluster_of(vector);
  std::vector<std::int64_t> of_root(ranks.size);
  for (int rank = 0; rank < ranks.size && ranks.rank == root; ++rank) of_root[rank] = share_of(vector, rank).count;
  std::vector<std::int64_t> of_share(ranks.size);
  of_share[root] = share_of(vector, ranks.rank).count;
  return {of_root, of_share};
}

}  // namespace

void redistribute(cluster& ranks, std::size_t element_size, const void* from, std::span<const std::int64_t> sent,
                  void* to, std::span<const std::int64_t> received) {
  const auto* next_out = static_cast<const std::byte*>(from);
  auto* next_in = static_cast<std::byte*>(to);
  for (int rank = 0; rank < ranks.size; ++rank) {
    ranks.start_receive(next_in, received[rank] * element_size, rank);
    ranks.start_send(next_out, sent[rank] * element_size, rank);
    next_in += received[rank] * element_size;
    next_out += sent[rank] * element_size;
  }
  ranks.wait_for_messages();
}

void gather_distributed(storage_header* vector, int root, const std::function<void*()>& make_room) {
  const mpi::distributed& own = mpi::distributed::of(vector);
  cluster& ranks = own.ranks();
  std::byte* all = nullptr;
  agree_on_root(ranks, root, every_rank, [&] {
    bring_share_to_host(vector, false);
    if (root == every_rank || root == ranks.rank) all = static_cast<std::byte*>(make_room());
  });
  if (root != every_rank) {
    const auto [of_root, of_share] = counts_round(vector, root);
    return redistribute(ranks, own.layout().element_size, own.at(own.share().begin), of_share, all, of_root);
  }
  if (!own.share().empty()) std::memcpy(all + own.share().begin, own.at(own.share().begin), own.share().size());
  for (int rank = 0; rank < ranks.size; ++rank)
    ranks.broadcast(all + own.layout().share(rank).begin, own.layout().share(rank).size(), rank);
}

void scatter_distributed(storage_header* vector, int root, const void* elements, std::size_t count) {
  mpi::distributed& own = mpi::distributed::of(vector);
  const std::size_t size = own.bytes() / own.layout().element_size;
  agree_on_root(own.ranks(), root, 0, [&] {
    if (own.ranks().rank == root && count != size)
      throw argument_error(
          fmt::format("scatter was given {} elements for a vector of {}; give the root all of them", count, size));
    if (own.window() != nullptr) own.window()->drain();
  });
  const auto [of_root, of_share] = counts_round(vector, root);
  redistribute(own.ranks(), own.layout().element_size, elements, of_root, own.at(own.share().begin), of_share);
  own.has_unannounced_writes = true;
  together(own.ranks(), [&] {
    if (own.window() != nullptr) own.window()->take_host_contents();
  });
}

}  // namespace ferry::detail
