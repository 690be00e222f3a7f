// Heat spreads from one edge of a plate, until little changes. This is plain OpenMP, with no word of Ferry.
// Usage: heat [SIDE]

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** arguments) {
  const long side = count > 1 ? strtol(arguments[1], NULL, 10) : 1024;
  double* now = side >= 3 && side <= 40000 ? calloc(2 * side * side, sizeof(double)) : NULL;
  if (now == NULL) return fputs("heat: give a side from 3 to 40000 that fits in memory\n", stderr), 1;
  double* const both = now;
  double* next = now + side * side;
  for (long c = 0; c < side; ++c) now[c] = next[c] = 100;

  int steps = 0;
  for (double change = 100; change > 0.25; ++steps) {
#pragma omp parallel for collapse(2)
    for (long r = 1; r < side - 1; ++r)
      for (long c = 1; c < side - 1; ++c)
        next[r * side + c] =
            (now[(r - 1) * side + c] + now[(r + 1) * side + c] + now[r * side + c - 1] + now[r * side + c + 1]) / 4;

    change = 0;
#ifndef SERIAL_TEST
#pragma omp parallel for reduction(max : change)
#endif
    for (long k = 0; k < side * side; ++k) change = fmax(change, fabs(next[k] - now[k]));

    double* const older = now;
    now = next;
    next = older;
  }
  printf("%d steps; %.6f degrees near the edge\n", steps, now[2 * side + side / 2]);
  free(both);
  return 0;
}
