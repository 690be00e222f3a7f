// What the program hands to all of the process, or to the next program: the environment, the locale and the arguments.
// These are small allocations, which the kernel or a driver's thread reads through a list of pointers.

#include "heap/wrappers/environment.hpp"

#include <limits.h>
#include <spawn.h>
#include <unistd.h>

#include <atomic>
#include <locale>
#include <span>

#include "heap/hooks.hpp"

namespace ferry::heap {
namespace {

FERRY_NEXT(clearenv);
FERRY_NEXT(putenv);
FERRY_NEXT(setenv);
FERRY_NEXT(unsetenv);
constinit next_function next_global_locale("_ZNSt6locale6globalERKS_");

/// This is a process and not a flag, since a forked child lacks the thread that would release the hold.
constinit std::atomic<pid_t> environment_holder = 0;
constinit std::atomic<int> environment_changes = 0;

/// Waits for a hold to end, since glibc frees the old list of variables even while another thread's getenv reads it.
/// A change counts itself before it looks for a holder, and a holder does the converse, so one always sees the other.
int change_environment(const auto& change) {
  // The wait has a limit, since the caller may have a lock that the holder needs, as a library's constructor has.
  constexpr int most_milliseconds = 3000;
  const auto must_wait = [] {
    return library_scopes == 0 && environment_holder != 0 && environment_holder == getpid();
  };
  ++environment_changes;
  for (int waited = 0; must_wait(); ++waited) {
    if (waited == most_milliseconds) release_environment();
    usleep(1000);
  }
  const int result = change();
  --environment_changes;
  return result;
}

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

bool hold_environment() noexcept {
  environment_holder = getpid();
  if (environment_changes == 0) return true;
  release_environment();
  return false;
}

void release_environment() noexcept { environment_holder = 0; }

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
  return change_environment([&] { return next_putenv.as<int(word)>()(text); });
}

FERRY_WRAPPER(int, setenv, word name, word value, int overwrites) {
  return change_environment([&] { return next_setenv.as<int(word, word, int)>()(name, value, overwrites); });
}

FERRY_WRAPPER(int, unsetenv, word name) {
  return change_environment([&] { return next_unsetenv.as<int(word)>()(name); });
}

FERRY_WRAPPER(int, clearenv, void) { return change_environment(next_clearenv.as<int()>()); }

/// std::locale::global. Each stream that any thread opens from now on counts a reference, and looks at the facets.
[[gnu::visibility("default")]] std::locale set_global_locale(const std::locale&) __asm__("_ZNSt6locale6globalERKS_");
std::locale set_global_locale(const std::locale& wanted) {
  const locale_contents* contents = *pointer_to<const locale_contents*>(address_of(&wanted));
  escape_if_large(address_of(contents));
  for (const word facet : std::span(contents->facets, contents->count)) escape_if_large(facet);
  return next_global_locale.as<std::locale(const std::locale&)>()(wanted);
}

}  // namespace ferry::heap
