#pragma once

// What the files of this program know of each other. Ferry builds main.cpp and built.cpp, and not foreign.cpp.

#include <array>

inline std::array<int, 33> in_both_files{1};
extern std::array<char, 70'000> large;

struct widget {
  explicit widget(char* kept);
  virtual ~widget() = default;
  virtual void take(char* pointer);
};

void built(char* pointer);
void foreign(char* pointer);
/// Says which global is listed at an address, or prints that there is none.
void print_listing(const char* name, const void* address);
