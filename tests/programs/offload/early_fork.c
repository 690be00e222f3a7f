// Forks just after the allocation that starts to open a GPU. The child ends while a thread of its own is alive.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The system seems to have a GPU.
int access(const char* path, int mode) {
  return strcmp(path, "/dev/dri") == 0 ? 0 : faccessat(AT_FDCWD, path, mode, 0);
}

static void* idle(void* nothing) {
  pause();
  return nothing;
}

int main(void) {
  int* table = malloc(100 << 20);
  if (fork() == 0) {
    alarm(60);
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
#pragma omp parallel for
    for (int i = 0; i < 1000; ++i) table[i] = i;
    printf("%d\n", table[999]);
    return 0;
  }
  int status = 0;
  wait(&status);
  free(table);
  return status != 0;
}
