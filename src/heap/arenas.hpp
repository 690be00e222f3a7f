#pragma once

// Arenas: the pools of slabs and gaps under one lock. A thread takes its blocks from one arena of the program's and one
// of the libraries', and any thread may give them back. The holder of a lock touches no span, and calls no hook.

#include <span>

#include "heap/address_map.hpp"

namespace ferry::heap {

class arena;

/// The one that the fewest threads use.
arena& join_arena(owner whose);
void leave_arena(arena& used);

/// For a thread that has joined none.
arena& first_arena(owner whose);

/// Fills the list with free slots, and returns how many there were memory for.
std::size_t take_slots(arena& from, word units, std::span<void*> slots);
void give_back_slots(word units, std::span<void* const> slots);

/// Room for a medium block, or zero.
word take_room(arena& from, word bytes, word alignment);
void give_back_room(word begin, word bytes);
/// False if the room cannot change where it lies.
bool resize_room(word begin, word old_bytes, word bytes);

/// So many bytes are about to be taken from glibc. Memory that the arena no longer uses may then serve.
void offer_idle_memory(arena& from, word bytes);
void trim_all_arenas();

/// Makes fork wait until no arena is in the middle of a change.
void guard_arenas_in_fork();

}  // namespace ferry::heap
