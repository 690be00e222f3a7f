#include "algorithms/skeletons.hpp"

namespace ferry::algorithms {

runtime::skeleton_maker skeleton_for(const module::module& code) {
  if (code.skeleton == "scan") return scan_skeleton;
  if (code.skeleton == "sort") return merge_sort_skeleton;
  if (code.skeleton == "radix") return radix_sort_skeleton;
  if (code.has_groups) return groups_skeleton;
  return code.value_size > 0 ? reduce_skeleton : for_each_skeleton;
}

}  // namespace ferry::algorithms
