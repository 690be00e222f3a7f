// What the program hands to all of the process, or to the next program: the environment, the locale and the arguments.
// These are small allocations, which the kernel or a driver's thread reads through a list of pointers.

#include <limits.h>
#include <spawn.h>
#include <unistd.h>

#include <locale>
#include <span>

#include "heap/hooks.hpp"

namespace ferry::heap {
namespace {

FERRY_NEXT(putenv);
constinit next_function next_global_locale("_ZNSt6locale6globalERKS_");

/// A child of vfork may have reset the handler of faults, so nothing is read before it is open.
void escape_texts(word list) {
  constexpr std::size_t longest_argument = std::size_t{128} << 10;
  for (; list != 0; list += sizeof(word)) {
    escape_for_reading(list, sizeof(word));
    const word text = *pointer_to<word>(list);
    if (text == 0) return;
    escape_for_reading(text, longest_argument);
  }
}

void before_starting(word path, word arguments, word variables = address_of(static_cast<void*>(environ))) {
  if (attached_hooks.load() == nullptr) return;
  escape_for_reading(path, PATH_MAX);
  escape_texts(arguments);
  escape_texts(variables);
}

/// The child reads these with all signals blocked.
void before_spawning(word actions, word attributes) {
  escape_for_reading(actions, sizeof(posix_spawn_file_actions_t));
  escape_for_reading(attributes, sizeof(posix_spawnattr_t));
}

/// The start of what a std::locale points to, which is part of libstdc++'s ABI.
struct locale_contents {
  int references;
  const word* facets;
  std::size_t count;
};

}  // namespace

/// Only posix_spawn and posix_spawnp have that version.
#define FERRY_WRAP_START(name, ...)                                                     \
  FERRY_NEXT(name, "GLIBC_2.15");                                                       \
  FERRY_WRAPPER(int, name, word a, word b, word c, word d, word e, word f) {            \
    __VA_ARGS__;                                                                        \
    return next_##name.as<int(word, word, word, word, word, word)>()(a, b, c, d, e, f); \
  }

FERRY_WRAP_START(execv, before_starting(a, b))
FERRY_WRAP_START(execvp, before_starting(a, b))
FERRY_WRAP_START(execve, before_starting(a, b, c))
FERRY_WRAP_START(execvpe, before_starting(a, b, c))
FERRY_WRAP_START(execveat, before_starting(b, c, d))
FERRY_WRAP_START(fexecve, before_starting(0, b, c))
FERRY_WRAP_START(posix_spawn, before_starting(b, e, f), before_spawning(c, d))
FERRY_WRAP_START(posix_spawnp, before_starting(b, e, f), before_spawning(c, d))

FERRY_WRAPPER(int, putenv, word text) {
  escape_if_large(text);
  return next_putenv.as<int(word)>()(text);
}

/// std::locale::global. Each stream that any thread opens from now on counts a reference, and looks at the facets.
[[gnu::visibility("default")]] std::locale set_global_locale(const std::locale&) __asm__("_ZNSt6locale6globalERKS_");
std::locale set_global_locale(const std::locale& wanted) {
  const locale_contents* contents = *pointer_to<const locale_contents*>(address_of(&wanted));
  escape_if_large(address_of(contents));
  for (const word facet : std::span(contents->facets, contents->count)) escape_if_large(facet);
  return next_global_locale.as<std::locale(const std::locale&)>()(wanted);
}

}  // namespace ferry::heap
