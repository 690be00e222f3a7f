#include "runtime/backends/host/group_scheduler.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <ferry/error.hpp>
#include <memory>
#include <utility>

namespace ferry::detail {
namespace {

using boost::context::fiber;

/// A stack takes system calls to make, so each thread keeps those that it has used.
class stack_pool {
 public:
  static boost::context::stack_context allocate() {
    boost::context::stack_context stack;
    stack.size = stack_size;
    stack.sp = take() + stack_size;
    return stack;
  }

  static void deallocate(const boost::context::stack_context& stack) noexcept {
    idle().emplace_back(static_cast<std::byte*>(stack.sp) - stack_size);
  }

 private:
  static constexpr std::size_t stack_size = std::size_t{1} << 20;

  struct unmap {
    void operator()(std::byte* stack) const { munmap(stack, stack_size); }
  };

  static std::vector<std::unique_ptr<std::byte, unmap>>& idle() {
    thread_local std::vector<std::unique_ptr<std::byte, unmap>> stacks;
    return stacks;
  }

  static std::byte* take() {
    if (!idle().empty()) {
      std::byte* stack = idle().back().release();
      idle().pop_back();
      return stack;
    }
    void* stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) throw error("the host has no room for a stack for each item; use smaller groups");
    mprotect(stack, sysconf(_SC_PAGESIZE), PROT_NONE);  // so that an overflow faults
    return static_cast<std::byte*>(stack);
  }
};

[[noreturn]] void throw_divergence() {
  throw error(
      "some items of a group wait at a barrier that others never reach; move it out of the branch, or of the "
      "loop whose length differs");
}

}  // namespace

group_scheduler::group_scheduler(const group_shape& shape, std::function<void(host_item&)> body)
    : shape_(shape), body_(std::move(body)), local_memory_(shape.local_bytes / sizeof(std::max_align_t) + 1) {}

void group_scheduler::run_item(std::uint64_t group, std::uint64_t item) {
  host_item state{.local_memory = reinterpret_cast<std::byte*>(local_memory_.data()), .scheduler = this};
  for (std::size_t k = 0; k < 3; ++k) {
    const std::uint64_t groups = shape_.items[k] / shape_.group[k];
    state.local[k] = static_cast<std::uint32_t>(item % shape_.group[k]);
    state.group[k] = group % groups;
    item /= shape_.group[k];
    group /= groups;
  }
  body_(state);
}

fiber group_scheduler::start(std::uint64_t group, std::uint64_t item) {
  return {std::allocator_arg, stack_pool(), [this, group, item](fiber&& caller) {
            way_back_ = &caller;
            try {
              run_item(group, item);
            } catch (const boost::context::detail::forced_unwind&) {
              throw;  // how Boost ends a fiber that is destroyed at a barrier
            } catch (...) {
              failure_ = std::current_exception();
            }
            return std::move(caller);
          }};
}

bool group_scheduler::advance(fiber& item) {
  item = std::move(item).resume();
  way_back_ = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return static_cast<bool>(item);
}

void group_scheduler::run(std::uint64_t group) {
  const std::uint64_t size = shape_.group[0] * shape_.group[1] * shape_.group[2];
  std::vector<fiber> items;
  if (!advance(items.emplace_back(start(group, 0)))) {
    // The first met no barrier, so the others must meet none, and need no fibers.
    for (std::uint64_t item = 1; item < size; ++item) run_item(group, item);
    return;
  }
  for (std::uint64_t item = 1; item < size; ++item) items.push_back(start(group, item));
  for (bool first_waits = true;; first_waits = advance(items.front())) {
    for (std::uint64_t item = 1; item < size; ++item) {
      if (advance(items[item]) != first_waits) throw_divergence();
    }
    if (!first_waits) return;
  }
}

void group_scheduler::wait_at_barrier() {
  fiber* own = way_back_;
  if (own == nullptr) throw_divergence();
  *own = std::move(*own).resume();
  way_back_ = own;
}

void wait_at_barrier(group_scheduler* scheduler) { scheduler->wait_at_barrier(); }

}  // namespace ferry::detail
