#pragma once

// The arithmetic that Ferry's loops and the hand-written kernels share, so that only the way it is run differs.

#include <cmath>

#ifdef __CUDACC__
#define SHARED __host__ __device__ inline
#else
#define SHARED inline
#endif

struct alignas(16) body {
  float x, y, z, mass;
};

SHARED void attract(const body& self, const body& other, body& pull) {
  const float dx = other.x - self.x;
  const float dy = other.y - self.y;
  const float dz = other.z - self.z;
  const float inverse = 1.0F / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01F);
  const float strength = other.mass * inverse * inverse * inverse;
  pull.x += dx * strength;
  pull.y += dy * strength;
  pull.z += dz * strength;
}

SHARED void black_scholes(float spot, float strike, float years, float& call, float& put) {
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
  const float spread = volatility * std::sqrt(years);
  const float d1 = (std::log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
  const float n1 = 0.5F * std::erfc(-0.70710678F * d1);
  const float n2 = 0.5F * std::erfc(-0.70710678F * (d1 - spread));
  const float discounted = strike * std::exp(-rate * years);
  call = spot * n1 - discounted * n2;
  put = discounted * (1 - n2) - spot * (1 - n1);
}
