#include "mpi/loop_plan.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "mpi/agreement.hpp"

namespace ferry::mpi {
namespace {

void append(std::vector<std::int64_t>& words, const range_set& ranges) {
  words.push_back(std::ranges::distance(ranges));
  for (const auto& [begin, end] : ranges) words.insert(words.end(), {begin, end});
}

range_set take_ranges(const std::int64_t*& next) {
  range_set ranges;
  for (std::int64_t left = *next++; left > 0; --left, next += 2) ranges.add({next[0], next[1]});
  return ranges;
}

void add_overlap(std::map<int, range_set>& by_rank, int rank, const range_set& ranges, byte_range share) {
  for (const byte_range& each : ranges) {
    if (each.overlaps(share)) by_rank[rank].add(runtime::intersection(each, share));
  }
}

}  // namespace

loop_plan::loop_plan(const runtime::bound_call& loop, const detail::cluster& ranks,
                     std::span<distributed* const> vectors)
    : own(own_iterations(loop, ranks)), interior(interior_of(loop, own)), uses(vectors.size()) {
  for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) {
    const distributed* vector = distributed_in(loop, k);
    const runtime::label what = loop.label_for(k);
    if (vector == nullptr) {
      const auto write = std::ranges::find_if(loop.code().buffers[k].accesses, &module::access::writes);
      if (!loop.writes(k)) continue;
      throw argument_error(
          fmt::format("{}the loop writes to '{}', of which each rank has its own copy; make it a ferry::mpi::vector, "
                      "or use ferry::mpi::parallel_reduce",
                      runtime::prefix(what), write->name));
    }
    vector_use& use = uses[std::ranges::find(vectors, vector) - vectors.begin()];
    use.reads.add(bytes_read(loop, k, own));
    use.writes.add(bytes_written(loop, k, own));
    const byte_range written = use.writes.hull();
    if (written.empty() || runtime::contains(vector->share(), written)) continue;
    const std::int64_t size = vector->layout().element_size;
    throw argument_error(
        fmt::format("{}the loop may write elements {} to {} of '{}' on a rank that has {} from {} on; let each "
                    "iteration write only where one rank has all, and read from elsewhere instead",
                    runtime::prefix(what), written.begin / size, (written.end - 1) / size, what.name,
                    vector->share().size() / size, vector->share().begin / size));
  }
}

void loop_plan::exchange(detail::cluster& ranks, const detail::loop_call& call, std::span<distributed* const> vectors) {
  is_exchanged = false;
  std::vector<std::int64_t> words{static_cast<std::int64_t>(own.from), static_cast<std::int64_t>(own.to)};
  for (vector_use& use : uses) {
    append(words, use.reads);
    append(words, use.writes);
    use = {use.reads, use.writes};
  }
  range_set covered;
  std::uint64_t count = 0;
  const std::vector<std::vector<std::int64_t>> lists = gather_lists(ranks, std::move(words));
  for (int rank = 0; rank < ranks.size; ++rank) {
    const std::int64_t* next = lists[rank].data() + 2;
    covered.add({lists[rank][0], lists[rank][1]});
    count += lists[rank][1] - lists[rank][0];
    for (std::size_t k = 0; k < uses.size(); ++k) {
      const range_set reads = take_ranges(next);
      uses[k].written_by_all.add(take_ranges(next));
      if (rank == ranks.rank) continue;
      add_overlap(uses[k].owed, rank, reads, vectors[k]->share());
      add_overlap(uses[k].wanted, rank, uses[k].reads, vectors[k]->layout().share(rank));
    }
  }
  const byte_range all{0, static_cast<std::int64_t>(call.box.size())};
  if (count != call.box.size() || std::ranges::distance(covered) != 1 || covered.hull() != all) {
    throw argument_error(runtime::prefix(runtime::label_of(call.where)) +
                         "the ranks disagree on who runs which iteration; let the index of the first write rise or "
                         "fall steadily, and be the same on all ranks");
  }
  is_exchanged = true;
}

}  // namespace ferry::mpi
