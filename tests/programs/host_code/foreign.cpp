// Stands for the heap, and prints what the plugin's code tells it.

#include <cstdint>
#include <cstdio>
#include <span>

#include "shared.hpp"

namespace {

struct entry {
  const void* address;
  std::size_t bytes;
};
std::span<const entry> listed;

}  // namespace

#ifndef WITHOUT_HEAP
extern "C" {
void ferry_register_globals(const entry* begin, const entry* end) {
  std::puts("registered");
  listed = {begin, end};
}
void ferry_unregister_globals(const entry* begin) { std::puts(begin == listed.data() ? "unregistered" : "another"); }
void ferry_note_escape(const char* pointer) { std::printf("escaped %s\n", pointer); }
void ferry_note_escape_to(void (*function)(char*), const char* pointer) {
  std::printf("escaped %s to %s\n", pointer, function == foreign ? "foreign" : "another");
}
}
#endif

void foreign(char* /*pointer*/) {}

void print_listing(const char* name, const void* address) {
  std::printf("%s:", name);
  for (const entry& each : listed) {
    if (each.address == address) std::printf(" %zu", each.bytes);
  }
  std::puts("");
}
