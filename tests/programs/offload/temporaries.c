// Sets up a large table, and then takes steps that each make 200 temporaries, of which they use only a part.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The system seems to have a GPU.
int access(const char* path, int mode) {
  return strcmp(path, "/dev/dri") == 0 ? 0 : faccessat(AT_FDCWD, path, mode, 0);
}

static long use_temporaries(int length, int step) {
  enum { count = 10 };
  int* all[count];
  for (int k = 0; k < count; ++k) {
    int* own = all[k] = malloc(sizeof(int) * length);
#pragma omp parallel for
    for (int i = 0; i < length / 2; ++i) own[i] = i % 7 + k + step;
  }
  const int* last = all[count - 1];
  long total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < length / 2; ++i) total += last[i];
  for (int k = 0; k < count; ++k) free(all[k]);
  return total;
}

int main(int count, char** given) {
  if (count != 3) return 1;
  char* volatile table = malloc((size_t)atoi(given[1]) << 20);
  const int steps = atoi(given[2]);
  if (steps == 0) usleep(500000);
  long total = 0;
  for (int step = 0; step < steps; ++step) {
    fprintf(stderr, "step %d\n", step);
    for (int size = 0; size < 20; ++size) total += use_temporaries(20000 + 1000 * size, step);
  }
  free(table);
  printf("%ld\n", total);
}
