#pragma once

#include <ferry/detail/loop_call.hpp>
#include <mutex>

#include "module/module.hpp"

namespace ferry::source {

/// Catches a grid or a count that is too large for a container, where the kernel is sure to reach outside it.
class reach_check {
 public:
  /// Throws argument_error. It costs little while the sizes stay the same.
  void operator()(const module::module& code, const detail::loop_call& call, const std::string& kernel);

 private:
  std::mutex mutex_;
  std::vector<std::uint64_t> last_passed_;
};

}  // namespace ferry::source
