// A path tracer in ordinary C++: virtual calls, smart pointers and recursion, in several files. Its one parallel loop
// is in render.cpp.

#include <charconv>
#include <chrono>
#include <cstdio>
#include <exception>
#include <ferry/ferry.hpp>
#include <string_view>

#include "png.hpp"
#include "render.hpp"
#include "scene.hpp"

namespace {

/// Gives 0 for anything but a whole number.
int number_in(std::string_view word) {
  int number = 0;
  return std::from_chars(word.begin(), word.end(), number).ptr == word.end() ? number : 0;
}

}  // namespace

int main(int count, char** arguments) try {
  const char* path = count > 1 ? arguments[1] : "path_tracer.png";
  const int width = count > 2 ? number_in(arguments[2]) : 1280;
  const int samples = count > 3 ? number_in(arguments[3]) : 64;
  if (count > 4 || path[0] == '-' || width < 2 || width > 16384 || samples < 1) {
    std::fputs("Usage: path_tracer [FILE.png [WIDTH, from 2 to 16384 [SAMPLES for each pixel]]]\n", stderr);
    return 2;
  }

  const tracer::scene world = tracer::make_scene();
  tracer::picture image(width, width * 9 / 16);
  const auto start = std::chrono::steady_clock::now();
  tracer::render(world, samples, image);
  ferry::synchronize();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  tracer::write_png(image, path);
  std::printf("%s: %d x %d pixels of %d samples in %.2f s, written to %s\n", ferry::device().id().c_str(), image.width,
              image.height, samples, time.count(), path);
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
