#pragma once

struct line {
  line(int slope, int height);
  int at(int x) const;

 private:
  int slope_;
  int height_;
};

void set_scale(int scale);
int scaled(int x);
void set_shift(int shift);
int shifted(int x);
int chosen(int x);
int only_for_devices(int x);
void count_in(int* bins, int x);

inline int& shared_offset() {
  static int value = 0;
  return value;
}
