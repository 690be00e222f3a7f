// Random numbers inside a kernel. Each element has its own stream of the library's generator.
#include <numbers>

#include <ferry/detail/philox.hpp>

#include "operations.hpp"

namespace ferry::ocl::arrayfun {
namespace {

/// Lets the generator's generic code run on an array.
struct bits {
  nd::array x;
};

template <class To>
bits cast(bits given) {
  return {nd::cast(std::move(given.x), dtype_of<To>)};
}
bits operator^(const bits& a, const bits& b) { return {a.x ^ b.x}; }
template <class T, T Value>
bits operator>>(const bits& a, std::integral_constant<T, Value> /*count*/) {
  return {a.x >> Value};
}
template <class T, T Value>
bits operator*(const bits& a, std::integral_constant<T, Value> /*factor*/) {
  return {a.x * Value};
}
template <class T, T Value>
bits operator+(const bits& a, std::integral_constant<T, Value> /*term*/) {
  return {a.x + Value};
}

/// As in Octave, it is neither 0 nor 1.
nd::array open_uniform(dtype type, const bits& high, const bits& low) {
  if (type == dtype::float32) return (nd::cast(high.x >> 9, type) + 0.5) * 0x1p-23;
  return (nd::cast(high.x, type) * 0x1p20 + nd::cast(low.x >> 12, type) + 0.5) * 0x1p-52;
}

}  // namespace

nd::array draw(bool is_normal, dtype type, const nd::array& seed, const nd::array& stream, const nd::array& count) {
  const auto words = detail::philox_block<const bits&>(bits{seed}, bits{stream}, bits{count});
  nd::array uniform = open_uniform(type, words[0], words[1]);
  if (!is_normal) return uniform;
  return nd::sqrt(-2 * nd::log(uniform)) * nd::cos(2 * std::numbers::pi * open_uniform(type, words[2], words[3]));
}

}  // namespace ferry::ocl::arrayfun
