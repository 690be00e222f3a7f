#include "module/hooks.hpp"

#include <stdexcept>

namespace ferry::module {

std::span<const hook_kind> hooks_of(loop_kind kind) {
  using enum hook_kind;
  static constexpr hook_kind of_for_each[] = {iterate};
  static constexpr hook_kind of_reduction[] = {load, combine, finish};
  static constexpr hook_kind of_groups[] = {work_item};
  static constexpr hook_kind of_scan[] = {scan_load, combine, store};
  static constexpr hook_kind of_merge_sort[] = {less, touch};
  static constexpr hook_kind of_radix_sort[] = {touch};
  static constexpr hook_kind of_merge_walk[] = {less, load_left, load_right, load_split, note};
  switch (kind) {
    case loop_kind::for_each: return of_for_each;
    case loop_kind::reduction: return of_reduction;
    case loop_kind::groups: return of_groups;
    case loop_kind::scan: return of_scan;
    case loop_kind::merge_sort: return of_merge_sort;
    case loop_kind::radix_sort: return of_radix_sort;
    case loop_kind::merge_walk: return of_merge_walk;
  }
  throw std::logic_error("a loop is of no known kind");
}

hook_signature signature_of(hook_kind hook) {
  switch (hook) {
    case hook_kind::iterate: return {.name = "iterate", .takes_indices = true};
    case hook_kind::load: return {.name = "load", .takes_indices = true, .pointers = 1};
    case hook_kind::combine: return {.name = "combine", .pointers = 2};
    case hook_kind::finish: return {.name = "finish", .pointers = 1};
    case hook_kind::work_item: return {.name = "work_item", .takes_indices = true, .pointers = 1};
    case hook_kind::scan_load: return {.name = "load", .takes_indices = true, .pointers = 3};
    case hook_kind::store: return {.name = "store", .takes_indices = true, .pointers = 4, .counts = 1};
    case hook_kind::less: return {.name = "less", .pointers = 3};
    case hook_kind::touch: return {.name = "touch", .takes_indices = true};
    case hook_kind::load_left: return {.name = "load_left", .takes_indices = true, .pointers = 1};
    case hook_kind::load_right: return {.name = "load_right", .takes_indices = true, .pointers = 1};
    case hook_kind::load_split: return {.name = "load_split", .takes_indices = true, .pointers = 1};
    case hook_kind::note: return {.name = "note", .takes_indices = true, .pointers = 1, .counts = 1};
  }
  throw std::logic_error("a hook is of no known kind");
}

bool runs_for_each_index(hook_kind hook, const loop_traits& loop) {
  if (loop.kind == loop_kind::merge_walk) return false;
  if (hook == hook_kind::store) return !loop.scan.packs;
  // A sort moves its elements itself, and `touch` is there only to list them as accesses.
  return hook != hook_kind::touch && signature_of(hook).takes_indices;
}

}  // namespace ferry::module
