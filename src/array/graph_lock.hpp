// Arrays that look apart may share nodes and storages, so threads take turns at each connected graph.
#pragma once

#include <memory>

namespace ferry::nd {

/// Stands for all the nodes and variables that have ever met in one call. Two graphs that meet become one for good.
struct graph;
using graph_ptr = std::shared_ptr<graph>;

/// Held while nodes and variables are read or changed. It starts with no graph, and takes in each that its thread
/// enters. Locks nest, and the outermost lets go.
class graph_lock {
 public:
  graph_lock() noexcept;
  graph_lock(const graph_lock&) = delete;
  graph_lock& operator=(const graph_lock&) = delete;
  ~graph_lock();

 private:
  graph_ptr root_;
};

[[nodiscard]] inline graph_lock lock_graph() noexcept { return {}; }

/// Joins a graph to the one that this thread's lock holds. Without a lock it does nothing. To wait for another thread
/// it lets go of its own graph for a while, so no kernel may be half recorded. operand::take() calls it.
void enter_graph(const graph_ptr& other);

/// For a new node: the graph that this thread's lock holds, or else a new one.
graph_ptr present_graph();

}  // namespace ferry::nd
