#pragma once

// Tells whose code an address is: the executable's, the rest of the program's, or Ferry's runtime's.

#include "heap/address_map.hpp"
#include "heap/range_table.hpp"

namespace ferry::heap {

extern address_range executable_addresses;

void find_executable();

inline bool is_in_executable(const void* address) { return executable_addresses.contains(address_of(address)); }

/// Above zero while this thread works for the runtime or for another library, whichever code it runs.
extern constinit thread_local int library_scopes;

/// The code whose calls of malloc are the program's.
extern address_range programs_allocators;

inline owner owner_for(const void* caller) {
  return library_scopes == 0 && programs_allocators.contains(address_of(caller)) ? owner::program : owner::libraries;
}

/// Whether a thread that starts there may run the program's own code. A driver's thread does not.
bool starts_programs_thread(const void* function);

/// Whether it is in libferry, whose calls the wrappers pass on as they are.
bool is_in_runtime(const void* address);

/// Whether it is in the executable, in a library that Ferry built, or in one that reads clocks for programs.
/// A driver is none of these.
bool is_in_program(const void* address);

/// These take any address in the library.
void add_runtime_library(const void* address);
void add_program_library(const void* address);
void remove_program_library(const void* address);

}  // namespace ferry::heap
