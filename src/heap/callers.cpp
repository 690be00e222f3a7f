#include "heap/callers.hpp"

#include <cstring>
#include <initializer_list>

#include "support/os/loaded_images.hpp"

namespace ferry::heap {

constinit address_range executable_addresses;
constinit address_range programs_allocators;
constinit thread_local int library_scopes = 0;

namespace {

constinit range_table<8> runtime_libraries;
constinit range_table<256> program_libraries;
constinit range_table<16> thread_libraries;

template <class Table>
void add_library(Table& table, const void* address) {
  if (is_in_executable(address) || table.contains(address)) return;
  const runtime::loaded_image image = runtime::image_at(address);
  table.add({image.begin, image.end});
}

/// The runtime is known by its name too, since it may never attach.
[[gnu::constructor]] void find_known_libraries() {
  runtime::find_image([](const runtime::loaded_image& image) {
    const auto is_named = [&](const char* name) { return std::strstr(image.path, name) != nullptr; };
    for (const char* name : {"/libgfortran.", "/libbenchmark.", "/libboost_chrono.", "/libboost_timer."}) {
      if (is_named(name)) program_libraries.add({image.begin, image.end});
    }
    for (const char* name :
         {"/libstdc++.", "/libc++.", "/libomp.", "/libiomp5.", "/libgomp.", "/libtbb.", "/libboost_thread."}) {
      if (is_named(name)) thread_libraries.add({image.begin, image.end});
    }
    if (is_named("/libferry.so")) runtime_libraries.add({image.begin, image.end});
    return false;
  });
}

}  // namespace

void find_executable() {
  const runtime::loaded_image image = runtime::executable_image();
  executable_addresses = {image.begin, image.end};
}

bool is_in_runtime(const void* address) { return runtime_libraries.contains(address); }
bool is_in_program(const void* address) { return is_in_executable(address) || program_libraries.contains(address); }

bool starts_programs_thread(const void* function) {
  return library_scopes == 0 && (is_in_program(function) || thread_libraries.contains(function));
}

void add_runtime_library(const void* address) { add_library(runtime_libraries, address); }
void add_program_library(const void* address) { add_library(program_libraries, address); }

void remove_program_library(const void* address) {
  program_libraries.remove_overlapping({address_of(address), address_of(address) + 1});
}

}  // namespace ferry::heap
