// Look-ups in a search tree whose nodes are allocated one by one: what the first call costs, and what later ones move.

#include "bodies.hpp"
#include "harness.hpp"

namespace {

struct search_node {
  std::unique_ptr<search_node> left;
  std::unique_ptr<search_node> right;
  int key = 0;
  int value = 0;
};

/// Has the keys 2 * first, ..., 2 * (last - 1). Roots are off the middle by chance, as in a tree that has grown.
std::unique_ptr<search_node> grow_tree(int first, int last) {
  if (first == last) return nullptr;
  const int span = last - first;
  const int root = first + span / 4 + static_cast<int>((harness::mixed(first + last) >> 32) % (span / 2 + 1));
  auto made = std::make_unique<search_node>();
  made->key = 2 * root;
  made->value = static_cast<int>(harness::mixed(root) >> 34);
  made->left = grow_tree(first, root);
  made->right = grow_tree(root + 1, last);
  return made;
}

int look_up(const search_node* at, int key) {
  while (at != nullptr && at->key != key) at = key < at->key ? at->left.get() : at->right.get();
  return at != nullptr ? at->value : -1;
}

/// Raises the key's value, or adds a node for it.
void raise_or_add(std::unique_ptr<search_node>& root, int key) {
  std::unique_ptr<search_node>* link = &root;
  while (*link && (*link)->key != key) link = key < (*link)->key ? &(*link)->left : &(*link)->right;
  if (!*link) *link = std::make_unique<search_node>(nullptr, nullptr, key, 0);
  ++(*link)->value;
}

struct search_cost {
  double milliseconds;
  ferry::statistics moved;
};

struct search_costs {
  search_cost first;
  search_cost unchanged;
  search_cost changed;
};

constexpr int changed_nodes = 8;

/// The number of look-ups is the same for all sizes, and half of them find nothing.
search_costs time_searches(int nodes, int count) {
  std::unique_ptr<search_node> root = grow_tree(0, nodes);
  std::vector<int> keys = harness::random_integers(count);
  for (int& key : keys) key = static_cast<int>(static_cast<unsigned>(key) % (2 * nodes));
  const std::vector<int> changed_keys(keys.begin(), keys.begin() + changed_nodes);
  std::vector<int> found(count);

  const auto search = [&] {
    const ferry::statistics before = ferry::stats();
    const double time = harness::milliseconds_for(harness::waiting_for(
        [&] { ferry::parallel_for(0, count, [&](int i) { found[i] = look_up(root.get(), keys[i]); }); }));
    return search_cost{time, ferry::stats() - before};
  };
  const auto check = [&] {
    for (int i = 0; i < count; ++i) {
      if (found[i] != look_up(root.get(), keys[i]))
        throw std::runtime_error("a look-up differs from the serial loop's");
    }
  };

  search_costs costs{};
  costs.first = search();
  std::vector<search_cost> later(7);
  std::ranges::generate(later, search);
  std::ranges::sort(later, {}, &search_cost::milliseconds);
  costs.unchanged = later[later.size() / 2];
  check();
  search();  // The check has fetched the results, and what that costs the next call is no part of the change.
  for (const int key : changed_keys) raise_or_add(root, key);
  costs.changed = search();
  check();
  return costs;
}

void report_search(int nodes, const std::string& when, const search_cost& cost) {
  std::printf("%-9s %8d nodes, %-20s %9.3f ms, %10lu bytes up, %10lu down\n", ferry::device().id().c_str(), nodes,
              when.c_str(), cost.milliseconds, cost.moved.bytes_to_device, cost.moved.bytes_to_host);
}

}  // namespace

void time_tree_searches(bool is_small) {
  const int count = is_small ? 1 << 10 : 1 << 20;
  const int fewer = is_small ? 10'000 : 1'000'000;
  time_searches(1000, count);  // This builds the kernel, which the first calls below should not pay for.
  std::vector<double> first_times;
  for (const int nodes : {fewer, 10 * fewer}) {
    const search_costs costs = time_searches(nodes, count);
    report_search(nodes, "first call", costs.first);
    report_search(nodes, "nothing changed", costs.unchanged);
    report_search(nodes, std::to_string(changed_nodes) + " nodes changed", costs.changed);
    first_times.push_back(costs.first.milliseconds);
  }
  harness::report("first call (a tenth of the nodes)", first_times[1], first_times[0]);
}
