// The part of the device library for scratch memory and for libstdc++'s linked containers. It is compiled to bitcode as
// device_library.cpp is.

#include <malloc.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>

namespace {

/// Scratch memory is a row of chunks. Each starts with this, and its size is a multiple of this.
struct alignas(16) chunk {
  std::uint32_t bytes;
  std::uint32_t is_free;
};

struct scratch_state {
  std::uint32_t end;  ///< of the last chunk
  std::uint32_t in_use;
};

chunk& chunk_at(char* scratch, std::size_t offset) { return *reinterpret_cast<chunk*>(scratch + offset); }

using tree_node = std::_Rb_tree_node_base;
using tree_side = tree_node* tree_node::*;

/// The next node in the direction of `forward`.
tree_node* neighbour(tree_node* node, tree_side forward, tree_side back) {
  if (node->*forward != nullptr) {
    for (node = node->*forward; node->*back != nullptr;) node = node->*back;
    return node;
  }
  tree_node* above = node->_M_parent;
  for (; node == above->*forward; above = above->_M_parent) node = above;
  // The header and the root are each other's parent, so the climb from a root that is also the last goes too far.
  return node->*forward == above ? node : above;
}

std::size_t mixed(std::size_t bits) { return bits ^ bits >> 47; }

}  // namespace

extern "C" {

/// Takes the first free chunk that is long enough. Null if there is no room.
void* ferry_device_scratch_allocate(char* scratch, scratch_state* state, std::size_t room, std::size_t bytes,
                                    std::size_t alignment) {
  if (bytes > room) return nullptr;
  const std::size_t wanted = (bytes + 2 * sizeof(chunk) - 1) / sizeof(chunk) * sizeof(chunk);
  std::size_t start = 0;  // of a run of free chunks
  std::size_t end = 0;
  const auto aligned_start = [&] { return ((start + sizeof(chunk) + alignment - 1) & -alignment) - sizeof(chunk); };
  alignment = alignment < sizeof(chunk) ? sizeof(chunk) : alignment;
  while (end < state->end && end < aligned_start() + wanted) {
    const chunk next = chunk_at(scratch, end);
    end += next.bytes;
    if (next.is_free == 0) start = end;
  }
  const std::size_t taken = aligned_start();
  if (taken + wanted > room) return nullptr;
  if (taken > start) chunk_at(scratch, start) = {static_cast<std::uint32_t>(taken - start), 1};
  chunk_at(scratch, taken) = {static_cast<std::uint32_t>(wanted), 0};
  if (end >= state->end) {
    state->end = taken + wanted;
  } else if (end > taken + wanted) {
    chunk_at(scratch, taken + wanted) = {static_cast<std::uint32_t>(end - taken - wanted), 1};
  }
  ++state->in_use;
  return scratch + taken + sizeof(chunk);
}

void ferry_device_scratch_free(char* scratch, scratch_state* state, std::size_t offset) {
  chunk_at(scratch, offset - sizeof(chunk)).is_free = 1;
  if (--state->in_use == 0) state->end = 0;
}

std::size_t ferry_device_scratch_size(char* scratch, scratch_state* /*state*/, std::size_t offset) {
  return chunk_at(scratch, offset - sizeof(chunk)).bytes - sizeof(chunk);
}

void* ferry_device_calloc(std::size_t count, std::size_t size) {
  const std::size_t bytes = size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
  auto* words = static_cast<std::uint64_t*>(std::malloc(bytes));
  for (std::size_t k = 0; k < (bytes + 7) / 8; ++k) words[k] = 0;
  return words;
}

void* ferry_device_realloc(void* old, std::size_t bytes) {
  if (old != nullptr && bytes == 0) return std::free(old), nullptr;
  const std::size_t kept = old != nullptr ? malloc_usable_size(old) : 0;
  if (old != nullptr && kept >= bytes) return old;
  auto* words = static_cast<std::uint64_t*>(std::malloc(bytes));
  for (std::size_t k = 0; k < kept / 8; ++k) words[k] = static_cast<const std::uint64_t*>(old)[k];
  std::free(old);
  return words;
}

int ferry_device_posix_memalign(void** result, std::size_t alignment, std::size_t bytes) {
  *result = std::aligned_alloc(alignment, bytes);
  return 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): each is named for the function that it stands for
tree_node* ferry_device__ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base(tree_node* node) {
  return neighbour(node, &tree_node::_M_right, &tree_node::_M_left);
}
tree_node* ferry_device__ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base(tree_node* node) {
  return neighbour(node, &tree_node::_M_right, &tree_node::_M_left);
}
tree_node* ferry_device__ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base(tree_node* node) {
  const bool is_header = node->_M_color == std::_S_red && node->_M_parent->_M_parent == node;
  return is_header ? node->_M_right : neighbour(node, &tree_node::_M_left, &tree_node::_M_right);
}
tree_node* ferry_device__ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base(tree_node* node) {
  return ferry_device__ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base(node);
}

/// MurmurHash64A, by which the host has put strings and reals into their buckets.
std::size_t ferry_device__ZSt11_Hash_bytesPKvmm(const unsigned char* bytes, std::size_t count, std::size_t seed) {
  constexpr std::size_t factor = 0xc6a4a7935bd1e995;
  std::size_t hash = seed ^ count * factor;
  for (std::size_t done = 0; done < count; done += 8) {
    std::size_t word = 0;
    for (std::size_t k = 0; k < 8 && done + k < count; ++k) word |= std::size_t{bytes[done + k]} << 8 * k;
    hash = (hash ^ (count - done >= 8 ? mixed(word * factor) * factor : word)) * factor;
  }
  return mixed(mixed(hash) * factor);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"
