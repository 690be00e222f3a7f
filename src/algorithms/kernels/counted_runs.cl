// What look_back.cl needs where tiles only count, and fold no values.

#define HAS_FLAGS 1
#define VALUE_WORDS 0

typedef struct {
  ulong flags;
  struct {
    uint word[1];
  } value;
} ferry_run;

#define SET_RUN(to, from) ((to).flags = (from).flags)
#define JOIN(whole, left, right) ((whole).flags = (left).flags + (right).flags)
