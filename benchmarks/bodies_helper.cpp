#include "bodies_helper.hpp"

float settled_elsewhere(float start, float rate) { return settled_here(start, rate); }
