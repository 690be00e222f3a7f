#include "transpile/names.hpp"

#include <fmt/format.h>

namespace ferry::transpile {
namespace {

constexpr std::string_view c_keywords =
    "alignas alignof and_eq asm auto bitand bitor bool case catch char char16_t char32_t char8_t co_await co_return "
    "co_yield compl concept const const_cast consteval constexpr constinit decltype default delete do double "
    "dynamic_cast enum explicit export extern false float friend goto inline int long mutable namespace new "
    "noexcept not_eq nullptr operator or_eq private protected public register reinterpret_cast requires restrict "
    "short signed sizeof static static_assert static_cast struct switch template this thread_local throw true "
    "typedef typeid typename typeof union unsigned using virtual void volatile wchar_t xor xor_eq constant generic "
    "half kernel local pipe read_only read_write write_only uchar uint ulong ushort size_t ptrdiff_t intptr_t "
    "uintptr_t event_t sampler_t image1d_t image2d_t image3d_t vec_step complex imaginary quad uniform ferry errno "
    "linux unix stdin stdout stderr EOF NULL NAN INFINITY HUGE_VAL MAXFLOAT BUFSIZ FILE";

constexpr std::string_view math_functions =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim "
    "floor fma fmax fmin fmod frexp hypot ilogb isfinite isinf isnan isnormal ldexp lgamma log log10 log1p log2 "
    "logb lrint lround modf nan nearbyint nextafter pow remainder remquo rint round scalbn signbit sin sinh sqrt "
    "tan tanh tgamma trunc";

constexpr std::string_view other_functions =
    "all any barrier bitselect clamp clz cross degrees distance dot fract hadd length mad mad24 max min mix mul24 "
    "normalize popcount pown powr prefetch radians rhadd rootn rotate rsqrt select shuffle sign sincos smoothstep "
    "step upsample div drem finite gamma getc index j0 j1 jn labs longjmp main putc qsort random remove rename "
    "rewind setjmp significand system y0 y1 yn";

constexpr std::string_view javascript_keywords =
    "arguments await case catch const debugger default delete do enum eval export extends false function implements "
    "instanceof interface let new null package private protected public static super switch this throw true typeof "
    "undefined var void Array BigInt Error Infinity JSON Math NaN Number Object String";

bool looks_like_a_macro(std::string_view name) {
  for (const char* start : {"M_", "FLT_", "DBL_", "FP_", "CL_", "CLK_", "cl_", "FERRY_"}) {
    if (name.starts_with(start)) return true;
  }
  const std::size_t split = name.find('_');
  return split != std::string_view::npos && is_among(name.substr(split), "_MAX _MIN _BIT") &&
         is_among(name.substr(0, split), "CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG RAND SIZE");
}

}  // namespace

bool is_among(std::string_view word, std::string_view list) {
  return fmt::format(" {} ", list).find(fmt::format(" {} ", word)) != std::string::npos;
}

std::string_view lane_type_of(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const bool is_vector = is_among(name.substr(stem.size()), "2 3 4 8 16") &&
                         is_among(stem, "bool char uchar short ushort int uint long ulong half float double");
  return is_vector ? stem : "";
}

std::string_view header_of(std::string_view function) {
  const bool is_for_floats =
      function.ends_with('f') && is_among(function.substr(0, function.size() - 1), math_functions);
  if (is_for_floats || is_among(function, math_functions)) return "math.h";
  if (is_among(function, "fflush fprintf getchar printf putchar puts snprintf sprintf")) return "stdio.h";
  if (is_among(function, "abort abs atof atoi calloc exit free malloc rand realloc srand")) return "stdlib.h";
  return is_among(function, "memcmp memcpy memmove memset strcmp strcpy strlen") ? "string.h" : "";
}

std::string c_name(std::string_view name, bool of_function) {
  if (const std::size_t mark = name.find('#'); mark != std::string_view::npos)
    return c_name(fmt::format("{}_{}", name.substr(0, mark), name.substr(mark + 1)), of_function);
  std::string plain;
  for (const char letter : name) {
    plain += static_cast<unsigned char>(letter) < 0x80 ? std::string(1, letter)
                                                       : fmt::format("x{:02x}", static_cast<unsigned char>(letter));
  }
  const bool is_the_compilers =
      name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
  if (is_the_compilers || name.starts_with("py_") || name.starts_with("ferry_")) return "own_" + plain;
  const bool is_reserved = is_among(name, c_keywords) || !lane_type_of(name).empty() || looks_like_a_macro(name) ||
                           !header_of(name).empty() || (of_function && is_among(name, other_functions));
  return is_reserved ? plain + '_' : plain;
}

std::string javascript_name(std::string_view name) {
  return std::string(name) + (is_among(name, javascript_keywords) || name.starts_with("py_") ? "$" : "");
}

std::string add_unique(std::set<std::string>& taken, const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(name).second; ++number)
    name = fmt::format("{}{}{}", wanted, wanted.ends_with('_') ? "" : "_", number);
  return name;
}

}  // namespace ferry::transpile
