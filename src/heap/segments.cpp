#include "heap/segments.hpp"

#include <pthread.h>

namespace ferry::heap {

constinit decltype(thread_stacks) thread_stacks;
constinit decltype(program_mappings) program_mappings;

namespace {

[[gnu::constructor]] void forget_stacks_in_children() {
  pthread_atfork(nullptr, nullptr, [] { thread_stacks.remove_overlapping({0, UINTPTR_MAX}); });
}

}  // namespace

address_range segment_at(word address) {
  const address_range stack = thread_stacks.find(address);
  return stack.end != 0 ? stack : program_mappings.find(address);
}

}  // namespace ferry::heap
