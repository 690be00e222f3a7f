#pragma once

// Reads a module's sources and scalars from the live closure.

#include <cstddef>
#include <cstdint>
#include <ferry/detail/loop_call.hpp>
#include <span>
#include <vector>

#include "module/module.hpp"

namespace ferry::runtime {

class storage;

/// A module's sources and scalars, as they are in one call's live closure.
class binding {
 public:
  struct location {
    std::byte* address = nullptr;  ///< null behind a null pointer or an empty optional
    std::int64_t bytes = 0;        ///< module::none for a raw pointer
    storage* vector = nullptr;
    bool may_dangle = false;  ///< a raw pointer lies on the way to it, and the body may never follow that
  };

  binding(const module::module& code, const detail::loop_call& call);

  const location& operator[](int source) const { return sources_[source]; }
  std::span<const std::uint64_t> scalars() const { return scalars_; }

  /// Says that a source's bytes are elsewhere, or in a storage.
  void relocate(const module::module& code, int source, const location& now);

 private:
  location locate(const module::source& path, const detail::loop_call& call) const;
  std::uint64_t evaluate(const module::module& code, const module::scalar& wanted) const;

  std::vector<location> sources_;
  std::vector<std::uint64_t> scalars_;
};

}  // namespace ferry::runtime
