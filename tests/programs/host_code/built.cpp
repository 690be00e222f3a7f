#include "shared.hpp"

std::array<char, 70'000> large;
std::array<char, 12'345> unused{1};

widget::widget(char* kept) { *kept = static_cast<char>(in_both_files[*kept % 33]); }
void widget::take(char* pointer) { ++*pointer; }
void built(char* pointer) { ++*pointer; }
