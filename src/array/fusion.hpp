// Records the kernel that computes pending nodes.
#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>
#include <vector>

#include "array/node.hpp"
#include "array/symbol.hpp"

namespace ferry::nd {

using symbolic::element;
using symbolic::symbol;

/// Counts one node without its operands.
expense own_expense(const node& one);
/// Counts the roots and all that they are made of. A node that is used twice counts once.
expense expense_of(std::vector<const node*> roots);
/// Whether any device could take it, with room left for a result and for the skeleton's own parameters.
bool fits_one_kernel(const expense& needed, const shape& sizes);

/// Axes that every layout of a kernel steps through as if they were one. `axis` is the fastest of them.
struct dimension {
  int axis;
  std::int64_t size;
};

using dimensions = std::vector<dimension>;
std::int64_t count_of(std::span<const dimension> all);

/// Records one kernel, and launches it. A caller begins a hook, moves to an index with go_to(), reads and writes nodes
/// there, and then launches. The caller holds the graph's lock throughout.
///
/// Axes merge only where all layouts step evenly, so the constructor must be told of every layout that the kernel uses.
/// It may first store some parts of the roots, with kernels of their own, so that the rest fits into this one.
class fusion {
 public:
  /// The roots broadcast to `sizes`. `written` are the other layouts that place_in() will be asked about.
  fusion(const device& home, shape sizes, const std::vector<const node*>& roots, std::vector<layout> written = {});

  /// The axes are given slowest first.
  dimensions merge(const std::vector<int>& axes) const;

  /// Starts a hook for each index, with the fastest axis of `order` on neighbouring work-items.
  void begin_each(const layout& order);
  /// Starts a hook for each point of a box, and returns its indices. The caller turns them into a place with go_to().
  std::vector<symbol> begin_box(const shape& counts);
  /// Sets the index in these dimensions, from a count through them in row-major order.
  void go_to(std::span<const dimension> some, symbol flat);

  symbol place_in(const layout& places);
  element read(const node& x);
  /// Stores the value as the node's element at the present index.
  void write(const node& stored, const element& value);

  /// Lets go of the storage's old contents, so that the write need not copy them first. That is safe if the kernel
  /// reads each element before it writes it.
  void release(const runtime::storage& memory);
  void launch_each() { launch({}); }
  /// Launches a reduction or a scan, whose last hook stores the results.
  void launch(const detail::loop_traits& traits);
  void set_count(std::int64_t count) { box_.count[0] = count; }

 private:
  element compute(const node& x);

  device home_;
  bool is_home_chosen_;
  shape sizes_;
  std::vector<layout> layouts_;
  bool has_offsets_;
  std::vector<std::shared_ptr<runtime::kept_contents>> inputs_;
  std::vector<std::pair<int, symbol>> index_;  ///< by axis
  std::unordered_map<const node*, element> known_;
  detail::index_box box_;
  detail::recording code_;
};

element load(runtime::storage& from, dtype type, symbol place);
void store(runtime::storage& to, symbol place, const element& value);

/// Calls `visit` once for each node that the roots are made of.
template <class Visit>
void for_each_node(std::vector<const node*> roots, const Visit& visit) {
  std::vector<const node*> seen;
  while (!roots.empty()) {
    const node* next = roots.back();
    roots.pop_back();
    if (std::ranges::find(seen, next) != seen.end()) continue;
    seen.push_back(next);
    visit(*next);
    for (const node_ptr& operand : next->operands) roots.push_back(operand.get());
  }
}

}  // namespace ferry::nd
