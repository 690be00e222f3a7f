#include <cstdint>
#include <cstdio>
#include <cstring>

#include "shared.hpp"

namespace {

constexpr std::array<float, 4> weights{1, 2, 3, 4};
char small[] = "small";
int single;

}  // namespace

int main() {
  print_listing("inline", &in_both_files);
  print_listing("constant", &weights);
  print_listing("single", &single);
  std::printf("%d\n", static_cast<int>(reinterpret_cast<std::uintptr_t>(large.data()) % 4096));

  char* quiet = strdup("quiet");
  widget* volatile unknown = new widget(quiet);
  void (*volatile call)(char*) = built;
  built(quiet);
  call(quiet);
  unknown->take(quiet);
  std::fwrite(quiet, 1, 0, stdout);
  char on_stack[] = "stack";
  foreign(on_stack);
  foreign(small);

  foreign(strdup("direct"));
  call = foreign;
  call(strdup("indirect"));
  foreign(std::strcpy(large.data(), "large"));
  print_listing("large", &large);
}
