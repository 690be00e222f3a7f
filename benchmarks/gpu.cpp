// Ferry on an NVIDIA GPU beside CUB and hand-written CUDA. Usage: benchmark_gpu [DEVICE...]

#include <CL/cl.h>

#include <fstream>
#include <random>

#include "cuda_peers.hpp"
#include "formulas.hpp"
#include "harness.hpp"

namespace {

using harness::compare;
using harness::random_floats;
using harness::require_close;
using harness::waiting_for;

constexpr int large = 1 << 28;

void triad_and_reductions() {
  const std::vector<float> first = random_floats(large, 0, 1, 1);
  const std::vector<float> second = random_floats(large, 0, 1, 2);
  const ferry::vector<float> a(first);
  const ferry::vector<float> b(second);
  ferry::vector<float> c(large);
  const peers::array peer_a(first);
  const peers::array peer_b(second);
  const peers::array<float> peer_c(large);
  float scale = 0.7F;
  compare("triad (CUB)",
          waiting_for([&] { ferry::parallel_for(0, large, [&](int i) { c[i] = a[i] + scale * b[i]; }); }),
          [&] { peers::cub_triad(peer_a.data(), peer_b.data(), peer_c.data(), scale, large); });
  require_close(c.to_host(), peer_c.to_host());

  float ours = 0;
  float theirs = 0;
  const auto element = [&](int i) { return a[i]; };
  compare(
      "sum (CUB)", [&] { ours = ferry::parallel_reduce(0, large, 0.0F, std::plus<>{}, element); },
      [&] { theirs = peers::cub_sum(peer_a.data(), large); });
  require_close({&ours, 1}, {&theirs, 1});
  const auto larger = [](float x, float y) { return std::max(x, y); };
  compare(
      "maximum, operands in order (CUB)", [&] { ours = ferry::parallel_reduce(0, large, 0.0F, larger, element); },
      [&] { theirs = peers::cub_max(peer_a.data(), large); });
  require_close({&ours, 1}, {&theirs, 1});
}

void n_body() {
  int count = 1 << 16;
  const std::vector<float> numbers = random_floats(std::size_t{4} * count, 0, 1, 3);
  std::vector<body> start;
  for (std::size_t k = 0; k < numbers.size(); k += 4) {
    start.push_back({numbers[k], numbers[k + 1], numbers[k + 2], numbers[k + 3]});
  }
  const ferry::vector<body> bodies(start);
  ferry::vector<body> pulls(count);
  const peers::array peer_bodies(start);
  const peers::array<body> peer_pulls(count);
  const auto pull_on = [&](int i) {
    body pull{};
    for (int j = 0; j < count; ++j) attract(bodies[i], bodies[j], pull);
    pulls[i] = pull;
  };
  compare("n-body", waiting_for([&] { ferry::parallel_for(0, count, pull_on); }),
          [&] { peers::n_body(peer_bodies.data(), peer_pulls.data(), count); });
  const auto along_x = [](const std::vector<body>& all) {
    std::vector<float> xs(all.size());
    std::ranges::transform(all, xs.begin(), &body::x);
    return xs;
  };
  require_close(along_x(pulls.to_host()), along_x(peer_pulls.to_host()));
}

void options() {
  constexpr int count = 1 << 26;
  const std::array inputs{random_floats(count, 5, 30, 4), random_floats(count, 1, 100, 5),
                          random_floats(count, 0.25, 10, 6)};
  const ferry::vector<float> spots(inputs[0]);
  const ferry::vector<float> strikes(inputs[1]);
  const ferry::vector<float> years(inputs[2]);
  ferry::vector<float> calls(count);
  ferry::vector<float> puts(count);
  const std::array peer{peers::array(inputs[0]), peers::array(inputs[1]), peers::array(inputs[2]),
                        peers::array<float>(count), peers::array<float>(count)};
  const auto price = [&](int i) { black_scholes(spots[i], strikes[i], years[i], calls[i], puts[i]); };
  compare("Black-Scholes", waiting_for([&] { ferry::parallel_for(0, count, price); }), [&] {
    peers::price_options(peer[0].data(), peer[1].data(), peer[2].data(), peer[3].data(), peer[4].data(), count);
  });
  require_close(calls.to_host(), peer[3].to_host());
  require_close(puts.to_host(), peer[4].to_host());
}

void stencil() {
  int size = 1 << 14;
  const std::vector<float> start = random_floats(large, 0, 1, 7);
  const ferry::vector<float> in(start);
  ferry::vector<float> out(large);
  const peers::array peer_in(start);
  const peers::array<float> peer_out(large);
  const auto average = [&](int row, int column) {
    const int at = (row + 1) * size + column + 1;
    out[at] = 0.2F * (in[at] + in[at - 1] + in[at + 1] + in[at - size] + in[at + size]);
  };
  compare("2-D stencil", waiting_for([&] { ferry::parallel_for(ferry::extent{size - 2, size - 2}, average); }),
          [&] { peers::stencil(peer_in.data(), peer_out.data(), size); });
  require_close(out.to_host(), peer_out.to_host());
}

void sparse_product() {
  constexpr int rows = 1 << 22;
  constexpr int band = 4096;
  std::minstd_rand random(8);
  std::vector<int> row_starts{0};
  std::vector<int> places;
  for (int row = 0; row < rows; ++row) {
    for (auto left = 4 + random() % 25; left > 0; --left) {
      places.push_back(static_cast<int>((row + random() % band) % rows));
    }
    row_starts.push_back(static_cast<int>(places.size()));
  }
  const std::vector<float> entries = random_floats(places.size(), 0, 1, 9);
  const std::vector<float> operand = random_floats(rows, 0, 1, 10);
  const ferry::vector<int> starts(row_starts);
  const ferry::vector<int> columns(places);
  const ferry::vector<float> values(entries);
  const ferry::vector<float> x(operand);
  ferry::vector<float> y(rows);
  const std::array indices{peers::array(row_starts), peers::array(places)};
  const std::array reals{peers::array(entries), peers::array(operand), peers::array<float>(rows)};
  const auto multiply_row = [&](int row) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  };
  compare("sparse product", waiting_for([&] { ferry::parallel_for(0, rows, multiply_row); }), [&] {
    peers::sparse_product(indices[0].data(), indices[1].data(), reals[0].data(), reals[1].data(), reals[2].data(),
                          rows);
  });
  require_close(y.to_host(), reals[2].to_host());
}

double status_in_mebibytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word && word != field;) {
  }
  status >> kibibytes;
  return kibibytes / 1024;
}

/// It comes first, so that the pinned buffers are not yet there when memory is measured.
void host_vector() {
  std::vector<float> tab = random_floats(large, 1e20F, 1e21F, 11);
  std::vector<float> expected = tab;
  // Once its address has gone to CUDA, `tab` no longer stays on the device, so both sides copy it each way.
  const peers::array<float> on_device(tab);
  const auto scale = [&](int count) { ferry::parallel_for(0, count, [&tab](int i) { tab[i] *= 0.7F; }); };
  scale(1);
  peers::copy_scale_copy(expected.data(), on_device.data(), 1);

  std::ofstream("/proc/self/clear_refs") << "5";  // resets the peak
  const double before = status_in_mebibytes("VmRSS:");
  compare(
      "1 GiB std::vector (copy, kernel, copy)", [&] { scale(large); },
      [&] { peers::copy_scale_copy(expected.data(), on_device.data(), large); }, 2);
  std::printf("%-9s extra host memory %.0f MiB\n", ferry::device().id().c_str(),
              status_in_mebibytes("VmHWM:") - before);
  require_close(tab, expected);
}

constexpr int tiny = 256;
constexpr int launches = 1000;

harness::work raw_opencl_launches(cl_command_queue queue, cl_mem values) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context), nullptr);
  const char* source =
      "kernel void scale(global float* v, int n) { int i = get_global_id(0); if (i < n) v[i] *= 0.7f; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  return [queue, values, kernel = clCreateKernel(program, "scale", nullptr)] {
    const std::size_t items = tiny;
    for (int k = 0; k < launches; ++k) {
      clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&values));
      clSetKernelArg(kernel, 1, sizeof tiny, &tiny);
      if (clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr) != CL_SUCCESS) {
        throw std::runtime_error("clEnqueueNDRangeKernel failed");
      }
    }
    clFinish(queue);
  };
}

void tiny_launches() {
  ferry::vector<float> values(tiny, 1.0F);
  const ferry::vector<float> raw_values(tiny, 1.0F);
  const peers::array<float> peer_values(tiny);
  const ferry::device device;
  const harness::work peer = device.id().starts_with("cuda")
                                 ? [&] { peers::launch_tiny(peer_values.data(), tiny, launches); }
                                 : raw_opencl_launches(static_cast<cl_command_queue>(device.native_queue()),
                                                       static_cast<cl_mem>(raw_values.native_handle()));
  compare("1000 queued launches (raw driver)", waiting_for([&] {
            for (int k = 0; k < launches; ++k) ferry::parallel_for(0, tiny, [&](int i) { values[i] *= 0.7F; });
          }),
          peer);
}

}  // namespace

int main(int count, char** arguments) {
  return harness::run({arguments, static_cast<std::size_t>(count)}, {"cuda", "opencl"}, [] {
    for (const auto benchmark :
         {host_vector, triad_and_reductions, n_body, options, stencil, sparse_product, tiny_launches})
      benchmark();
  });
}
