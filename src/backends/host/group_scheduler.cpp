#include "backends/host/group_scheduler.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <ferry/error.hpp>
#include <fstream>
#include <memory>
#include <utility>

namespace ferry::detail {
namespace {

using boost::context::fiber;

/// 8 MiB, as a program's main thread has. It is 1 MiB where even untouched addresses count against a limit.
std::size_t fiber_stack_size() {
  static const std::size_t size = [] {
    rlimit addresses{};
    getrlimit(RLIMIT_AS, &addresses);
    const bool is_strict = std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2';
    return std::size_t{addresses.rlim_cur != RLIM_INFINITY || is_strict ? 1U : 8U} << 20;
  }();
  return size;
}

/// A stack takes system calls to make, so each thread keeps those that it has used.
class stack_pool {
 public:
  static boost::context::stack_context allocate() {
    boost::context::stack_context stack;
    stack.size = fiber_stack_size();
    stack.sp = take() + fiber_stack_size();
    return stack;
  }

  static void deallocate(const boost::context::stack_context& stack) noexcept {
    idle().emplace_back(static_cast<std::byte*>(stack.sp) - fiber_stack_size());
  }

 private:
  struct unmap {
    void operator()(std::byte* stack) const { munmap(stack, fiber_stack_size()); }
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
    void* stack = mmap(nullptr, fiber_stack_size(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) throw error("the host has no room for a stack for each item; use smaller groups");
    madvise(stack, fiber_stack_size(), MADV_NOHUGEPAGE);
    // A guard page makes an overflow fault, but splits the mapping, and Linux allows a process only 65,530 of those.
    constexpr int most_guarded = 64;
    thread_local int guarded = 0;
    if (guarded < most_guarded && mprotect(stack, sysconf(_SC_PAGESIZE), PROT_NONE) == 0) ++guarded;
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

struct group_scheduler::running_item {
  running_item(fiber started, stack_bounds its_stack) : rest(std::move(started)), stack(its_stack) {}
  running_item(running_item&&) noexcept = default;
  ~running_item() {
    if (!rest) return;
    const stack_switch to_unwind(stack);
    rest = {};
  }

  fiber rest;
  stack_bounds stack;
};

group_scheduler::running_item group_scheduler::start(std::uint64_t group, std::uint64_t item) {
  const boost::context::stack_context stack = stack_pool::allocate();
  const auto run = [this, group, item](fiber&& caller) {
    own_stack_ = stack_switch::arrive(nullptr);
    way_back_ = &caller;
    try {
      run_item(group, item);
    } catch (const boost::context::detail::forced_unwind&) {
      stack_switch::leave(nullptr, own_stack_);
      throw;  // how Boost ends a fiber that is destroyed at a barrier
    } catch (...) {
      failure_ = std::current_exception();
    }
    stack_switch::leave(nullptr, own_stack_);
    return std::move(caller);
  };
  return {fiber(std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack), stack_pool(), run),
          {static_cast<std::byte*>(stack.sp) - stack.size, stack.size}};
}

bool group_scheduler::advance(running_item& item) {
  {
    const stack_switch to_item(item.stack);
    item.rest = std::move(item.rest).resume();
  }
  way_back_ = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return static_cast<bool>(item.rest);
}

void group_scheduler::run(std::uint64_t group) {
  const std::uint64_t size = shape_.group[0] * shape_.group[1] * shape_.group[2];
  std::vector<running_item> items;
  if (!advance(items.emplace_back(start(group, 0)))) {
    // The first met no barrier, so the others must meet none, and need no fibers.
    for (std::uint64_t item = 1; item < size; ++item) run_item(group, item);
    return;
  }
  for (bool first_waits = true;; first_waits = advance(items.front())) {
    for (std::uint64_t item = 1; item < size; ++item) {
      if (item == items.size()) items.push_back(start(group, item));
      if (advance(items[item]) != first_waits) throw_divergence();
    }
    if (!first_waits) return;
  }
}

void group_scheduler::wait_at_barrier() {
  fiber* own = way_back_;
  if (own == nullptr) throw_divergence();
  const stack_switch to_scheduler(own_stack_);
  *own = std::move(*own).resume();
  way_back_ = own;
}

void wait_at_barrier(group_scheduler* scheduler) { scheduler->wait_at_barrier(); }

}  // namespace ferry::detail
