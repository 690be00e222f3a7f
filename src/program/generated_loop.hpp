#pragma once

// A loop whose C++ a translator wrote. Its checks cost nothing where they cannot fail.
//
// The text starts its root with FERRY_PROBE_SLOT, and writes check k as `if (FERRY_IS_CHECKED(k) && ...)
// FERRY_FAIL(k)`. FERRY_KEEP(k) says that a check is needed though it passes, as one that wraps a negative index is.
// The text is first compiled as a probe, in which these are stores to elements 2k + 1 and 2k of an array. The probe
// never runs: its footprints say which checks a call needs, and the kernel for that call has only those.
//
// A local array whose size only the call knows has FERRY_ROOM_k elements, and says FERRY_NEED_ROOM(k, size,
// FERRY_ROOM_k). In the probe that is a store far along the same array, whose footprint bounds the size.

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ferry/detail/loop_call.hpp>

#include "module/compile_request.hpp"
#include "module/module.hpp"

namespace ferry::source {

class generated_loop {
 public:
  /// The root's first words are the probe's, and `run` fills them. The last is `share`: 2^62 over the iterations.
  static constexpr std::size_t probe_words = 4;

  struct checks {
    std::vector<std::string> failures;  ///< a message for each
    std::vector<std::size_t> rooms;     ///< those that guard a local array
    /// The caller can run the loop itself. So a call throws argument_error if a local array might not fit.
    bool has_other_way = false;
  };

  /// Throws build_error.
  generated_loop(std::string text, module::loop_root root, checks given);

  /// A reduction leaves its value in `result`; a loop that can fail is not left queued.
  void run(const device* target, std::span<std::uint64_t> root, const detail::index_box& box, void* result);

  /// Whether iterations may update one element, so that only `run` gets it right. It throws as a call's dependence
  /// test does, and runs nothing.
  bool has_shared_updates(std::span<std::uint64_t> root, const detail::index_box& box);
  /// Whether an iteration makes arrays whose sizes are not literals. A GPU cannot spread the inner loops of such a
  /// body.
  bool has_local_arrays() const { return !checks_.rooms.empty(); }

 private:
  struct variant {
    friend auto operator<=>(const variant&, const variant&) = default;

    std::string checked;              ///< a 1 for each check that is wanted
    std::vector<std::int64_t> rooms;  ///< in the order of checks::rooms
  };

  /// Without a variant, this makes the probe.
  module::module compile(const variant* wanted) const;
  variant variant_for(const detail::loop_call& call, std::span<const std::uint64_t> scalars, bool will_run) const;
  detail::embedded_module* image_for(const detail::loop_call& call, bool will_run);

  std::string text_;
  module::loop_root root_;
  checks checks_;
  module::module probe_;
  std::vector<int> deciding_scalars_;  ///< those of the probe that its guards read

  std::mutex mutex_;
  std::map<variant, std::shared_ptr<detail::embedded_module>> images_;
  std::vector<std::uint64_t> last_question_;
  detail::embedded_module* last_image_ = nullptr;
};

}  // namespace ferry::source
