// Arrays as C has them: of varying size, in structs, static, and behind `restrict`.

#include <stdio.h>
#include <stdlib.h>

struct plate {
  int rows;
  float* cells;
};

static void number(int rows, int columns, double table[rows][columns]) {
#pragma omp parallel for collapse(2)  // on device
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < columns; ++c) table[r][c] = r * 10 + c;
}

static void halve(int count, float* restrict cells) {
#pragma omp for  // on device
  for (int i = 0; i < count; ++i) cells[i] /= 2;
}

int main(int count, char** arguments) {
  (void)arguments;
  const int rows = 5 + count;
  double table[rows][rows + 1];
  number(rows, rows + 1, table);

  static float weights[3] = {2, 4, 8};
  struct plate own = {rows, calloc(rows, sizeof(float))};
  register int r;
  int c;
#pragma omp parallel for private(c) firstprivate(own)  // on device
  for (r = 0; r < own.rows; ++r)
    for (c = 0; c < 3; ++c) own.cells[r] += weights[c] * (float)table[r][c];
  halve(rows, own.cells);
#pragma omp parallel
  halve(rows, own.cells);

  const int is_right = own.cells[0] == 5 && own.cells[5] == 180;
  if (!is_right) printf("wrong: %g and %g\n", own.cells[0], own.cells[5]);
  free(own.cells);
  return !is_right;
}
