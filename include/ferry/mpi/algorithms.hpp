#pragma once

// Each runs the ordinary algorithm on every share, and joins the results.

#include <ferry/algorithm.hpp>
#include <ferry/mpi/vector.hpp>
#include <numeric>
#include <optional>

namespace ferry {
namespace detail {

/// T is const for an input.
template <class T>
iterator_pair<vector_iterator<T>> share_range(storage_header* vector) {
  return range_of<T>(share_in_storage(vector, !std::is_const_v<T>));
}

/// All ranks give as many.
template <class T>
std::vector<T> gathered(cluster& ranks, const std::vector<T>& own) {
  std::vector<T> all(own.size() * ranks.size, blank<T>());
  ranks.all_gather(own.data(), own.size() * sizeof(T), all.data());
  return all;
}

/// An element and its global index, which makes it differ from all others. The index is negative for none.
template <class T>
using placed = both<T, std::int64_t>;

inline namespace FERRY_FLAVOR {

/// `scan(in, out, before)` gets the fold of the earlier shares as a Partial, if they have anything.
template <class Partial, class T, class Out, class Op, class Scan>
void scan_shares(const mpi::vector<T>& in, mpi::vector<Out>& out, const Op& given, const Scan& scan) {
  const auto& op = op_for<Partial>(given);
  cluster& ranks = cluster_of(storage_behind(in));
  std::vector<placed<Partial>> own;
  together(ranks, [&] {
    require_same_distribution(storage_behind(in), storage_behind(out));
    const auto [begin, end] = share_range<const T>(storage_behind(in));
    if (begin == end) return own.push_back(no_candidate<Partial>());
    T first = blank<T>();
    ferry::copy(begin, begin + 1, &first);
    const iterator_pair<vector_iterator<const T>> rest{begin + 1, end};
    job<T, Partial, Op> job("scan", rest);
    const auto from = job.read(rest, length_of(rest));
    own.push_back({fold(job, length_of(rest), static_cast<Partial>(first), op, [&](auto i) { return from[i]; }), 0});
  });
  const std::vector<placed<Partial>> totals = gathered(ranks, own);
  together(ranks, [&] {
    std::optional<Partial> before;
    for (const auto& [total, index] : std::span(totals).first(ranks.rank)) {
      if (index >= 0) before.emplace(before ? static_cast<Partial>(call(op, *before, total)) : total);
    }
    scan(share_range<const T>(storage_behind(in)), share_range<Out>(storage_behind(out)), before);
  });
}

/// How many of a sorted share go to each rank. Splitters are taken from evenly spaced samples of all shares, so no
/// rank gets more than about two shares.
template <class T, class Compare>
std::vector<std::int64_t> split_sorted(cluster& ranks, std::span<const T> share, std::int64_t first,
                                       const Compare& compare) {
  const auto element = [&](std::int64_t k) { return placed<T>{share[k], first + k}; };
  std::vector<placed<T>> own;
  own.reserve(ranks.size);
  for (int k = 0; k < ranks.size; ++k)
    own.push_back(share.empty() ? no_candidate<T>() : element(std::ssize(share) * k / ranks.size));
  const std::vector<placed<T>> samples = gathered(ranks, own);
  std::vector<std::int64_t> counts;
  together(ranks, [&] {
    const auto is_before = [&](const placed<T>& a, const placed<T>& b) {
      return comes_before(compare, a.first, b.first) ||
             (!comes_before(compare, b.first, a.first) && a.second < b.second);
    };
    std::vector<const placed<T>*> order;
    for (const placed<T>& each : samples) {
      if (each.second >= 0) order.push_back(&each);
    }
    // Unlike std::sort, this is safe with any comparator.
    ferry::sort(order, host_only([&](const auto* a, const auto* b) { return is_before(*a, *b); }));
    auto rest = share.begin();
    for (int k = 1; k <= ranks.size; ++k) {
      const auto goes_earlier = [&](const T& each) {
        return is_before(element(&each - share.data()), *order[order.size() * k / ranks.size]);
      };
      const auto end = k == ranks.size ? share.end() : std::partition_point(rest, share.end(), goes_earlier);
      counts.push_back(end - std::exchange(rest, end));
    }
  });
  return counts;
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

namespace mpi {
inline namespace FERRY_FLAVOR {

/// `out` is distributed as `in` is, and may be the same vector.
template <class T, class Out, class Op = std::plus<>>
void inclusive_scan(const vector<T>& in, vector<Out>& out, const Op& op = {}) {
  detail::scan_shares<T>(in, out, op, [&](const auto& from, const auto& to, const std::optional<T>& before) {
    before ? ferry::inclusive_scan(from, to, op, *before) : ferry::inclusive_scan(from, to, op);
  });
}

template <class T, class Out, class Init = T, class Op = std::plus<>>
void exclusive_scan(const vector<T>& in, vector<Out>& out, const Init& init = Init(), const Op& op = {}) {
  using partial = detail::partial_of<Op, Init, T>;
  detail::scan_shares<partial>(
      in, out, op, [&, init](const auto& from, const auto& to, const std::optional<partial>& before) {
        ferry::exclusive_scan(from, to, before ? detail::after_init(init, detail::op_for<partial>(op), *before) : init,
                              op);
      });
}

/// It is stable, and each rank keeps as many elements as it had.
template <class T, class Compare = std::less<>>
void sort(vector<T>& values, const Compare& compare = {}) {
  detail::storage_header* storage = storage_behind(values);
  detail::cluster& ranks = detail::cluster_of(storage);
  std::span<T> share;
  detail::together(ranks, [&] {
    ferry::stable_sort(detail::share_range<T>(storage), compare);
    share = values.local();
  });
  const std::vector<std::int64_t> sent = detail::split_sorted<T>(ranks, share, values.local_begin(), compare);
  const std::vector<std::int64_t> all_sent = detail::gathered(ranks, sent);
  std::vector<std::int64_t> received(ranks.size);
  std::vector<std::int64_t> bucket_starts(ranks.size + 1);
  for (int from = 0; from < ranks.size; ++from) {
    received[from] = all_sent[from * ranks.size + ranks.rank];
    for (int to = 0; to < ranks.size; ++to) bucket_starts[to + 1] += all_sent[from * ranks.size + to];
  }
  std::vector<T> bucket;
  detail::together(ranks, [&] { bucket = std::vector<T>(bucket_starts[ranks.rank + 1], detail::blank<T>()); });
  detail::redistribute(ranks, sizeof(T), share.data(), sent, bucket.data(), received);
  detail::together(ranks, [&] {
    const device_scope on(values.device());
    ferry::stable_sort(bucket, compare);
  });

  std::partial_sum(bucket_starts.begin(), bucket_starts.end(), bucket_starts.begin());
  const auto common = [&](int of_bucket, int of_share) {
    const auto [first, count] = detail::share_of(storage, of_share);
    return std::max<std::int64_t>(
        std::min(bucket_starts[of_bucket + 1], first + count) - std::max(bucket_starts[of_bucket], first), 0);
  };
  std::vector<std::int64_t> returned(ranks.size);
  for (int other = 0; other < ranks.size; ++other) {
    returned[other] = common(ranks.rank, other);
    received[other] = common(other, ranks.rank);
  }
  detail::redistribute(ranks, sizeof(T), bucket.data(), returned, share.data(), received);
}

}  // namespace FERRY_FLAVOR
}  // namespace mpi
}  // namespace ferry
