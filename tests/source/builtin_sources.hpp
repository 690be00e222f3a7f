#pragma once

// Kernels that are both OpenCL C and C++ for OpenCL, and use the builtins.

#include <string>
#include <vector>

struct builtin_kernel {
  std::string type;  ///< of x, y and z
  std::string result;
  std::vector<std::string> expressions;

  std::string source() const {
    std::string text = "#define T " + type + "\n#define R " + result + R"(
      #define SUM(v) (v).x + (v).y
      kernel void k(global T* in, global R* out) {
        size_t i = get_global_id(0);
        T x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2], t;
        int4 n;
        ushort stored[8] __attribute__((aligned(16))) = {0};
        half* h = (half*)stored;
        out += i * )" + std::to_string(expressions.size()) +
                       ";\n";
    for (const std::string& expression : expressions) text += "*out++ = (" + expression + ");\n";
    return text + "}";
  }
};

inline std::vector<std::string> calls(std::initializer_list<const char*> names, const std::string& before,
                                      const std::string& after) {
  std::vector<std::string> made;
  for (const char* name : names) made.push_back(std::string(before).append(name).append(after));
  return made;
}

inline std::vector<std::string> joined(std::initializer_list<std::vector<std::string>> lists) {
  std::vector<std::string> all;
  for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

inline builtin_kernel real_builtins(const std::string& type) {
  return {type, type,
          joined({calls({"acos", "acosh",   "acospi", "asin",  "asinh",  "asinpi",  "atan",   "atanh",    "atanpi",
                         "cbrt", "ceil",    "cos",    "cosh",  "cospi",  "degrees", "erf",    "erfc",     "exp",
                         "exp2", "exp10",   "expm1",  "fabs",  "floor",  "log",     "log2",   "log10",    "log1p",
                         "logb", "radians", "rint",   "round", "rsqrt",  "sign",    "sin",    "sinh",     "sinpi",
                         "sqrt", "tan",     "tanh",   "tanpi", "tgamma", "trunc",   "length", "normalize"},
                        "", "(x)"),
                  calls({"atan2", "atan2pi", "copysign", "fdim", "fmax", "fmin", "fmod", "hypot", "max", "maxmag",
                         "min", "minmag", "nextafter", "pow", "powr", "remainder", "step", "dot", "distance"},
                        "", "(x, y)"),
                  calls({"fma", "mad", "mix"}, "", "(x, y, z)"),
                  {"clamp(x, -fabs(y), fabs(z))", "fract(x, &t)", "t", "modf(x, &t)", "t", "sincos(x, &t)", "t",
                   "lgamma(fabs(x))"}})};
}

inline builtin_kernel float_vector_builtins() {
  return {"float4", "float4",
          joined({calls({"cos", "exp", "exp2", "exp10", "sin"}, "native_", "(x)"),
                  calls({"log", "log2", "log10", "recip", "rsqrt", "sqrt"}, "native_", "(fabs(x))"),
                  calls({"isequal", "isnotequal", "isgreater", "isgreaterequal", "isless", "islessequal",
                         "islessgreater", "isordered", "isunordered"},
                        "convert_float4(", "(sqrt(x), y))"),
                  calls({"isfinite", "isinf", "isnan", "isnormal"}, "convert_float4(", "(log(trunc(x))))"),
                  calls({"signbit"}, "convert_float4(", "(trunc(x)))"),  // A NaN may have either sign.
                  {"half_divide(x, y)",
                   "cross(x, y)",
                   "smoothstep(-fabs(y), fabs(z), x)",
                   "dot(x.xyz, y.zyx)",
                   "fast_length(x)",
                   "fast_distance(x, y)",
                   "fast_normalize(x)",
                   "length(x * 1e30f) * 1e-30f",
                   "fmax(x, 0.5f)",
                   "mix(x, y, 0.25f)",
                   "frexp(x, &n)",
                   "convert_float4(n)",
                   "ldexp(x, n)",
                   "ldexp(x, 3)",
                   "convert_float4(ilogb(x))",
                   "pown(x, n)",
                   "rootn(x, 3)",
                   "remquo(x, y, &n)",
                   "convert_float4(n % 8)",
                   "select(x, y, x < z)",
                   "select(x.x, y.x, isless(x.x, z.x))",
                   "bitselect(x, y, -0.0f)",
                   "any(x < y)",
                   "all(x < y)",
                   "shuffle(x, as_uint4(y))",
                   "shuffle2(x, y, as_uint4(z))",
                   "SUM(vload3(1, (global float*)in))",
                   "(float8)(x, y).odd",
                   "x < y ? y : z"}})};
}

inline builtin_kernel integer_builtins(const std::string& lane) {
  const std::string type = lane + "2";
  const std::string as = "as_" + type + "(";
  return {type, type,
          joined({calls({"abs", "clz", "popcount"}, as, "(x))"),
                  calls({"abs_diff", "add_sat", "sub_sat", "hadd", "rhadd", "max", "min", "mul_hi", "rotate"}, as,
                        "(x, y))"),
                  calls({"mad_hi", "bitselect", "select"}, "", "(x, y, z)"),
                  // NVIDIA's own mad_sat does not saturate every product of longs, so these stay within range.
                  {"clamp(x, min(y, z), max(y, z))", lane == "long"
                                                         ? "mad_sat(x >> (T)32 | (T)1, y >> (T)32 | (T)1, z >> (T)1)"
                                                         : "mad_sat(x | (T)1, y | (T)1, z)"},
                  calls({"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"},
                        "convert_" + type + "(convert_", "2_sat(x))"),
                  calls({"", "_rte", "_rtz", "_rtp", "_rtn"}, "convert_" + type + "_sat(convert_float2", "(x))")})};
}

inline builtin_kernel conversion_builtins() {
  const auto modes = {"", "_rte", "_rtz", "_rtp", "_rtn"};
  return {"float4", "int4",
          joined({calls(modes, "convert_int4", "(x)"),
                  calls(modes, "convert_int4_sat", "(x * 1e9f)"),
                  calls(modes, "convert_int4(convert_uchar4_sat", "(x * 99))"),
                  calls(modes, "as_int4(convert_float4", "(convert_double4(x) * 1.1))"),
                  calls(modes, "vstore_half4", "(ldexp(x, as_int4(y) % 28), 1, h), convert_int4(vload4(1, stored))"),
                  {"as_int4(vload_half4(1, h))",
                   "vstorea_half3(x.xyz, 1, h), as_int4((float4)(vloada_half3(1, h), vload_half(4, h)))",
                   "upsample(as_short8(x).lo, as_ushort8(y).hi)",
                   "mad24(convert_int4(x * 99), convert_int4(y * 99), as_int4(z) >> 2)"}})};
}

inline std::vector<builtin_kernel> all_builtin_kernels() {
  return {real_builtins("float"),   real_builtins("double2"),   float_vector_builtins(), conversion_builtins(),
          integer_builtins("char"), integer_builtins("ushort"), integer_builtins("int"), integer_builtins("uint"),
          integer_builtins("long"), integer_builtins("ulong")};
}

inline constexpr const char* group_builtins = R"(
  kernel void k(global int* in, global int* out, global int* counters) {
    local int near[64], seen;
    if (get_local_id(0) == 0) seen = 0;
    event_t copied = async_work_group_strided_copy(near, in + get_group_id(0), 64, 2, 0);
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    int x = near[63 - get_local_id(0)];
    atomic_add(&seen, x);
    atomic_inc(counters), atomic_dec(counters + 1), atomic_sub(counters + 2, x), atomic_min(counters + 3, x);
    atomic_max((global uint*)counters + 4, x), atomic_and(counters + 5, x | 99), atomic_or(counters + 6, x & 99);
    atomic_xor(counters + 7, x), atomic_xchg(counters + 8, 5), atomic_cmpxchg(counters + 9, 9, 1);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    near[get_local_id(0)] += seen;
    barrier(CLK_LOCAL_MEM_FENCE);
    copied = async_work_group_copy(out + 64 * get_group_id(0), near, 64, 0);
    wait_group_events(1, &copied);
  })";
