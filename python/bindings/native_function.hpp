// The code of a function that ferry.jit compiled: C that runs on the calling thread, and the loops that it offers.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "captures.hpp"
#include "loops.hpp"

namespace ferry::python {

/// As ferry._lowering.code.Needs.
enum class needs : std::uint8_t { nothing, threads, wide_parts, test, proof };

/// What the C compiler made of a translation.
struct native_code {
  using entry = int (*)(std::uint64_t* root, transpile::native_calls* calls);

  /// It needs no GIL.
  explicit native_code(const transpile::native_translation& made);

  std::shared_ptr<void> library;
  entry run;
  entry combine;
  std::vector<std::string> failures;  ///< a message for each check
};

/// A loop's two forms are compiled when they are first needed.
struct launch_site {
  explicit launch_site(transpile::launch_site given) : described(std::move(given)) {}

  const transpile::launch_site described;
  std::mutex compiling;
  std::unique_ptr<source::generated_loop> kernel;
  std::optional<native_code> part;
  std::atomic<double> work_so_far = 0;
  std::atomic<int> refusals = 0;
  std::atomic<std::int64_t> pause = 0;  ///< so many more calls go without trying
};

class native_function {
 public:
  /// `library(site, given)` does the work of a call_library, or returns False.
  native_function(nb::handle assumed, const nb::list& values, nb::handle source, nb::handle library, bool is_fast);
  native_function(const native_function&) = delete;
  native_function& operator=(const native_function&) = delete;

  // These take the GIL if they must translate. They throw build_error, or Python's TranslationError.
  source::generated_loop& kernel_of(launch_site& site);
  const native_code& part_of(launch_site& site);

  python::signature signature;
  nb::object library;
  std::deque<launch_site> sites;
  std::unique_ptr<native_code> code;

 private:
  definitions all_;
};

}  // namespace ferry::python
