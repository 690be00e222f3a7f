// Each language of kernels on the other driver of one NVIDIA GPU, beside the same text under its own compiler. Usage,
// from the repository's root: benchmark_languages

#include <array>

#include "harness.hpp"

namespace peers {

/// Queues a kernel of languages.cu, as nvcc built it.
void run_original(int number, void* stream, void* in, void* out);

}  // namespace peers

namespace {

constexpr std::size_t count = std::size_t{4096} * 4096;
constexpr std::array names{"square", "shares", "blur"};

/// The operands on one device.
struct side {
  side(const char* selector, const std::vector<float>& values) : on(selector), in(values, on), out(values, on) {}

  harness::work run(const char* file, const char* name) {
    return [this, kernel = ferry::program::from_file(file).kernel(name)] {
      kernel(on, ferry::grid{{count}, {256}}, in, out);
      ferry::synchronize(on);
    };
  }

  ferry::device on;
  ferry::vector<float> in;
  ferry::vector<float> out;
};

void compare_languages() {
  const std::vector<float> values = harness::random_floats(count, 0.5F, 1, 1);
  side cuda("cuda", values);
  side opencl("opencl", values);
  for (int k = 0; k < std::ssize(names); ++k) {
    const std::string name = names[k];
    harness::compare(name + ": OpenCL C on CUDA", cuda.run("benchmarks/languages.cl", names[k]),
                     opencl.run("benchmarks/languages.cl", names[k]));
    harness::require_close(cuda.out.to_host(), opencl.out.to_host());
    const harness::work original = [&, in = cuda.in.native_handle(), out = cuda.out.native_handle()] {
      peers::run_original(k, cuda.on.native_queue(), in, out);
      ferry::synchronize(cuda.on);
    };
    harness::compare(name + ": CUDA C++ on OpenCL", opencl.run("benchmarks/languages.cu", names[k]), original);
    harness::require_close(opencl.out.to_host(), cuda.out.to_host());
  }
}

}  // namespace

int main() { return harness::run({}, {"cuda"}, compare_languages); }
