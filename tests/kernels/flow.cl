// Shapes of control and of data that a translation must put back.
typedef struct {
  char tag;
  float at[3];
  int2 pair;
} item;

constant short steps[] = {3, -1, 4, -1, 5};

kernel void flow(global int* out, global item* items, global const uchar* bytes, int n) {
  const int i = get_global_id(0);
  int a = i, b = bytes[i], total = 0;
  for (int k = 0; k < n; ++k) {
    const int kept = a;
    a = b;
    b = kept;
    if (k % 3 == i % 3 && bytes[k] > 20) continue;
    for (global const uchar* next = bytes; next < bytes + k; ++next) {
      if (*next == a) goto done;
      if (*next > 90 || (k > 4 && next[1] < 9)) break;
      total += (char)(*next * 7) >> 1;
    }
    switch (bytes[k] % 6) {
      case 0: total ^= a; break;
      case 1:
      case 4: total -= steps[k % 5]; break;
      case 2: total += 3;  // falls through
      default: total = (uint)total / 3 % 1000 + clamp(b, 5, 50);
    }
  }
done:
  do {
    total += popcount(b) - (total < 0);
  } while (--a > 0 && (a & 7) != 0);
  items[i].at[i % 3] += items[i].tag * 0.5f;
  items[i].pair = items[i].pair.yx + (int2)(total, as_int(items[i].at[0]));
  out[i] = rotate(total, 3) + mul_hi(total, 1 << 30) + convert_uchar_sat(total);
}
