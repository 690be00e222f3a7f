// One template kernel, for two types and several numbers of steps. Prints how far each is from 1 / sqrt.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include <ferry/ferry.hpp>

template <class Real>
double worst_error(const ferry::kernel& rsqrt) {
  std::vector<Real> in(10000);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = Real(i + 1) / 7;
  std::vector<Real> out(in.size());
  rsqrt(ferry::grid{{in.size()}}, in, out);

  double worst = 0;
  for (std::size_t i = 0; i < in.size(); ++i) worst = std::max(worst, std::abs(out[i] * std::sqrt(double{in[i]}) - 1));
  return worst;
}

int main() {
  const auto program = ferry::program::from_file(KERNELS "/rsqrt.clcpp");
  std::puts("steps  float    double");
  for (int steps = 0; steps <= 4; ++steps) {
    const std::string ending = ", " + std::to_string(steps) + ">";
    std::printf("%5d  %.1e  %.1e\n", steps, worst_error<float>(program.kernel("rsqrt<float" + ending)),
                worst_error<double>(program.kernel("rsqrt<double" + ending)));
  }
}
