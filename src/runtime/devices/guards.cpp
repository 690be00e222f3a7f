#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <ferry/error.hpp>
#include <ferry/guards.hpp>

#include "support/settings.hpp"

namespace ferry {
namespace {

struct shared_guards {
  std::atomic<bool> check;
  std::atomic<double> timeout;
};

shared_guards& current_guards() {
  static shared_guards current{runtime::environment().check, runtime::environment().timeout};
  return current;
}

}  // namespace

guard_settings guards() { return {current_guards().check, current_guards().timeout}; }

void set_guards(const guard_settings& wanted) {
  if (!std::isfinite(wanted.timeout) || wanted.timeout < 0)
    throw argument_error(fmt::format("the timeout is {}; give a number of seconds, or 0 for none", wanted.timeout));
  current_guards().check = wanted.check;
  current_guards().timeout = wanted.timeout;
}

}  // namespace ferry
