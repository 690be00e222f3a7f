#include "algorithms/skeletons.hpp"

#include <exception>
#include <ferry/error.hpp>

#include "runtime/launch/host_call.hpp"

namespace ferry::algorithms {

runtime::skeleton_maker skeleton_for(const module::module& code) {
  if (code.skeleton == "scan") return scan_skeleton;
  if (code.skeleton == "sort") return merge_sort_skeleton;
  if (code.skeleton == "radix") return radix_sort_skeleton;
  if (code.has_groups) return loops::groups_skeleton;
  return code.value_size > 0 ? loops::reduce_skeleton : loops::for_each_skeleton;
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
