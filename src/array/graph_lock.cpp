#include "array/graph_lock.hpp"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

namespace ferry::nd {

/// A node of a union-find forest. Only a root's mutex counts, and only its holder may give it a parent.
struct graph {
  std::mutex mutex;
  std::atomic<bool> has_parent = false;
  graph_ptr parent;
  std::uint8_t height = 0;
};

namespace {

/// In this thread's outermost lock. It holds null, or a root whose mutex the thread has.
thread_local graph_ptr* held = nullptr;

const graph_ptr& root_of(const graph_ptr& member) {
  const graph_ptr* at = &member;
  while ((*at)->has_parent.load(std::memory_order_acquire)) at = &(*at)->parent;
  return *at;
}

/// Takes two locked roots, and gives one.
graph_ptr unite(graph_ptr a, graph_ptr b) {
  if (a->height < b->height) std::swap(a, b);
  if (a->height == b->height) ++a->height;
  b->parent = a;
  b->has_parent.store(true, std::memory_order_release);
  b->mutex.unlock();
  return a;
}

/// Locks the roots of both, which may be the same, and unites them. No thread waits while it has a mutex.
graph_ptr lock_and_unite(const graph_ptr& first, const graph_ptr& second) {
  for (;;) {
    const graph_ptr& a = root_of(first);
    const graph_ptr& b = root_of(second);
    a == b ? a->mutex.lock() : std::lock(a->mutex, b->mutex);
    if (!a->has_parent && !b->has_parent) return a == b ? a : unite(a, b);
    a->mutex.unlock();
    if (a != b) b->mutex.unlock();
  }
}

}  // namespace

graph_lock::graph_lock() noexcept {
  if (held == nullptr) held = &root_;
}

graph_lock::~graph_lock() {
  if (held != &root_) return;
  held = nullptr;
  if (root_ != nullptr) root_->mutex.unlock();
}

void enter_graph(const graph_ptr& other) {
  if (held == nullptr || other == nullptr) return;
  graph_ptr& own = *held;
  const graph_ptr& wanted = root_of(other);
  if (own == wanted) return;
  if (own != nullptr && wanted->mutex.try_lock()) {
    if (!wanted->has_parent) {
      own = unite(own, wanted);
      return;
    }
    wanted->mutex.unlock();
  }
  if (own != nullptr) own->mutex.unlock();
  own = lock_and_unite(own != nullptr ? own : other, other);
}

graph_ptr present_graph() {
  if (held != nullptr && *held != nullptr) return *held;
  graph_ptr made = std::make_shared<graph>();
  enter_graph(made);
  return made;
}

}  // namespace ferry::nd
