#include "mpi/decomposition.hpp"

#include <deque>

#include "runtime/call/footprint_solver.hpp"

namespace ferry::mpi {
namespace {

using runtime::bound_call;

/// The first number in [from, to) for which `holds` does, if it does for all after it; else `to`.
std::uint64_t first_where(std::uint64_t from, std::uint64_t to, const auto& holds) {
  while (from < to) {
    const std::uint64_t middle = from + (to - from) / 2;
    holds(middle) ? to = middle : from = middle + 1;
  }
  return to;
}

/// The access by which iterations are given to ranks.
struct anchor {
  const bound_call& loop;
  const module::access& access;
  const distributed& vector;

  module::wide offset_at(std::uint64_t iteration) const {
    module::evaluator values(loop.bound().scalars());
    values.run(access.nodes, runtime::to_intervals(boxes_of(loop.call().box, {iteration, iteration + 1}).front()));
    return values[access.offset].low;
  }

  module::wide travel() const { return offset_at(loop.call().box.size() - 1) - offset_at(0); }

  iterations owned_by(int rank) const {
    const std::uint64_t total = loop.call().box.size();
    const bool descends = travel() < 0;
    const auto before = [&](int later) -> std::uint64_t {
      const std::int64_t start = vector.layout().share(later).begin;
      if (later == 0 || static_cast<std::size_t>(start) >= vector.bytes()) return later == 0 ? 0 : total;
      return first_where(0, total, [&](std::uint64_t k) { return offset_at(descends ? total - 1 - k : k) >= start; });
    };
    const std::uint64_t from = before(rank);
    const std::uint64_t to = std::max(from, before(rank + 1));
    return descends ? iterations{total - to, total - from} : iterations{from, to};
  }
};

/// The iterations that share a first index.
std::uint64_t slice_of(const bound_call& loop) { return loop.call().box.size() / loop.call().box.count[0]; }

range_set bytes_touched(const bound_call& loop, std::size_t buffer, iterations run, bool module::access::* kind) {
  const byte_range whole{0, loop.location_of(buffer).bytes};
  const byte_range share = distributed_in(loop, buffer)->share();
  range_set touched;
  for (const module::access& access : loop.code().buffers[buffer].accesses) {
    if (!(access.*kind)) continue;
    // A range that crosses the share's edge is halved: into slices, whose ends are not needed; and further if the
    // index may wrap round, since it then seems to reach everything.
    const std::uint64_t step = module::is_linear(access.nodes, access.offset) ? slice_of(loop) : 1;
    int splits_left = module::contains(access.nodes, access.offset, module::operation::unknown) ? 0 : 256;
    for (std::deque<iterations> open{run}; !open.empty(); open.pop_front()) {
      const auto [from, to] = open.front();
      range_set found;
      for (const detail::index_box& box : boxes_of(loop.call().box, {from, to}))
        found.add(runtime::intersection(
            runtime::footprint_solver(runtime::to_intervals(box), loop.bound().scalars()).footprint_of(access).bytes,
            whole));
      const std::uint64_t middle = std::max((from + (to - from) / 2) / step, from / step + 1) * step;
      if (!found.hull().overlaps(share) || runtime::contains(share, found.hull()) || middle >= to ||
          splits_left-- <= 0) {
        touched.add(found);
      } else {
        open.insert(open.end(), {{from, middle}, {middle, to}});
      }
    }
  }
  return touched;
}

}  // namespace

std::vector<detail::index_box> boxes_of(const detail::index_box& whole, iterations run) {
  std::vector<detail::index_box> boxes;
  while (!run.empty()) {
    detail::index_box box = whole;
    std::uint64_t step = whole.size();
    for (std::size_t d = 0; d < whole.rank; ++d) {
      step /= whole.count[d];
      const std::uint64_t index = run.from / step % whole.count[d];
      const std::uint64_t slices =
          run.from % step == 0 ? std::min((run.to - run.from) / step, whole.count[d] - index) : 0;
      box.first[d] += index;
      box.count[d] = std::max<std::uint64_t>(slices, 1);
      if (slices > 0) break;
    }
    run.from += box.size();
    boxes.push_back(box);
  }
  return boxes;
}

distributed* distributed_in(const bound_call& loop, std::size_t buffer) {
  runtime::storage* vector = loop.location_of(buffer).vector;
  return vector != nullptr && vector->is_distributed() ? &distributed::of(vector) : nullptr;
}

iterations own_iterations(const bound_call& loop, const detail::cluster& ranks) {
  std::optional<anchor> best;
  int best_merit = 0;
  for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) {
    for (const module::access& access : loop.code().buffers[k].accesses) {
      if (distributed_in(loop, k) == nullptr ||
          module::contains(access.nodes, access.offset, module::operation::unknown))
        continue;
      const anchor candidate{loop, access, *distributed_in(loop, k)};
      const bool is_linear = module::is_linear(access.nodes, access.offset);
      const int merit = (access.writes ? 4 : 0) + (candidate.travel() == 0 ? 0 : is_linear ? 2 : 1);
      // Reads that jump about would not give each iteration to one rank.
      const bool is_usable =
          access.writes || is_linear || module::contains(access.nodes, access.offset, module::operation::counter);
      if (merit <= best_merit || !is_usable) continue;
      best_merit = merit;
      best.emplace(candidate);
    }
  }
  if (best) return best->owned_by(ranks.rank);
  const byte_range even =
      distribution{static_cast<std::int64_t>(loop.call().box.size()), 1, 1, ranks.size}.share(ranks.rank);
  return {static_cast<std::uint64_t>(even.begin), static_cast<std::uint64_t>(even.end)};
}

range_set bytes_read(const bound_call& loop, std::size_t buffer, iterations run) {
  return bytes_touched(loop, buffer, run, &module::access::reads);
}
range_set bytes_written(const bound_call& loop, std::size_t buffer, iterations run) {
  return bytes_touched(loop, buffer, run, &module::access::writes);
}

iterations interior_of(const bound_call& loop, iterations own) {
  // In whole slices of the first dimension, so that it is one box.
  const std::uint64_t slice = slice_of(loop);
  const auto is_local = [&](std::uint64_t from, std::uint64_t to) {
    runtime::footprint_solver solver(
        runtime::to_intervals(boxes_of(loop.call().box, {from * slice, to * slice}).front()), loop.bound().scalars());
    for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) {
      const distributed* vector = distributed_in(loop, k);
      const auto leaves_share = [&](const module::access& access) {
        const byte_range bytes = solver.footprint_of(access).bytes;
        return !bytes.empty() && !runtime::contains(vector->share(), bytes);
      };
      if (vector != nullptr && std::ranges::any_of(loop.code().buffers[k].accesses, leaves_share)) return false;
    }
    return true;
  };
  const std::uint64_t first = (own.from + slice - 1) / slice;
  const std::uint64_t end = own.to / slice;
  const std::uint64_t middle = first + (end - first) / 2;
  if (first >= end || !is_local(middle, middle + 1)) return {own.from, own.from};
  return {slice * first_where(first, middle, [&](std::uint64_t from) { return is_local(from, middle + 1); }),
          slice * first_where(middle + 1, end, [&](std::uint64_t to) { return !is_local(middle, to + 1); })};
}

}  // namespace ferry::mpi
