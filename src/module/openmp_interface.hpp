#pragma once

// What the plugin's code round an OpenMP loop hands to the runtime. The plugin fills these structs by the offsets of
// their members, and calls the functions by their names.

#include <cstdint>
#include <ferry/detail/embed.hpp>

namespace ferry::openmp {

/// Which iterations a program can count on a thread to get.
enum class shares : std::uint64_t {
  any,     ///< as with a dynamic schedule
  blocks,  ///< one run of them each
  chunks,  ///< several runs each, in turn
};

/// A variable of which each thread has its own, and which the body reaches in place.
struct private_object {
  void* address;
  std::uint64_t bytes;
  std::int64_t shift;  ///< from the address to the body's pointer
};

/// A closure has four parts. First come the copies of values that the body only reads. Then come two lists of
/// private_object: the variables, and the partial results of reductions. Last is the value of the loop's folds.
struct loop_layout {
  std::uint64_t variables_begin = 0;
  std::uint64_t partials_begin = 0;
  std::uint64_t partials_end = 0;
  std::uint64_t value_begin = 0;
  std::uint64_t rank = 1;
  shares division = shares::any;
  std::uint64_t keeps_own_folds = 0;  ///< Nonzero if each thread needs the folds of its own share.
};

/// What a std::source_location points to. Clang fixes this layout.
struct source_place {
  const char* file;
  const char* function;
  std::uint32_t line;
  std::uint32_t column;
};

/// One for each loop in the program.
struct loop_site {
  source_place place;
  detail::embedded_module* image;
  void* history;  ///< the runtime's
  loop_layout layout;
};

/// Iterations count from zero, through all collapsed loops.
struct iterations {
  std::uint64_t first;
  std::uint64_t last;
};

/// One thread's arrival at a loop.
struct loop_offer {
  loop_site* site;
  void* closure;
  iterations all;
  iterations share;          ///< only with shares::blocks
  std::uint64_t periods[2];  ///< how many iterations pass in one step of the first index, and of the second
  std::uint64_t threads;     ///< of the team, or of the one that would be forked
};

/// What became of a thread's iterations. From `ran_own` on, its closure has the folds' value.
enum class outcome : std::uint8_t { left_to_host, ran_elsewhere, ran_own, ran_last };

/// What the threads of a parallel region share. It starts as zeros. It lies on the first thread's stack, and the others
/// spin on it, so it keeps its cache line to itself.
struct team {
  std::uint64_t gap_before[7];
  std::uint64_t latest_loop;
  void* seats;
  std::uint64_t gap_after[7];
};

// `level` counts the parallel regions and leagues round the caller.
extern "C" {
/// Asks, before the fork, whether to offer a loop that has a parallel region to itself. If so, ferry_openmp_offer
/// follows.
bool ferry_openmp_is_wanted(loop_site* site, int level) noexcept;
outcome ferry_openmp_offer(loop_offer* offer) noexcept;

/// Each thread calls it as it starts a region, and with null as it ends it.
void ferry_openmp_join(team* joined, int thread, int level) noexcept;
/// Offers a loop that shares its region with other code. Each thread calls it.
outcome ferry_openmp_offer_in_team(loop_offer* offer, int level) noexcept;

/// The code calls it after a loop that the host may have run.
void ferry_openmp_end(loop_site* site) noexcept;
}

}  // namespace ferry::openmp
