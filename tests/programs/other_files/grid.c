#include "grid.h"

#include <stdlib.h>

struct grid {
  int count;
  int* cells;
};

static struct {
  int count;
  const int* colours;
} palette;

struct grid* make_grid(int count) {
  static struct grid only;
  only.count = count;
  only.cells = malloc(sizeof(int) * count);
  for (int k = 0; k < count; ++k) only.cells[k] = k * k;
  return &only;
}

int grid_at(const struct grid* some, int index) { return index < some->count ? some->cells[index] : -1; }

void set_palette(const int* colours, int count) {
  palette.colours = colours;
  palette.count = count;
}

int palette_at(int index) {
  static const int brightness[] = {0, 100};
  return index < palette.count ? palette.colours[index] + brightness[index % 2] : 0;
}
