#pragma once

// How a template asks the plugin for a loop's module. This is C++17, since unchanged programs include it.

#include <cstddef>
#include <cstdint>

#include <ferry/detail/loop_kind.hpp>

namespace ferry::detail {

/// The indices of a loop nest, outermost first. `first` holds the bits of a signed or an unsigned index.
struct index_box {
  std::size_t rank = 1;
  std::uint64_t first[3] = {0, 0, 0};
  std::uint64_t count[3] = {1, 1, 1};

  std::uint64_t size() const noexcept { return count[0] * count[1] * count[2]; }
};

/// Runs iterations [from, to) of the flattened box on this thread. A reduction leaves their fold in `partial`.
using host_function = void (*)(const void* root, const index_box& box, std::uint64_t from, std::uint64_t to,
                               void* partial);

/// Laid out by the plugin in users' binaries, so it never changes.
struct embedded_module {
  const char* module;
  const void* const* globals;
  host_function without_access_checks;  ///< null where the checks are needed, or there are none
  void* loaded;                         ///< the runtime's
};

/// An offered loop that no device can run has the reason in place of its module. Null for any other loop.
inline const char* refusal_in(const embedded_module& image) noexcept {
  return image.globals == nullptr ? image.module : nullptr;
}

/// The plugin's AST half fills in `description`; its LLVM half replaces the call. Hence no definition. The hooks
/// follow, in the order of their table.
extern "C" embedded_module* ferry_embed_loop(const char* description, const loop_traits* traits, host_function on_host,
                                             ...);

/// `Body` is for the plugin, which looks for constant bounds in the call that the body is passed to. It is void if the
/// loop has no body of the user's.
template <class Loop, class Body = typename Loop::body_type, bool HasHostCode = true>
embedded_module* embed() {
  constexpr loop_kind kind = Loop::traits.kind;
  if constexpr (kind == loop_kind::reduction && !HasHostCode) {
    return ferry_embed_loop("", &Loop::traits, nullptr, &Loop::load, &Loop::combine, &Loop::finish);
  } else if constexpr (!HasHostCode) {
    return ferry_embed_loop("", &Loop::traits, nullptr, &Loop::iterate);
  } else if constexpr (kind == loop_kind::reduction) {
    return ferry_embed_loop("", &Loop::traits, &Loop::on_host, &Loop::load, &Loop::combine, &Loop::finish);
  } else if constexpr (kind == loop_kind::groups) {
    return ferry_embed_loop("", &Loop::traits, &Loop::on_host, &Loop::work_item);
  } else if constexpr (kind == loop_kind::scan) {
    return ferry_embed_loop("", &Loop::traits, nullptr, &Loop::load, &Loop::combine, &Loop::store);
  } else if constexpr (kind == loop_kind::merge_sort) {
    return ferry_embed_loop("", &Loop::traits, nullptr, &Loop::less, &Loop::touch);
  } else if constexpr (kind == loop_kind::merge_walk) {
    return ferry_embed_loop("", &Loop::traits, nullptr, &Loop::less, &Loop::load_left, &Loop::load_right,
                            &Loop::load_split, &Loop::note);
  } else {
    return ferry_embed_loop("", &Loop::traits, &Loop::on_host, &Loop::iterate);
  }
}

}  // namespace ferry::detail
