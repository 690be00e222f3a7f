#pragma once

// One formula under two names, of which a loop's own file sees only the first's body.

/// Some rounds of the logistic map.
inline float settled_here(float start, float rate) {
  for (int round = 0; round < 32; ++round) start = rate * start * (1 - start);
  return start;
}

float settled_elsewhere(float start, float rate);
