#include "helpers.hpp"

// Optimised host code never calls this, and so would not take it from an archive.
int only_for_devices(int x) { return x + 1; }
