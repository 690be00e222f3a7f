#pragma once

#ifdef __cplusplus
extern "C" {
#endif

struct grid;  // only grid.c knows its members

struct grid* make_grid(int count);
int grid_at(const struct grid* some, int index);
void set_palette(const int* colours, int count);
int palette_at(int index);

#ifdef __cplusplus
}
#endif
