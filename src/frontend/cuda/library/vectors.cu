// CUDA's vector types, which are plain structs. A pair is aligned to its size, and so are four, up to 16 bytes.

#define FERRY_VECTOR(alignment) struct __attribute__((annotate("ferry.vector"), aligned(alignment)))
#define FERRY_VECTORS(name, T)                                                \
  struct name##1 { T x; };                                                    \
  FERRY_VECTOR(2 * sizeof(T)) name##2 { T x, y; };                            \
  FERRY_VECTOR(sizeof(T)) name##3 { T x, y, z; };                             \
  FERRY_VECTOR(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  constexpr name##1 make_##name##1(T x) { return {x}; }                       \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }               \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }       \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

FERRY_VECTORS(char, signed char)
FERRY_VECTORS(uchar, unsigned char)
FERRY_VECTORS(short, short)
FERRY_VECTORS(ushort, unsigned short)
FERRY_VECTORS(int, int)
FERRY_VECTORS(uint, unsigned)
FERRY_VECTORS(long, long)
FERRY_VECTORS(ulong, unsigned long)
FERRY_VECTORS(longlong, long long)
FERRY_VECTORS(ulonglong, unsigned long long)
FERRY_VECTORS(float, float)
FERRY_VECTORS(double, double)
#undef FERRY_VECTORS

FERRY_VECTOR(4) dim3 {
  constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : x(across), y(down), z(deep) {}
  constexpr dim3(uint3 sizes) : dim3(sizes.x, sizes.y, sizes.z) {}
  constexpr operator uint3() const { return {x, y, z}; }

  unsigned x, y, z;
};
#undef FERRY_VECTOR
