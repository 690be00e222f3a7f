#include "algorithms/skeletons.hpp"

#include <exception>
#include <ferry/error.hpp>
#include <stdexcept>

#include "runtime/launch/host_call.hpp"

namespace ferry::algorithms {

runtime::skeleton_maker skeleton_for(const module::module& code) {
  switch (code.kind) {
    case module::loop_kind::for_each: return loops::for_each_skeleton;
    case module::loop_kind::reduction: return loops::reduce_skeleton;
    case module::loop_kind::groups: return loops::groups_skeleton;
    case module::loop_kind::scan: return scan_skeleton;
    case module::loop_kind::merge_sort: return merge_sort_skeleton;
    case module::loop_kind::radix_sort: return radix_sort_skeleton;
    case module::loop_kind::merge_walk: return merge_walk_skeleton;
  }
  throw std::logic_error("a loop is of no known kind");
}

bool ran_natively(const runtime::bound_call& bound, const runtime::device_state& device, void* result) {
  if (!bound.is_native_on(device)) return false;
  std::exception_ptr no_room;  // for the spare arrays, which is no failure of the user's callable
  runtime::run_on_host(bound, [&](detail::host_function all) {
    try {
      bound.run_natively(all, 0, bound.call().box.size(), result);
    } catch (const out_of_memory&) {
      no_room = std::current_exception();
    } catch (const std::bad_alloc&) {
      no_room = std::current_exception();
    }
  });
  if (no_room) std::rethrow_exception(no_room);
  return true;
}

}  // namespace ferry::algorithms
