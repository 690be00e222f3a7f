#include "helpers.hpp"

namespace {
int state;
}

void set_shift(int shift) { state = shift; }
int shifted(int x) { return x + state; }
int chosen(int x) { return 7 * x; }
