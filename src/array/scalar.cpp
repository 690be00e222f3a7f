#include <algorithm>
#include <cmath>
#include <complex>

#include <ferry/nd/scalar.hpp>

namespace ferry::nd {
namespace {

/// Calls `use` with a zero of the type.
template <class Use>
scalar with_type(dtype type, const Use& use) {
  switch (type) {
    case dtype::boolean: return use(false);
    case dtype::int8: return use(std::int8_t{0});
    case dtype::uint8: return use(std::uint8_t{0});
    case dtype::int16: return use(std::int16_t{0});
    case dtype::uint16: return use(std::uint16_t{0});
    case dtype::int32: return use(std::int32_t{0});
    case dtype::uint32: return use(std::uint32_t{0});
    case dtype::int64: return use(std::int64_t{0});
    case dtype::uint64: return use(std::uint64_t{0});
    case dtype::float32: return use(0.0F);
    case dtype::float64: return use(0.0);
    case dtype::complex64: return use(std::complex<float>());
    default: return use(std::complex<double>());
  }
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value != From();
  } else if constexpr (detail::device_complex<From> && !detail::device_complex<To>) {
    return convert<To>(value.real());
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (!(value >= -0x1p63 && value < 0x1p64)) return 0;
    return value < 0 ? static_cast<To>(static_cast<std::int64_t>(value))
                     : static_cast<To>(static_cast<std::uint64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace

scalar scalar::to(dtype type) const noexcept {
  if (type == type_) return *this;
  return with_type(type_, [&](auto value) {
    std::memcpy(static_cast<void*>(&value), data(), sizeof value);
    return with_type(type, [&]<class To>(To /*zero*/) { return scalar(convert<To>(value)); });
  });
}

dtype promote(dtype a, dtype b) noexcept {
  const dtype low = std::min(a, b);
  const dtype high = std::max(a, b);
  if (low == high || low == dtype::boolean) return high;
  if (is_integer(high)) {
    if (is_signed_integer(high) || !is_signed_integer(low)) return high;
    return static_cast<dtype>(high == dtype::uint64 ? static_cast<int>(dtype::float64) : static_cast<int>(high) + 1);
  }
  const bool needs_double = is_integer(low) ? size_of(low) > 2 : low == dtype::float64;
  return !needs_double ? high : is_complex(high) ? dtype::complex128 : dtype::float64;
}

}  // namespace ferry::nd
