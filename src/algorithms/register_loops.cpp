// The functions that the plugin has each executable and library call as it is loaded and unloaded. They are in this
// layer since it is the first that knows every skeleton.

#include "algorithms/skeletons.hpp"
#include "runtime/call/listed_loops.hpp"

extern "C" void ferry_register_loops(ferry::detail::embedded_module* const* begin,
                                     ferry::detail::embedded_module* const* end) {
  ferry::runtime::add_listed_loops({begin, end}, ferry::algorithms::skeleton_for);
}

extern "C" void ferry_unregister_loops(const void* begin) { ferry::runtime::remove_listed_loops(begin); }
