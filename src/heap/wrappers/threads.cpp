// Threads, stacks and locks. The kernel and libc keep the addresses of these, so a block that holds one escapes.

#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <cstdarg>
#include <tuple>

#include "heap/activation.hpp"
#include "heap/callers.hpp"
#include "heap/glibc.hpp"
#include "heap/hooks.hpp"
#include "heap/segments.hpp"
#include "heap/wrappers/library_wrapper.hpp"
#include "heap/wrappers/signals.hpp"

namespace ferry::heap {
namespace {

FERRY_NEXT(pthread_create);
FERRY_NEXT(sigaltstack);
FERRY_NEXT(makecontext);

struct thread_start {
  void* (*function)(void*);
  void* argument;
  bool is_programs;
};

/// Lists this thread's stack while it runs. pthread_exit unwinds through it.
class listed_stack {
 public:
  listed_stack() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    void* lowest = nullptr;
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    addresses_ = {address_of(lowest), address_of(lowest) + bytes};
    thread_stacks.add(addresses_);
  }
  listed_stack(const listed_stack&) = delete;
  listed_stack& operator=(const listed_stack&) = delete;
  ~listed_stack() { thread_stacks.remove_overlapping(addresses_); }

 private:
  address_range addresses_;
};

void* run_thread(void* context) {
  const thread_start start = *static_cast<thread_start*>(context);
  glibc::release(context);
  if (!start.is_programs) ++library_scopes;
  unblock_faults();  // Its attributes may have had a mask.
  const listed_stack stack;
  return start.function(start.argument);
}

}  // namespace

FERRY_WRAPPER(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
              void* argument) {
  auto* const create = next_pthread_create.as<decltype(wrap_pthread_create)>();
  if (!is_active()) return create(thread, attributes, function, argument);

  void* lowest = nullptr;
  std::size_t bytes = 0;
  if (attributes != nullptr && pthread_attr_getstack(attributes, &lowest, &bytes) == 0) {
    escape(address_of(lowest) + bytes - 1);
  }
  auto* start = static_cast<thread_start*>(glibc::allocate(sizeof(thread_start)));
  if (start == nullptr) return EAGAIN;
  *start = {function, argument, starts_programs_thread(reinterpret_cast<const void*>(function))};
  const int error = create(thread, attributes, run_thread, start);
  if (error != 0) glibc::release(start);
  return error;
}

FERRY_WRAPPER(int, sigaltstack, const stack_t* stack, stack_t* old) {
  if (stack != nullptr && (stack->ss_flags & SS_DISABLE) == 0) escape(address_of(stack->ss_sp));
  escape_if_large(address_of(stack));
  escape_if_large(address_of(old));
  return next_sigaltstack.as<int(const stack_t*, stack_t*)>()(stack, old);
}

FERRY_WRAPPER(void, makecontext, ucontext_t* context, void (*function)(), int count, ...) {
  escape(address_of(context->uc_stack.ss_sp));
  escape_if_large(address_of(context));
  if (sigismember(&context->uc_sigmask, SIGSEGV) == 1) kernel_mask(&context->uc_sigmask, context->uc_sigmask);

  std::array<word, 32> arguments{};
  if (count > static_cast<int>(arguments.size())) fail("makecontext takes at most 32 arguments; pass them in a struct");
  va_list list;
  va_start(list, count);
  for (int k = 0; k < count; ++k) arguments[k] = va_arg(list, word);
  va_end(list);
  auto* const make = next_makecontext.as<void(ucontext_t*, void (*)(), int, ...)>();
  std::apply([&](auto... each) { make(context, function, count, each...); }, arguments);
}

/// libc runs such a timer's function with all signals blocked, where a fault could not be handled.
FERRY_LIBRARY_WRAPPER(int, timer_create, clockid_t clock, sigevent* event, timer_t* timer) {
  if (event != nullptr && event->sigev_notify == SIGEV_THREAD) note_asynchronous_io();
  return next_timer_create.as<int(clockid_t, sigevent*, timer_t*)>()(clock, event, timer);
}
FERRY_ALSO_VERSION(timer_create, "GLIBC_2.3.3")
FERRY_ALSO_VERSION(timer_create, "GLIBC_2.34")

/// Boost.Context is given the top of a stack.
FERRY_LIBRARY_WRAPPER(word, make_fcontext, word top, std::size_t bytes, word function) {
  escape_if_large(top - 1);
  return next_make_fcontext.as<word(word, std::size_t, word)>(FERRY_CALLER)(top, bytes, function);
}

/// libc aborts if the kernel cannot read a word that a thread is about to sleep on.
#define FERRY_WRAP_LOCK(name, ...)                                                     \
  FERRY_NEXT(name __VA_OPT__(, ) __VA_ARGS__);                                         \
  FERRY_WRAPPER(int, name, word lock, word second, word third, word fourth) {          \
    escape_if_large(lock);                                                             \
    return next_##name.as<int(word, word, word, word)>()(lock, second, third, fourth); \
  }

FERRY_WRAP_LOCK(pthread_mutex_lock)
FERRY_WRAP_LOCK(pthread_mutex_timedlock)
FERRY_WRAP_LOCK(pthread_mutex_clocklock)
FERRY_WRAP_LOCK(pthread_rwlock_rdlock)
FERRY_WRAP_LOCK(pthread_rwlock_wrlock)
FERRY_WRAP_LOCK(pthread_rwlock_timedrdlock)
FERRY_WRAP_LOCK(pthread_rwlock_timedwrlock)
FERRY_WRAP_LOCK(pthread_rwlock_clockrdlock)
FERRY_WRAP_LOCK(pthread_rwlock_clockwrlock)
FERRY_WRAP_LOCK(pthread_barrier_init)
FERRY_WRAP_LOCK(pthread_cond_wait, "GLIBC_2.3.2")
FERRY_WRAP_LOCK(pthread_cond_timedwait, "GLIBC_2.3.2")
FERRY_WRAP_LOCK(pthread_cond_clockwait)
FERRY_WRAP_LOCK(pthread_once)
FERRY_WRAP_LOCK(sem_init)
FERRY_WRAP_LOCK(mtx_init)
FERRY_WRAP_LOCK(cnd_init)
FERRY_WRAP_LOCK(call_once)

}  // namespace ferry::heap
